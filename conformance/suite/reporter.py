"""The report of a pytest run, which is the one that `nnconform run` writes.

A batch's rows travel in a test's report, which xdist carries home from any worker, local or remote.
"""

import io
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace
from rich.console import Console

from cases.formats.reading import BadInput
from cases.ids import GeneratedId, PinnedId
from conformance.analysis.conclusion import conclude
from conformance.cli.reporting import write_and_print
from conformance.render.text import printable
from conformance.results.folder import begin, withdraw
from conformance.results.record import append, read_rows
from conformance.results.report import CheckedBatch, Report
from conformance.results.settings import Settings
from conformance.run.budget import Budget
from conformance.run.checking import Checker
from conformance.run.runner import report_at_first
from conformance.run.selection import select_batches
from conformance.suite.test_conformance import RESULT, Carried, batch_in
from reference.hal import Hal


class Reporter:
    """Adds the workers' rows to the record in the main process, and writes the report at the end."""

    def __init__(self, checker: Checker, folder: Path, is_asked_for: bool) -> None:
        self.checker, self.folder, self.is_asked_for, self.budget = checker, folder, is_asked_for, Budget()
        self.begun: tuple[Report, Path] | None = None
        self.batches: dict[str, CheckedBatch] = {}
        self.failed: set[str] = set()
        self.gave_up = ""
        self.summary = io.StringIO()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (batch := batch_in(report.nodeid)) and report.when != "teardown":
            self.begun = self.begun or begin(report_at_first(self.checker), self.folder, resumes=False)
            if (encoded := getattr(report, RESULT, "")) and batch not in self.batches:
                carried = msgspec.json.decode(str(encoded), type=Carried)
                append(self.begun[1], carried.rows)
                self.batches[batch], self.gave_up = carried.batch, self.gave_up or carried.gave_up
            elif report.failed:
                self.failed.add(batch)

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        lost = len(self.failed - self.batches.keys())
        if not (self.begun and (lost or self.gave_up or any(read_rows(self.begun[1])))):
            self._end_without_checks(session)
            return
        (report, record), batches = self.begun, sorted(self.batches.values(), key=lambda batch: batch.name)
        stopped = exitstatus == pytest.ExitCode.INTERRUPTED or session.shouldfail
        incomplete = self.gave_up or (
            "it was stopped early" if stopped else f"{lost} batches were lost" if lost else ""
        )
        settings = self._what_was_run(record, lost)
        report = replace(
            report,
            incomplete=incomplete,
            batches=batches,
            settings=settings,
            selected=sum(each.selected for each in batches),
        )
        report = conclude(report, record, self.checker, True, self.budget).report
        if report.exit_status and exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        try:
            home = record.parent if incomplete and not self.gave_up else self.folder
            write_and_print(report, record, self.folder, home, Console(file=self.summary, width=120))
        except BadInput as error:
            self.summary.write(printable(f"{error}\n"))
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def _end_without_checks(self, session: pytest.Session) -> None:
        """Whoever asks for the suite must not take their own tests' success for its verdict."""
        if self.begun:
            withdraw(self.begun[1])
        if self.is_asked_for and session.exitstatus == pytest.ExitCode.OK and not session.config.option.collectonly:
            self.summary.write("NOTHING PROVED: the selection has no cases\n")
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED

    def _what_was_run(self, record: Path, lost: int) -> Settings:
        """If -k, or a stop, left some tests out, the report must not speak for those."""
        settings, names = self.checker.settings, [batch.name for batch in self.batches.values()]
        generated = list(filter(GeneratedId.parse, names))
        if not generated and not any(name.startswith(str(PinnedId(""))) for name in names):
            return replace(settings, paths=tuple(names))
        operators, hals = (
            map(set, zip(*{(row.operator, row.hal) for row in read_rows(record)}, strict=True))
            if any(read_rows(record))
            else ((), ())
        )
        if len(generated) + lost < sum(isinstance(batch, GeneratedId) for batch in select_batches(settings)):
            settings = replace(settings, operators=tuple(sorted(operators)))
        return replace(settings, hals=tuple(sorted(hals))) if len(hals) < len(settings.hals or Hal) else settings

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.summary.getvalue():
            terminalreporter.section("conformance")
            terminalreporter.write(self.summary.getvalue())
