"""The conformance suite under pytest: a test per batch, and the same report as `nnconform run` writes.

A result travels in its test's report, which xdist carries home from any worker, local or remote.
"""

import io
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
import pytest
from rich.console import Console

from cases.formats.reading import BadInput
from conformance.cli.options import add_judging, add_selection, settings_from
from conformance.cli.reporting import write_and_print
from conformance.report.files import DEFAULT_FOLDER
from conformance.report.model import assemble
from conformance.report.text import printable
from conformance.run.checking import Checker
from conformance.run.grouping import group_failures
from conformance.run.results import BatchResult
from conformance.run.runner import conclude
from conformance.run.selection import select_batches
from conformance.targets import TargetUnavailable

RESULT = "conformance_result"
SUITE_TEST = "test_conformance["


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("nnapi-conformance").addoption
    add_selection(add)
    add_judging(add)
    add("--out", metavar="DIR", default=str(DEFAULT_FOLDER), help=f"where the report goes (default: {DEFAULT_FOLDER})")


def pytest_configure(config: pytest.Config) -> None:
    """Refuse a wrong option or a target that cannot start before any test runs."""
    # xdist sends the options to its workers, and can send only plain types.
    config.option.hal = [str(hal) for hal in config.option.hal]
    if not hasattr(config, "workerinput"):
        try:
            Checker(settings_from(config.option)).close()
        except (BadInput, TargetUnavailable) as error:
            raise pytest.UsageError(str(error)) from None
        config.pluginmanager.register(Reporter(config))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Make one test of each batch."""
    if metafunc.function.__name__ == "test_conformance":
        metafunc.parametrize("batch", select_batches(settings_from(metafunc.config.option)), ids=str)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Whoever names a target, an operator or a version wants the suite, not the project's own tests."""
    if config.option.target or config.option.op or config.option.hal:
        config.hook.pytest_deselected(items=[item for item in items if SUITE_TEST not in item.nodeid])
        items[:] = [item for item in items if SUITE_TEST in item.nodeid]


@pytest.fixture(scope="session")
def checker(pytestconfig: pytest.Config) -> Iterator[Checker]:
    with Checker(settings_from(pytestconfig.option)) as opened:
        yield opened


class Reporter:
    """Gathers the workers' results in the main process, and writes the report at the end."""

    def __init__(self, config: pytest.Config) -> None:
        self.config, self.started = config, time.monotonic()
        self.results: list[BatchResult] = []
        self.lost = 0
        self.summary = io.StringIO()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if SUITE_TEST in report.nodeid and report.when != "teardown":
            if encoded := dict(report.user_properties).get(RESULT):
                self.results.append(msgspec.json.decode(str(encoded), type=BatchResult))
            elif report.failed:
                self.lost += 1

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not any(result.counts for result in self.results) and not self.lost:
            return
        settings, folder = settings_from(self.config.option), Path(self.config.option.out)
        if len(self.results) + self.lost < len(select_batches(settings)):
            # -k, or a stop, left some out: the report must not speak for those.
            operators = {count.operator for result in self.results for count in result.counts}
            settings = msgspec.structs.replace(settings, operators=tuple(sorted(operators)))
        stopped = exitstatus == pytest.ExitCode.INTERRUPTED or session.shouldfail
        incomplete = "it was stopped early" if stopped else f"{self.lost} batches were lost" if self.lost else ""
        incomplete = next((result.gave_up for result in self.results if result.gave_up), incomplete)
        with Checker(settings) as checker:
            grouping = group_failures(self.results, None if incomplete else checker)
        report = assemble(conclude(checker, self.results, grouping, time.monotonic() - self.started, incomplete))
        if report.exit_status and exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        try:
            write_and_print(report, folder, Console(file=self.summary, width=120))
        except BadInput as error:
            self.summary.write(printable(f"{error}\n"))
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.summary.getvalue():
            terminalreporter.section("conformance")
            terminalreporter.write(self.summary.getvalue())
