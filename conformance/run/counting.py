"""Counting one target's checks of a batch: by distinct case, and by the reason for which a case was declined."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cases.case import Case
from cases.shrinking import size_of
from conformance.run.messages import reason_in
from conformance.run.results import NOT_ASKED, Declined, Outcome, Spread, name_without_hal, shares_of
from reference.hal import Hal

PLACES = {hal: place for place, hal in enumerate(Hal)}
LONGEST_MESSAGE = 400


class Entered(NamedTuple):
    """One check as it is counted. `kind` is one of those that a report shows."""

    case: Case
    kind: str
    outcome: Outcome
    detail: str


def spreads_of(target: str, checks: Iterable[Entered]) -> list[Spread]:
    """A case that is asked under several HAL versions counts once."""
    outcomes: dict[tuple[str, str, str], list[str]] = defaultdict(lambda: [NOT_ASKED] * len(Hal))
    for case, kind, outcome, _ in checks:
        outcomes[case.operator, kind, name_without_hal(case.name, case.hal)][PLACES[case.hal]] = outcome.letter
    alike = Counter((operator, kind, "".join(letters)) for (operator, kind, _), letters in outcomes.items())
    return [Spread(target, *sort, cases) for sort, cases in alike.items()]


def declined_of(target: str, batch: str, checks: Sequence[Entered]) -> Iterator[Declined]:
    """The declined checks, by operator and reason."""
    by_message = defaultdict(list)
    for check in checks:
        if check.outcome is Outcome.UNSUPPORTED:
            by_message[check.case.operator, check.detail].append(check)
    by_reason: dict[tuple[str, str], list[Entered]] = defaultdict(list)
    for (operator, detail), alike in by_message.items():
        by_reason[operator, reason_in(detail, operator)] += alike
    for (operator, reason), members in by_reason.items():
        case, _, _, detail = min(members, key=lambda each: (size_of(each.case), each.case.hal, each.case.name))
        hals = defaultdict(list)
        for each in members:
            hals[each.kind, name_without_hal(each.case.name, each.case.hal)].append(each.case.hal)
        shares = shares_of((operator, kind, some, 1) for (kind, _), some in hals.items())
        message = detail[:LONGEST_MESSAGE].encode(errors="backslashreplace").decode()
        yield Declined(target, operator, reason, size_of(case), case.hal, case.name, batch, message, shares)
