"""The report, as report.json holds it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, astuple, replace

from conformance.known import Entry, known_for
from conformance.report.changes import Comparison
from conformance.report.coverage import CheckedBatch, checked_batch, suite_digest
from conformance.report.stale import KnownEntry, entries_of, stale_entries
from conformance.results import BatchResult, Count, Mismatch
from conformance.settings import Settings
from conformance.targets.base import version_of
from conformance.verdicts import Verdict
from reference.hal import Hal

FORMAT = 1
DETAIL_KEPT = 400
Summary = dict[str, dict[Hal, dict[Verdict, int]]]


class Failure(Mismatch, frozen=True, kw_only=True):
    batch: str
    found_as: str = ""
    """Its cause before shrinking, where that was another."""


class Lead(msgspec.Struct, frozen=True, order=True):
    """The smallest case of a cause, from which shrinking set out. A merge needs it to choose as one run would."""

    size: tuple[int, ...]
    hal: Hal
    case: str
    target: str
    found_as: str
    cause: str
    batch: str


class Group(msgspec.Struct, frozen=True):
    """Failures with one cause."""

    target: str
    cause: str
    operator: str
    verdict: Verdict
    known: str
    hals: list[Hal]
    failures: int
    detail: str
    """What is wrong with the answer to `case`."""
    case: dict[str, Any]
    """The minimal case, as a case file holds it."""
    description: str
    graph: str


class Report(msgspec.Struct, frozen=True, kw_only=True):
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
    comparison: Comparison | None = None
    stale: list[KnownEntry]
    groups: list[Group]
    mismatches: list[Failure]
    counts: list[Count]
    known: list[KnownEntry]
    leads: list[Lead]
    batches: list[CheckedBatch]

    @property
    def notes(self) -> list[str]:
        return [note for batch in self.batches for note in batch.notes]

    @property
    def has_failed(self) -> bool:
        """With a baseline, only what is new counts."""
        if self.comparison:
            return self.comparison.has_regressed
        return any(not mismatch.known for mismatch in self.mismatches)

    @property
    def exit_status(self) -> int:
        return int(self.has_failed or bool(self.incomplete))


def assemble(
    settings: Settings,
    results: Sequence[BatchResult],
    groups: list[Group],
    mismatches: list[Mismatch],
    seconds: float,
    incomplete: str = "",
    known: Mapping[str, Sequence[Entry]] | None = None,
) -> Report:
    """`groups` and `mismatches` are what `group_failures` makes of `results`."""
    if known is None:
        known = {name: known_for(name, Path(settings.known) if settings.known else None) for name in settings.targets}
    causes = _final_causes(results, mismatches)
    counts, entries = summed(count for result in results for count in result.counts), entries_of(known)
    failures = in_order(_failure(each, result.batch, causes) for result in results for each in result.mismatches)
    leads = (
        Lead(sample.size, found.hal, found.case, found.target, found.cause, causes[found.target, found.cause], r.batch)
        for r in results
        for sample in r.samples
        for found in [sample.mismatch]
    )
    return Report(
        finished=datetime.now(UTC).replace(microsecond=0),
        seconds=round(seconds, 1),
        incomplete=incomplete,
        settings=settings,
        versions={name: version_of(name) for name in ("nnapi-conformance", "jax")} | {"cases": suite_digest()},
        targets={name: text for result in results for name, text in result.targets.items()},
        checks=sum(count.checks for count in counts),
        computations=sum(result.computations for result in results),
        summary=summary_of(counts, settings.targets),
        stale=[] if incomplete else stale_entries(entries, failures, settings),
        groups=groups,
        mismatches=failures,
        counts=counts,
        known=entries,
        leads=first_leads(leads),
        batches=sorted((checked_batch(result, settings) for result in results), key=lambda batch: batch.name),
    )


def summed(counts: Iterable[Count]) -> list[Count]:
    totals: Counter[Count] = Counter()
    for count in counts:
        totals[replace(count, checks=0)] += count.checks
    return sorted((replace(count, checks=checks) for count, checks in totals.items()), key=astuple)


def summary_of(counts: Sequence[Count], targets: Sequence[str]) -> Summary:
    summary: Summary = {target: {} for target in targets}
    for count in sorted(counts, key=lambda count: (count.hal, list(Verdict).index(count.verdict))):
        verdicts = summary[count.target].setdefault(count.hal, {})
        verdicts[count.verdict] = verdicts.get(count.verdict, 0) + count.checks
    return summary


def in_order(failures: Iterable[Failure]) -> list[Failure]:
    return sorted(failures, key=lambda each: (each.target, each.case, each.hal, each.batch))


def first_leads(leads: Iterable[Lead]) -> list[Lead]:
    first: dict[tuple[str, str], Lead] = {}
    for lead in sorted(leads):
        first.setdefault((lead.target, lead.found_as), lead)
    return list(first.values())


def with_cause(failure: Failure, cause: str) -> Failure:
    found_as = failure.found_as or failure.cause
    return replace(failure, cause=cause, found_as="" if found_as == cause else found_as)


def _final_causes(results: Sequence[BatchResult], regrouped: Sequence[Mismatch]) -> dict[tuple[str, str], str]:
    """What shrinking made of each target's causes."""
    final = defaultdict(set)
    for mismatch in regrouped:
        final[replace(mismatch, cause="")].add(mismatch.cause)
    causes = {}
    for found in (sample.mismatch for result in results for sample in result.samples):
        candidates = final[replace(found, cause="")]
        causes[found.target, found.cause] = found.cause if found.cause in candidates else min(candidates)
    return causes


def _failure(mismatch: Mismatch, batch: str, causes: Mapping[tuple[str, str], str]) -> Failure:
    """There may be tens of thousands, and the group has one detail in full."""
    brief = replace(mismatch, detail="" if mismatch.known else mismatch.detail[:DETAIL_KEPT])
    failure = Failure(**asdict(brief), batch=batch)
    return with_cause(failure, causes[mismatch.target, mismatch.cause])
