"""The suite as pytest's tests. A batch is checked once, and each of its tests speaks for a part of its cases."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import msgspec
import pytest

from cases.batches import Batch, FileBatch, GeneratedBatch
from cases.formats.files import read_cases
from cases.formats.reading import BadInput
from conformance.judge.verdicts import Verdict
from conformance.report.text import printable
from conformance.run.checking import Checker
from conformance.run.results import BatchResult, Mismatch
from conformance.run.selection import select_batches
from conformance.run.settings import Settings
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

    def has(self, mismatch: Mismatch) -> bool:
        return (mismatch.operator, mismatch.hal) == self[:2] and self.case in ("", mismatch.case)


class Checking(ExitStack):
    """One process's targets, which start with its first test, and the result of the batch that it is at."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.selected: dict[Batch, list[Part]] = {}
        """The parts whose tests are to run."""
        self._checker: Checker | None = None
        self._latest: tuple[Batch, BatchResult] | None = None

    def result_for(self, test: "Check") -> BatchResult:
        """The result of a test's batch. The test that first needs it carries it to the report."""
        if self._latest is None or self._latest[0] != test.batch:
            self._checker = self._checker or self.enter_context(Checker(self.settings))
            if self._checker.gave_up:
                pytest.skip(printable(self._checker.gave_up))
            hals = {part.hal for part in self.selected[test.batch]}
            narrowed = () if hals == {part.hal for part in test.parts} else tuple(sorted(hals))
            paths = (str(test.batch),) if isinstance(test.parent, CaseFile) else ()
            self._latest = test.batch, self._checker.check(test.batch, hals=narrowed, paths=paths)
            test.stash[CARRIED] = msgspec.json.encode(self._latest[1]).decode()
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
            result = self.config.stash[CHECKING].result_for(self)
        except BadInput as error:
            pytest.fail(printable(str(error)), pytrace=False)
        if failures := [each for each in result.mismatches if not each.known and self._speaks_for(each)]:
            causes = list({(each.target, each.cause): each for each in reversed(failures)}.values())[:FAILURES_SHOWN]
            lines = (f"{each.target}, {each.case}: {each.verdict}: {each.detail}\n{each.source}" for each in causes)
            pytest.fail(printable("\n".join(lines)), pytrace=False)
        if not self._has_a_pass(result):
            pytest.skip("no case passed: each is unsupported, a known failure, or not selected")

    def _speaks_for(self, mismatch: Mismatch) -> bool:
        """The first test also has the cases that have none, such as those under a version before the operator's."""
        owner = next((part for part in self.parts if part.has(mismatch)), self.parts[0])
        return owner == self.part

    def _has_a_pass(self, result: BatchResult) -> bool:
        operator, hal, case = self.part
        if not any((each.operator, each.hal, each.verdict) == (operator, hal, Verdict.PASS) for each in result.counts):
            return False
        failed = {each.target for each in result.mismatches if self.part.has(each)}
        return not case or any(
            (case, hal) not in result.batch.declined(name) for name in result.targets.keys() - failed
        )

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
