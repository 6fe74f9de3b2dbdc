"""The report, as report.json holds it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

import msgspec
from msgspec.structs import replace

from cases.case import Kind
from conformance.judge.verdicts import Verdict
from conformance.report.changes import Comparison
from conformance.run.results import CheckedBatch, Count, Declined, Group, KnownEntry, Mismatch, Spare, Spread
from conformance.run.settings import Settings
from reference.hal import Hal

FORMAT = 1
Summary = dict[str, dict[Hal, dict[Verdict, int]]]


class Failure(Mismatch, frozen=True, kw_only=True):
    """A mismatch as a report lists it."""

    batch: str
    found_as: str = ""
    """Its cause before shrinking, where its group has another."""
    own_cause: str = ""
    """Its cause after shrinking, where its group joins several causes or is a part of one."""


class Lead(msgspec.Struct, frozen=True, order=True):
    """The smallest case of a cause, from which shrinking set out. A merge needs it to choose as one run would."""

    size: tuple[int, ...]
    hal: Hal
    case: str
    target: str
    found_as: str
    cause: str
    batch: str


class Compared(msgspec.Struct, frozen=True):
    """How many answers to valid cases were compared by their values, and how many only by their shapes."""

    values: int
    shapes: int


class Report(msgspec.Struct, frozen=True, kw_only=True):
    """docs/reports.md describes each field. A new one needs a default, so that older reports still open."""

    format: int = FORMAT
    finished: datetime
    seconds: float
    incomplete: str = ""
    """Why the run stopped early, if it did."""
    settings: Settings
    versions: dict[str, str]
    targets: dict[str, str]
    checks: int
    computations: int
    summary: Summary
    compared: dict[str, Compared] = {}
    """For each target. Empty in a report that was written before values were counted."""
    comparison: Comparison | None = None
    stale: list[KnownEntry]
    groups: list[Group]
    mismatches: list[Failure]
    counts: list[Count]
    valued: list[Count] = []
    unreachable: list[Count] = []
    spreads: list[Spread] = []
    """Empty in a report that was written before distinct cases were counted."""
    declined: list[Declined] = []
    known: list[KnownEntry]
    leads: list[Lead]
    spares: list[Spare] = []
    batches: list[CheckedBatch]

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for batch in self.batches for note in batch.notes))

    @property
    def refused(self) -> list[str]:
        """Why each of the files that could not be checked could not be."""
        return [batch.refused for batch in self.batches if batch.refused]

    @property
    def idle_targets(self) -> list[str]:
        """Those that declined every valid case, so that the run proves nothing. A shard leaves that to the merge."""
        verdicts: dict[str, set[Verdict]] = defaultdict(set)
        for count in self.counts:
            if count.kind is not Kind.INVALID and not self.settings.is_shard:
                verdicts[count.target].add(count.verdict)
        return [target for target, seen in verdicts.items() if seen - {Verdict.REJECTED_VALID} == {Verdict.UNSUPPORTED}]

    @property
    def has_failed(self) -> bool:
        """With a baseline, only what is new counts."""
        if self.comparison:
            return self.comparison.has_regressed
        return any(not mismatch.known for mismatch in self.mismatches)

    @property
    def exit_status(self) -> int:
        return int(self.has_failed or bool(self.incomplete or self.idle_targets or self.refused))


def in_order(failures: Iterable[Failure]) -> list[Failure]:
    """An order that does not depend on which worker finished first."""
    return sorted(failures, key=lambda each: (each.target, each.case, each.hal, each.batch))


def first_leads(leads: Iterable[Lead]) -> list[Lead]:
    """The smallest lead of each target and cause."""
    first: dict[tuple[str, str], Lead] = {}
    for lead in sorted(leads):
        first.setdefault((lead.target, lead.found_as), lead)
    return list(first.values())


def with_cause(failure: Failure, cause: str) -> Failure:
    """The failure under the cause that shrinking arrived at."""
    found_as = failure.found_as or failure.cause
    return replace(failure, cause=cause, found_as="" if found_as == cause else found_as)
