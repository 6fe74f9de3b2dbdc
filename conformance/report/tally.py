"""Counts of distinct cases by outcome. Under one HAL version, a case is a check."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Any

from cases.case import Kind
from conformance.judge.verdicts import Verdict
from conformance.report.model import Report
from conformance.run.results import NOT_ASKED, UNREACHABLE, Count, Outcome, Spread
from reference.hal import Hal


@dataclass
class Tally:
    """A number for each Outcome."""

    passed: int = 0
    failed: int = 0
    known: int = 0
    unsupported: int = 0
    refused: int = 0
    screened: int = 0

    @property
    def checks(self) -> int:
        return sum(astuple(self))


OUTCOMES = {outcome.letter: outcome for outcome in Outcome}
SHOWN = (Outcome.PASSED, Outcome.REFUSED, Outcome.SCREENED, Outcome.UNSUPPORTED, Outcome.KNOWN, Outcome.FAILED)
KINDS = {kind.value: kind.replace("_", " ") for kind in Kind} | {
    Kind.INVALID.value: "invalid, can reach a driver",
    UNREACHABLE: "invalid, stopped by Android",
}
"""The kinds of case that a report shows apart, each with its words."""
INVALID_KINDS = [Kind.INVALID.value, UNREACHABLE]
SIDES = {"valid": [kind for kind in KINDS if kind not in INVALID_KINDS], "invalid": INVALID_KINDS}


def spreads_in(report: Report) -> list[Spread]:
    """Where a report does not tell distinct cases apart, each of its checks counts as a case."""
    return report.spreads or list(_checks_as_cases(report))


def tallies(report: Report, target: str, *by: str) -> defaultdict[Any, Tally]:
    """`by` names what to split by: "operator", "hal", "kind" or "side". Several make a tuple of the key."""
    found: defaultdict[Any, Tally] = defaultdict(Tally)
    for spread in (each for each in spreads_in(report) if each.target == target):
        side = "invalid" if spread.kind in INVALID_KINDS else "valid"
        worst = next(letter for letter in OUTCOMES if letter in spread.outcomes)
        for hal, letter in zip(Hal, spread.outcomes, strict=True) if "hal" in by else [(None, worst)]:
            if letter != NOT_ASKED:
                parts = dict(operator=spread.operator, hal=hal, kind=spread.kind, side=side)
                tally = found[parts[by[0]] if len(by) == 1 else tuple(parts[name] for name in by)]
                vars(tally)[OUTCOMES[letter].value] += spread.cases
    return found


def hal_table(report: Report, target: str) -> tuple[list[str], list[list[str]]]:
    """A column per HAL version and a row per outcome. The failures that are not known are split by verdict."""
    by_hal = dict(sorted(tallies(report, target, "hal").items()))
    failed = Counter((each.hal, each.verdict) for each in report.mismatches if each.target == target and not each.known)
    rows = {outcome.value: [getattr(tally, outcome) for tally in by_hal.values()] for outcome in SHOWN}
    rows |= {f"- {verdict.replace('_', ' ')}": [failed[hal, verdict] for hal in by_hal] for verdict in Verdict}
    shown = {name: numbers for name, numbers in rows.items() if any(numbers) or name in SHOWN}
    return ["HAL", *by_hal], [[name, *map("{:,}".format, numbers)] for name, numbers in shown.items()]


def kind_table(report: Report, target: str) -> tuple[list[str], list[list[str]]]:
    """A heading and a row per kind of case."""
    by_kind = tallies(report, target, "kind")
    rows = [[words, *_numbers(by_kind[kind])] for kind, words in KINDS.items() if by_kind[kind].checks]
    return ["Kind of case", *SHOWN], rows


def _numbers(tally: Tally) -> list[str]:
    return [f"{getattr(tally, outcome):,}" for outcome in SHOWN]


def _checks_as_cases(report: Report) -> Iterator[Spread]:
    def sort(count: Count, kind: str) -> tuple[str, str, str, Hal, Outcome]:
        outcome = {Verdict.PASS: Outcome.PASSED, Verdict.UNSUPPORTED: Outcome.UNSUPPORTED}.get(count.verdict)
        return count.target, count.operator, kind, count.hal, outcome or Outcome.FAILED

    checks = Counter[tuple[str, str, str, Hal, Outcome]]()
    for count in report.counts:
        checks[sort(count, count.kind.value)] += count.checks
    for count in report.unreachable:
        checks.update({sort(count, count.kind.value): -count.checks, sort(count, UNREACHABLE): count.checks})
    for each in (each for each in report.mismatches if each.known):
        place = each.target, each.operator, str(each.kind_shown), each.hal
        checks.update({(*place, Outcome.FAILED): -1, (*place, Outcome.KNOWN): 1})
    for (target, operator, kind, hal, outcome), number in (+checks).items():
        yield Spread(target, operator, kind, "".join(outcome.letter if at is hal else NOT_ASKED for at in Hal), number)
