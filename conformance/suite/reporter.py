"""The report of a pytest run, which is the one that `nnconform run` writes.

A batch's result travels in a test's report, which xdist carries home from any worker, local or remote.
"""

import io
import time
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace
from rich.console import Console

from cases.batches import GeneratedBatch
from cases.formats.reading import BadInput
from conformance.cli.reporting import write_and_print
from conformance.report.assembly import assemble
from conformance.report.text import printable
from conformance.run.checking import Checker
from conformance.run.grouping import group_failures
from conformance.run.results import BatchResult
from conformance.run.runner import conclude
from conformance.run.selection import select_batches
from conformance.run.settings import Settings
from conformance.suite.test_conformance import RESULT, batch_in


class Reporter:
    """Gathers the workers' results in the main process, and writes the report at the end."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self.settings, self.folder, self.started = settings, folder, time.monotonic()
        self.results: dict[str | None, BatchResult] = {}
        self.failed: set[str] = set()
        self.summary = io.StringIO()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (batch := batch_in(report.nodeid)) and report.when != "teardown":
            if encoded := getattr(report, RESULT, ""):
                self.results[batch] = msgspec.json.decode(str(encoded), type=BatchResult)
            elif report.failed:
                self.failed.add(batch)

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        results, lost = list(self.results.values()), len(self.failed - self.results.keys())
        if not any(result.counts for result in results) and not lost:
            return
        stopped = exitstatus == pytest.ExitCode.INTERRUPTED or session.shouldfail
        incomplete = "it was stopped early" if stopped else f"{lost} batches were lost" if lost else ""
        incomplete = next((result.gave_up for result in results if result.gave_up), incomplete)
        with Checker(self._what_was_run(results, lost)) as checker:
            grouping = group_failures(results, None if incomplete else checker)
        report = assemble(conclude(checker, results, grouping, time.monotonic() - self.started, incomplete))
        if report.exit_status and exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        try:
            write_and_print(report, self.folder, Console(file=self.summary, width=120))
        except BadInput as error:
            self.summary.write(printable(f"{error}\n"))
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def _what_was_run(self, results: list[BatchResult], lost: int) -> Settings:
        """If -k, or a stop, left some tests out, the report must not speak for those."""
        settings, counts = self.settings, [count for result in results for count in result.counts]
        generated = [result.batch for result in results if result.batch.is_generated]
        if not generated and not any(result.batch.is_of_the_suite for result in results):
            return replace(settings, paths=tuple(result.batch.name for result in results))
        if settings.samples_versions and not all(batch.is_sampled for batch in generated):
            settings = replace(settings, hals=tuple(sorted({count.hal for count in counts})))
        if len(generated) + lost < sum(isinstance(batch, GeneratedBatch) for batch in select_batches(settings)):
            settings = replace(settings, operators=tuple(sorted({count.operator for count in counts})))
        return settings

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.summary.getvalue():
            terminalreporter.section("conformance")
            terminalreporter.write(self.summary.getvalue())
