"""A report's totals, from the results of a run's batches or from the reports of its shards."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import astuple, replace

from cases.case import Kind
from conformance.judge.verdicts import Verdict
from conformance.report.model import Compared, Report, Summary
from conformance.run.results import BatchResult, Count, Declined, Spread, shares_of

COMPARED = (Verdict.PASS, Verdict.SHAPE_MISMATCH, Verdict.VALUE_MISMATCH)


def totals_of(parts: Sequence[BatchResult | Report], targets: Sequence[str]) -> dict[str, Any]:
    """The fields of Report that add up."""
    counts = _summed(count for part in parts for count in part.counts)
    valued = _summed(count for part in parts for count in part.valued)
    return dict(
        targets={name: text for part in parts for name, text in part.targets.items()},
        checks=sum(count.checks for count in counts),
        computations=sum(part.computations for part in parts),
        summary=_summary_of(counts, targets),
        compared=_compared_of(counts, valued, targets),
        counts=counts,
        valued=valued,
        unreachable=_summed(count for part in parts for count in part.unreachable),
        spreads=_summed_spreads(spread for part in parts for spread in part.spreads),
        declined=_summed_declined(each for part in parts for each in part.declined),
    )


def _summed(counts: Iterable[Count]) -> list[Count]:
    """One count for each sort of check, in order."""
    totals: Counter[Count] = Counter()
    for count in counts:
        totals[replace(count, checks=0)] += count.checks
    return sorted((replace(count, checks=checks) for count, checks in totals.items()), key=astuple)


def _summed_spreads(spreads: Iterable[Spread]) -> list[Spread]:
    """One for each sort of case, in order."""
    totals: Counter[Spread] = Counter()
    for spread in spreads:
        totals[replace(spread, cases=0)] += spread.cases
    return sorted(replace(spread, cases=cases) for spread, cases in totals.items())


def _summed_declined(declined: Iterable[Declined]) -> list[Declined]:
    """One for each target, operator and reason, with the smallest example."""
    alike = defaultdict(list)
    for each in sorted(declined):
        alike[each.target, each.operator, each.reason].append(each)
    return [
        replace(some[0], shares=shares_of(astuple(share) for each in some for share in each.shares))
        for some in alike.values()
    ]


def _summary_of(counts: Sequence[Count], targets: Sequence[str]) -> Summary:
    """The checks by target, HAL version and verdict."""
    summary: Summary = {target: {} for target in targets}
    for count in sorted(counts, key=lambda count: (count.hal, list(Verdict).index(count.verdict))):
        verdicts = summary[count.target].setdefault(count.hal, {})
        verdicts[count.verdict] = verdicts.get(count.verdict, 0) + count.checks
    return summary


def _compared_of(counts: Sequence[Count], valued: Sequence[Count], targets: Sequence[str]) -> dict[str, Compared]:
    """How each target's answers to the valid cases were compared."""

    def total(some: Sequence[Count], target: str) -> int:
        valid = (count for count in some if count.target == target and count.kind is not Kind.INVALID)
        return sum(count.checks for count in valid if count.verdict in COMPARED)

    return {name: Compared(total(valued, name), total(counts, name) - total(valued, name)) for name in targets}
