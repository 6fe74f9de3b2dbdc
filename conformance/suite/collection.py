"""Which tests pytest gets once the suite is asked for, and which worker gets them."""

import argparse
from collections import defaultdict
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, NoReturn

import pytest
from xdist.scheduler import LoadScopeScheduling

from cases.batches import PINNED
from cases.formats.files import is_case_file, read_text
from cases.formats.reading import BadInput
from cases.plugins import added_files
from conformance.cli.options import add_judging, add_selection, settings_from
from conformance.render.files import PAGE, check_writable
from conformance.results.folder import DEFAULT_FOLDER
from conformance.run.checking import Checker
from conformance.runtimes.launching import pin_jax_to_the_cpu
from conformance.suite import test_conformance
from conformance.suite.reporter import Reporter
from conformance.suite.test_conformance import CARRIED, CHECKING, RESULT, CaseFile, Check, Checking, Suite, batch_in
from conformance.targets import TargetUnavailable

SUITE_FILE = Path(test_conformance.__file__)


class Options(argparse.ArgumentParser):
    """The options of `nnconform run` that pytest has too."""

    def __init__(self) -> None:
        super().__init__()
        add_selection(self.add_argument)
        add_judging(self.add_argument)
        self.add_argument("--out", type=Path, default=DEFAULT_FOLDER)

    def error(self, message: str) -> NoReturn:
        raise pytest.UsageError(message.replace("argument --", "argument --nnapi-"))


def start(config: pytest.Config, arguments: Sequence[str], is_a_checkout: bool) -> None:
    """Refuse a wrong option or a target that cannot start before any test runs, and register the hooks."""
    options = Options().parse_args(arguments)
    pin_jax_to_the_cpu()
    try:
        checker = Checker(settings_from(options))
        config.add_cleanup(checker.close)
        if not hasattr(config, "workerinput"):
            check_writable(options.out)
            config.pluginmanager.register(Reporter(checker, options.out, is_asked_for=bool(arguments)))
    except (BadInput, TargetUnavailable) as error:
        raise pytest.UsageError(str(error)) from None
    config.stash[CHECKING] = Checking(checker)
    config.pluginmanager.register(Collection(is_a_checkout, bool(options.target or options.op or options.hal)))


class Collection:
    """In our checkout the suite is a file among the tests. Anywhere else it is added to the user's own."""

    def __init__(self, is_a_checkout: bool, is_narrowed: bool) -> None:
        self.is_a_checkout, self.is_narrowed = is_a_checkout, is_narrowed

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path: Path, parent: pytest.Collector) -> Suite | None:
        is_the_suite = module_path.parts[-3:] == SUITE_FILE.parts[-3:]
        return Suite.from_parent(parent, path=module_path) if is_the_suite else None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> CaseFile | None:
        if not is_case_file(file_path):
            return None
        is_named = parent.session.isinitpath(file_path)
        is_found = not (is_named or self.is_a_checkout) and _is_a_users_case_file(file_path)
        return CaseFile.from_parent(parent, path=file_path) if is_named or is_found else None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session) and not self.is_a_checkout:
            # Whoever names only case files wants only those.
            named = [Path(argument.partition("::")[0]) for argument in collector.config.args]
            if not all(map(is_case_file, named)) and not any(isinstance(each, Suite) for each in report.result):
                report.result.append(Suite.from_parent(collector, path=SUITE_FILE, nodeid="nnapi"))
        return report

    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        """Whoever names a target, an operator or a version in our checkout wants the suite, not our own tests."""
        if self.is_a_checkout and self.is_narrowed:
            config.hook.pytest_deselected(items=[item for item in items if not isinstance(item, Check)])
            items[:] = [item for item in items if isinstance(item, Check)]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        selected = defaultdict(list)
        for item in session.items:
            if isinstance(item, Check):
                selected[item.batch].append(item.part)
        session.config.stash[CHECKING].selected = selected

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if CARRIED in item.stash:
            setattr(report, RESULT, item.stash[CARRIED])
            del item.stash[CARRIED]
        return report

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> LoadScopeScheduling | None:
        return ByBatch(config, log) if config.getvalue("dist") == "load" else None


class ByBatch(LoadScopeScheduling):  # type: ignore[misc]
    """Sends a batch's tests to one worker, so that it is checked once. Any other test goes to any."""

    def _split_scope(self, nodeid: str) -> str:
        return batch_in(nodeid) or nodeid


def _is_a_users_case_file(path: Path) -> bool:
    """A repository has other JSON too, and a report's failures are not tests. A plugin's files are in the suite."""
    is_in_a_report = any((folder / PAGE).exists() for folder in path.parents[:2])
    if is_in_a_report or path.parent == PINNED or path in map(Path.resolve, added_files()):
        return False
    try:
        text = read_text(path)
    except BadInput:
        return False
    return all(f'"{key}"' in text for key in ("hal", "operands", "operations")) and '"mismatches"' not in text
