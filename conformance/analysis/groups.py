"""Faults as a report's groups: each with its minimal case, its words and its rows."""

import contextlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from cases.case import Kind
from cases.features.terms import features_of
from cases.features.views import views_of
from cases.formats.reading import BadInput, case_from_json
from cases.formats.writing import case_to_json
from conformance.analysis.descriptions import describe_model, layer_graph
from conformance.analysis.failures import Failures, Manner
from conformance.analysis.faults import Fault, Tracer
from conformance.analysis.library import Library, Passes, has_compared
from conformance.analysis.table import hold
from conformance.judge.messages import is_specific
from conformance.judge.verdicts import WORST_FIRST
from conformance.results.report import Example, Group, in_words
from conformance.results.row import Row, Showing
from conformance.run.checking import Checker
from conformance.runtimes.deadline import OutOfTime

SEVERAL, STOPPED = "several operators", " (stopped by Android's validation)"
# Fewer operators may well go wrong under one broad condition for reasons of their own.
OPERATORS_OF_SHARED_CODE = 4
# It takes this many cases to say that an operator always fails. A user's file may have only the ones that do.
CASES_OF_ALWAYS = 8
SHOWINGS = {
    Showing.INTERMITTENT: "intermittent",
    Showing.BIASED: "biased over many cases",
    Showing.WITHHELD: "values left out",
}

Members = tuple[Group, list[Row]]


def grouped(
    failures: Sequence[Row], checker: Checker, library: Library, seconds_of_asking: float, learns: bool
) -> list[Group]:
    """Each row is given its group's cause."""
    found: list[Members] = []
    known = defaultdict(list)
    for row in (row for row in failures if row.known):
        known[row.target, row.known].append(row)
    for target in checker.settings.targets:
        own = Failures((row for row in failures if row.target == target and not row.known), library)
        if learns:
            with contextlib.suppress(OutOfTime):
                own.tabulate()
        faults = Tracer(own, checker, seconds_of_asking).trace()
        found += _shared_code([(_group(fault), rows) for fault, rows in faults], library.passes_of)
    for rows in known.values():
        row = min(rows, key=lambda each: each.order)
        found.append((_group(Fault(Manner.of(row), [row.operator], row, library.case_of(row, row.target)[0])), rows))
    return _named(found)


def regrouped(
    groups: Sequence[Group], failures: Sequence[Row], shards: Mapping[str, int], passes: Passes
) -> list[Group]:
    """The groups of several shards, given each batch's shard. Two join if one's minimal case fits the other."""
    rows = defaultdict(list)
    for row in failures:
        rows[shards.get(row.batch), row.target, row.cause].append(row)
    joined: list[Members] = []
    for group in sorted(groups, key=lambda each: (len(json.dumps(each.case)), each.found.case)):
        members = rows[shards.get(group.found.batch), group.target, group.cause]
        if alike := next((some for other, some in joined if _is_the_same(other, some, group, members)), None):
            alike += members
        elif members:
            joined.append((group, members))
    return _named(_shared_code(joined, passes))


def _is_the_same(one: Group, its_rows: Sequence[Row], other: Group, rows: Sequence[Row]) -> bool:
    if (one.target, one.known, one.device) != (other.target, other.known, other.device) or not rows:
        return False
    if one.known or Manner.of(its_rows[0]) != (manner := Manner.of(rows[0])):
        return bool(one.known)
    shares_an_operator = _operators_of(its_rows, one) & _operators_of(rows, other)
    return manner.is_one_fault or (bool(shares_an_operator) and (_meets(one, other) or _meets(other, one)))


def _meets(group: Group, other: Group) -> bool:
    """Whether the other's minimal case meets the group's condition."""
    tests = [*group.confirmed, *group.unconfirmed]
    try:
        views = views_of(case_from_json(other.case), solves=False)
    except BadInput:  # it has a plugin's operator
        return tests == [*other.confirmed, *other.unconfirmed]
    return (
        any(hold(tests, features_of(view)) for view in views[-1:])
        if tests
        else not (other.confirmed or other.unconfirmed)
    )


def _operators_of(rows: Iterable[Row], group: Group) -> set[str]:
    return {group.operator, *(row.operator for row in rows if row.operations == 1)}


