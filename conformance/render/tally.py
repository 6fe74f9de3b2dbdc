"""A report's tallies, added up as its tables show them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import Any, TypeAlias

from cases.case import Kind
from conformance.judge.verdicts import Verdict
from conformance.results.report import INVALID_KINDS, Measured, Report, Tally
from conformance.results.row import UNREACHABLE, Outcome

Counts: TypeAlias = Counter[Outcome]

SHOWN = (Outcome.PASSED, Outcome.REFUSED, Outcome.SCREENED, Outcome.UNSUPPORTED, Outcome.KNOWN, Outcome.FAILED)
KINDS = {kind.value: kind.replace("_", " ") for kind in Kind} | {
    Kind.INVALID.value: "invalid, can reach a driver",
    UNREACHABLE: "invalid, stopped by Android",
}
"""The kinds of case that a report shows apart, each with its words."""
SIDES = {"valid": [kind for kind in KINDS if kind not in INVALID_KINDS], "invalid": list(INVALID_KINDS)}


def tallies(report: Report, target: str, *by: str) -> defaultdict[Any, Counts]:
    """Distinct cases by outcome, split by "operator", "hal", "kind", "type" or "side". Several make a tuple."""
    found: defaultdict[Any, Counts] = defaultdict(Counter)
    key_of = itemgetter(*by)
    for each in (each for each in report.tallies if each.target == target):
        side = "valid" if each.is_valid else "invalid"
        parts = dict[str, Any](operator=each.operator, kind=each.kind, type=each.type, side=side)
        for parts["hal"], outcome in each.by_hal.items() if "hal" in by else [(None, each.outcome)]:
            found[key_of(parts)][outcome] += each.cases
    return found


def cases_in(some: Iterable[Tally]) -> int:
    return sum(each.cases for each in some)


def hal_table(report: Report, target: str) -> tuple[list[str], list[list[str]]]:
    """A column per HAL version and a row per outcome. The failures that are not known are split by verdict."""
    by_hal = dict(sorted(tallies(report, target, "hal").items()))
    failed = Counter((each.hal, each.verdict) for each in report.mismatches if each.target == target and not each.known)
    rows = {outcome.value: [counts[outcome] for counts in by_hal.values()] for outcome in SHOWN}
    rows |= {f"- {verdict.replace('_', ' ')}": [failed[hal, verdict] for hal in by_hal] for verdict in Verdict}
    shown = {name: numbers for name, numbers in rows.items() if any(numbers) or name in SHOWN}
    return ["HAL", *by_hal], [[name, *map("{:,}".format, numbers)] for name, numbers in shown.items()]


def kind_table(report: Report, target: str) -> tuple[list[str], list[list[str]]]:
    """A heading and a row per kind of case."""
    by_kind = tallies(report, target, "kind")
    rows = [[words, *(f"{by_kind[kind][each]:,}" for each in SHOWN)] for kind, words in KINDS.items() if by_kind[kind]]
    return ["Kind of case", *SHOWN], rows


def error_table(report: Report, target: str) -> tuple[list[str], list[list[str]]]:
    """A row for each operator and type that is not exact. Those that use most of their allowance come first."""
    inexact = sorted(
        (each for each in report.accuracy if each.target == target and each.worst), key=lambda each: -each.used
    )
    rows = [
        [
            e.operator,
            e.type.removeprefix("TENSOR_"),
            worst_error(e),
            f"{e.mean:+.2g}",
            share_used(e.used),
            e.case,
        ]
        for e in inexact
    ]
    return ["Operator", "Type", "Worst error", "Mean", "Of allowance", "Worst case"], rows


def worst_error(measured: Measured) -> str:
    return f"{measured.worst:,.4g} {measured.unit.removesuffix('s' * (measured.worst == 1))}"


def share_used(used: float) -> str:
    return f"{used:.0%}" if used < 100 else "over 100 times"
