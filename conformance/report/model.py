"""The report, as report.json holds it."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec

from conformance.results import BatchResult, Count, Mismatch
from conformance.settings import Settings
from conformance.targets.base import version_of
from conformance.verdicts import Verdict
from reference.hal import Hal

FORMAT = 1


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
    summary: dict[str, dict[Hal, dict[Verdict, int]]]
    groups: list[Group]
    counts: list[Count]
    mismatches: list[Mismatch]
    unsupported: dict[str, list[str]]

    @property
    def has_failed(self) -> bool:
        return any(not mismatch.known for mismatch in self.mismatches)


def assemble(
    settings: Settings,
    results: Sequence[BatchResult],
    groups: list[Group],
    mismatches: list[Mismatch],
    seconds: float,
    incomplete: str = "",
) -> Report:
    totals: Counter[tuple[Any, ...]] = Counter()
    for count in (count for result in results for count in result.counts):
        totals[msgspec.structs.astuple(count)[:-1]] += count.checks
    counts = [Count(*key, checks) for key, checks in sorted(totals.items())]  # type: ignore[call-arg]
    summary: dict[str, dict[Hal, dict[Verdict, int]]] = {target: {} for target in settings.targets}
    for count in sorted(counts, key=lambda count: (count.hal, list(Verdict).index(count.verdict))):
        verdicts = summary[count.target].setdefault(count.hal, {})
        verdicts[count.verdict] = verdicts.get(count.verdict, 0) + count.checks
    return Report(
        finished=datetime.now(UTC).replace(microsecond=0),
        seconds=round(seconds, 1),
        incomplete=incomplete,
        settings=settings,
        versions={name: version_of(name) for name in ("nnapi-conformance", "jax")},
        targets={name: text for result in results for name, text in result.targets.items()},
        checks=totals.total(),
        computations=sum(result.computations for result in results),
        summary=summary,
        groups=groups,
        counts=counts,
        mismatches=mismatches,
        unsupported={name: sorted(case for r in results for case in r.unsupported[name]) for name in settings.targets},
    )