def _group(fault: Fault) -> Group:
    found, case, tried = fault.found, fault.case, fault.experiments
    pictures = {"found": tried.found, "minimal": tried.minimal} if tried else {}
    if tried and tried.found is tried.minimal:
        del pictures["minimal"]
    row = tried.minimal.row if tried else found
    return Group(
        target=found.target,
        cause="",
        operator=case.operator,
        verdict=found.verdict,
        symptom=fault.manner.symptom,
        known=found.known,
        found=Example.of(found),
        case=json.loads(case_to_json(case)),
        detail=tried.minimal.judgement.detail.encode(errors="backslashreplace").decode() if tried else found.detail,
        description=describe_model(case),
        graph=layer_graph(case),
        source=row.source,
        confirmed=list(fault.condition.confirmed),
        unconfirmed=list(fault.condition.unconfirmed),
        device=fault.device,
        differences={name: each.judgement.differences for name, each in pictures.items() if each.judgement.differences},
        piece=str(case.piece or ""),
        files=(tried and tried.files) or (case.piece.files() if case.piece and not found.known else {}),
    )


def _shared_code(found: Sequence[Members], passes: Passes) -> list[Members]:
    """Operators that go wrong in one manner under one condition have one fault, if there are enough of them."""
    alike = defaultdict(list)
    for number, (group, rows) in enumerate(found):
        tests = frozenset([*group.confirmed, *group.unconfirmed])
        is_plain = rows[0].kind is Kind.INVALID or is_specific(group.symptom.message)
        is_told = not group.known and (tests or is_plain or _is_the_rule(group, rows, passes))
        alike[(group.target, group.device, Manner.of(rows[0]), tests) if is_told else number].append((group, rows))
    joined = []
    for some in alike.values():
        fewest = 2 if is_specific(some[0][0].symptom.message) else OPERATORS_OF_SHARED_CODE
        is_one = len({group.operator for group, _ in some}) >= fewest
        joined += [(some[0][0], [row for _, rows in some for row in rows])] if is_one else some
    return joined


def _is_the_rule(group: Group, rows: Sequence[Row], passes: Passes) -> bool:
    """Whether its operator mostly fails so. If not, the fault has a condition that was not found."""
    spared = sum(has_compared(row, Manner.of(rows[0]).compared) for row in passes(group.target, group.operator))
    return len(rows) >= CASES_OF_ALWAYS and len({row.distinct_case for row in rows}) > spared


def _named(found: Sequence[Members]) -> list[Group]:
    """The worst come first, and no two of a target have one cause."""
    titles = [(group.target, _title(group, rows)) for group, rows in found]
    counts, taken, groups = Counter(titles), Counter[tuple[str, str]](), []
    for (target, cause), (group, rows) in zip(titles, found, strict=True):
        if group.confirmed and (counts[target, cause] > 1 or cause.startswith(SEVERAL)):
            cause += f", only with {in_words(group.confirmed, '' if cause.startswith(SEVERAL) else group.operator)}"
        taken[target, cause] += 1
        cause += f" ({taken[target, cause]})" * (taken[target, cause] > 1)
        for row in rows:
            row.cause, row.at_fault = cause, group.operator if row.operations > 1 and not row.known else ""
        requests = next((list(row.requests) for row in rows if row.requests), group.requests)
        groups.append(replace(group, cause=cause, requests=requests))
    return sorted(
        groups,
        key=lambda each: (
            bool(each.known),
            STOPPED in each.cause,
            WORST_FIRST.index(each.verdict),
            each.target,
            each.cause,
        ),
    )


def _title(group: Group, rows: Sequence[Row]) -> str:
    if group.known:
        return f"known: {group.known}"
    symptom, operators = group.symptom, _operators_of(rows, group)
    parts = [group.operator if len(operators) == 1 else SEVERAL, group.verdict, symptom.constraint, symptom.place]
    parts += SHOWINGS.get(symptom.showing, ""), symptom.message
    parts += ["of rounding size"] * (symptom.is_gross is False and symptom.showing is not Showing.BIASED)
    parts += [f"only on {group.device}"] * bool(group.device)
    return ": ".join(filter(None, parts)) + STOPPED * Manner.of(rows[0]).is_unreachable
