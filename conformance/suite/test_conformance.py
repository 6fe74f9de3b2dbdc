"""The suite as pytest's tests. A batch is checked once, and each of its tests speaks for a part of its cases."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import pytest
from msgspec.structs import replace

from cases.batches import Batch, FileBatch, GeneratedBatch
from cases.formats.files import read_cases
from cases.formats.reading import BadInput
from conformance.analysis.library import Library
from conformance.analysis.revising import pooled_failures
from conformance.judge.verdicts import Verdict
from conformance.render.text import printable
from conformance.results.record import packed
from conformance.results.report import CheckedBatch
from conformance.results.row import Row
from conformance.run.checking import Checker
from conformance.run.patience import Abandoned
from conformance.run.selection import select_batches
from conformance.targets import TargetUnavailable
from reference.hal import SIGNATURES, Hal

RESULT = "conformance_result"
"""An attribute of a test's report. Among its `user_properties`, it would be written into pytest's JUnit XML."""
CARRIED = pytest.StashKey[str]()
FAILURES_SHOWN = 10
TEST_ID = re.compile(r"(?:(.*::test_conformance\[.*)-|(.*?\.jsonl?(?:\.gz)?)::.*\[)\w+@[\w.]+\]", re.IGNORECASE)


def batch_in(test_id: str) -> str | None:
    """The part of one of our tests' ids that names its batch. xdist's main process has only the ids."""
    found = TEST_ID.fullmatch(test_id)
    return found and (found[1] or found[2])


class Part(NamedTuple):
    """The cases of a batch that have one operator and one HAL version, or the one of them that has this name."""

    operator: str
    hal: Hal
    case: str = ""

    def has(self, row: Row) -> bool:
        return (row.operator, row.hal) == self[:2] and self.case in ("", row.case)


class Carried(msgspec.Struct):
    """What a batch's first test takes to the report."""

    batch: CheckedBatch
    rows: bytes
    """As the record holds them."""
    gave_up: str


class Checking:
    """One process's targets, and the rows of the batch that it is at."""

    def __init__(self, checker: Checker) -> None:
        self.checker, self.settings, self.gave_up = checker, checker.settings, ""
        self.selected: dict[Batch, list[Part]] = {}
        """The parts whose tests are to run."""
        self._latest: tuple[Batch, list[Row]] | None = None

    def rows_for(self, test: "Check") -> list[Row]:
        """The rows of a test's batch. The test that first needs them carries them to the report."""
        if self._latest is None or self._latest[0] != test.batch:
            if self.gave_up:
                pytest.skip(printable(self.gave_up))
            settings, hals = self.settings, {part.hal for part in self.selected[test.batch]}
            if hals != {part.hal for part in test.parts}:
                settings = replace(settings, hals=tuple(sorted(hals)))
            if isinstance(test.parent, CaseFile):
                settings = replace(settings, paths=(str(test.batch),))
            prepared, rows = self.checker.prepare(test.batch, settings), list[Row]()
            try:
                self.checker.check(prepared, rows.append)
            except (Abandoned, TargetUnavailable) as error:
                self.gave_up = str(error)
            revised = {
                row.key: row for row in pooled_failures(rows, self.checker, Library(self.checker.cases_of, list))
            }
            self._latest = test.batch, [revised.get(row.key, row) for row in rows]
            batch = replace(prepared.batch, notes=prepared.batch.notes + self.checker.notes)
            test.stash[CARRIED] = msgspec.json.encode(Carried(batch, packed(self._latest[1]), self.gave_up)).decode()
            if self.gave_up:
                pytest.fail(printable(self.gave_up), pytrace=False)
        return self._latest[1]


CHECKING = pytest.StashKey[Checking]()


class Check(pytest.Item):
    """Fails if a case of its part fails in a way that is not known."""

    def __init__(self, *, batch: Batch, part: Part, parts: Sequence[Part], **node: Any) -> None:
        super().__init__(**node)
        self.batch, self.part, self.parts = batch, part, parts
        if self.config.pluginmanager.hasplugin("timeout"):
            self.add_marker(pytest.mark.timeout(0))  # the first test does a whole batch; each answer has its limit

    def runtest(self) -> None:
        try:
            rows = self.config.stash[CHECKING].rows_for(self)
        except BadInput as error:
            pytest.fail(printable(str(error)), pytrace=False)
        if failures := [each for each in rows if each.symptom and not each.known and self._speaks_for(each)]:
            causes = list({(each.target, each.verdict, each.symptom): each for each in reversed(failures)}.values())[
                :FAILURES_SHOWN
            ]
            lines = (f"{each.target}, {each.case}: {each.verdict}: {each.detail}\n{each.source}" for each in causes)
            pytest.fail(printable("\n".join(lines)), pytrace=False)
        if not any(row.verdict is Verdict.PASS and self.part.has(row) for row in rows):
            pytest.skip("no case passed: each is unsupported, a known failure, or not selected")

    def _speaks_for(self, mismatch: Row) -> bool:
        """The first test also has the cases that have none, such as those under a version before the operator's."""
        owner = next((part for part in self.parts if part.has(mismatch)), self.parts[0])
        return owner == self.part

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name


class Suite(pytest.File):
    """The generated and the pinned cases."""

    def collect(self) -> Iterator[Check]:
        settings = self.config.stash[CHECKING].settings
        highest = settings.capabilities.hal if settings.capabilities else Hal.AIDL3
        for batch in select_batches(settings):
            assert isinstance(batch, GeneratedBatch | FileBatch)
            parts: list[Part] = []
            for operator in [batch.operator] if isinstance(batch, GeneratedBatch) else sorted(batch.operators()):
                hals = settings.hals or [
                    hal for hal in Hal if min(SIGNATURES[operator].since, highest) <= hal <= highest
                ]
                if operator in settings.operators or not settings.operators:
                    parts += (Part(operator, hal) for hal in hals)
            if isinstance(batch, FileBatch) and batch.path.suffix == ".json":  # its cases have their own versions
                written = {Part(case.operator, case.hal) for case in read_cases(batch.path)}
                parts = [part for part in parts if part in written]
            for part in parts:
                name = f"test_conformance[{batch}-{part.operator}@{part.hal}]"
                yield Check.from_parent(self, name=name, batch=batch, part=part, parts=parts)


class CaseFile(pytest.File):
    """A user's case file, with a test for each case."""

    def collect(self) -> Iterator[Check]:
        settings = self.config.stash[CHECKING].settings
        try:
            parts = [Part(case.operator, case.hal, case.name) for case in read_cases(self.path)]
        except BadInput as error:
            raise self.CollectError(printable(str(error))) from None
        here = self.config.invocation_params.dir
        batch = FileBatch(self.path.relative_to(here) if self.path.is_relative_to(here) else self.path)
        parts = [
            p for p in parts if p.hal in (settings.hals or Hal) and p.operator in (settings.operators or [p.operator])
        ]
        for part in parts:
            name = f"{printable(part.case)}[{part.operator}@{part.hal}]"
            yield Check.from_parent(self, name=name, batch=batch, part=part, parts=parts)
