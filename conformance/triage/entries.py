"""Known-failures entries for a run's failures. A report lists no passes, so its cases are made again."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import tomli_w

from cases.case import Case, Kind
from cases.formats.reading import BadInput
from conformance.judge.known import View, value_of, views_of
from conformance.judge.verdicts import Verdict
from conformance.report.model import Failure, Report
from conformance.run.coverage import suite_digest
from conformance.run.messages import HAVE_MESSAGES
from conformance.run.results import Group
from conformance.run.selection import select_batches, selected
from conformance.triage.separation import Row, separate
from conformance.triage.terms import terms_for

LONGEST_REASON, SHORTEST_PHRASE = 160, 6


class Asked(NamedTuple):
    """A case, and its failure if it failed."""

    case: Case
    failure: Failure | None


def known_failures_file(report: Report, target: str) -> str:
    """A known-failures file with the entries that were in force, and new ones for each failure that they miss."""
    kept = [
        _table(each.operators, each.verdicts, each.when, each.reason, each.hals)
        for each in report.known
        if target in each.targets
    ]
    groups = [group for group in report.groups if group.target == target and not group.known]
    asked = _asked(report, target) if groups else []
    new = (table for group in groups for table in _tables_for(group, asked))
    return "\n".join(["format = 1\n", *dict.fromkeys([*kept, *new])])


def _asked(report: Report, target: str) -> list[Asked]:
    """The cases that failed or passed, of the batches that bear on its failures."""
    if report.versions.get("cases") != suite_digest():
        raise BadInput("the report is of another release's cases; repeat its run, and use the new report")
    failures = {(each.batch, each.case, each.hal): each for each in report.mismatches if each.target == target}
    failed_in = {each.batch for each in failures.values() if not each.known}
    operators = {_operator_at_fault(each) for each in failures.values() if not each.known}
    bearing = {each.name: each for each in report.batches if each.name in failed_in or operators & {*each.operators}}
    asked = []
    for batch in select_batches(report.settings):
        if record := bearing.get(str(batch)):
            declined = set(record.declined(target))
            for case in selected(batch, batch.make(False, report.settings.store).cases, report.settings):
                failure = failures.get((record.name, case.name, case.hal))
                if failure or not (case.then or (case.name, case.hal) in declined):
                    asked.append(Asked(case, failure))
    return asked


def _tables_for(group: Group, asked: Sequence[Asked]) -> Iterator[str]:
    if group.needs_others and group.verdict is not Verdict.VALUE_MISMATCH:
        yield f"# {group.operator} has an intermittent {group.verdict}, which no condition on a case can describe.\n"
        return
    by_operator: dict[str, list[Asked]] = defaultdict(list)
    for each in asked:
        if each.failure and each.failure.cause == group.cause:
            at_fault = _operator_at_fault(each.failure)
            has_it = any(operation.type == at_fault for operation in each.case.model.operations)
            by_operator[at_fault if has_it else each.case.operator].append(each)
    reason = f"{group.cause}: {group.detail}" if group.detail[:20] not in group.cause else group.cause
    for operator, members in by_operator.items():
        for when in ["'biased' in message"] if group.needs_others else _conditions(operator, members, asked):
            yield _table([operator], [group.verdict], when, reason.partition("\n")[0][:LONGEST_REASON])


def _operator_at_fault(failure: Failure) -> str:
    """The one that its case shrinks to, with which a cause begins."""
    return (failure.own_cause or failure.cause).partition(": ")[0]


def _conditions(operator: str, members: Sequence[Asked], asked: Sequence[Asked]) -> Iterator[str]:
    """The failures of the operator alone are studied first. Graphs often fail for the same reason."""
    terms, phrase = terms_for(operator), _common_phrase(members)
    kinds = {(case.kind is Kind.INVALID, case.inputs is None) for case, _ in members}
    comparable = [c for c, failure in asked if not failure and (c.kind is Kind.INVALID, c.inputs is None) in kinds]
    found: list[str] = []
    for of_graphs in (False, True):
        cases = _distinct([case for case, _ in members], of_graphs)
        failing = [c for c in cases if not any(value_of(when, view) for view in _views(c, operator) for when in found)]
        if failing:
            passing = _distinct(comparable, graphs=False) + (_distinct(comparable, graphs=True) if of_graphs else [])
            rows = [row for case in passing for row in _rows(case, operator, terms)]
            found += map(str, separate([_rows(case, operator, terms)[-1] for case in failing], rows))
    for when in found:
        yield " and ".join(filter(None, [when.removesuffix("True"), phrase and f"{phrase!r} in message"])) or "True"


def _distinct(cases: Sequence[Case], graphs: bool) -> list[Case]:
    """One of those that differ only in their HAL version."""
    return list({(c.model, id(c.inputs)): c for c in cases if (len(c.model.operations) > 1) == graphs}.values())


def _views(case: Case, operator: str) -> list[View]:
    has_it = any(operation.type == operator for operation in case.model.operations)
    return [view for view in views_of(case) if view["operator"] == operator] if has_it else []


def _rows(case: Case, operator: str, terms: Sequence[str]) -> list[Row]:
    def plain(value: Any) -> Any:
        return value if isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value)) else None

    example = case.id.example if case.id else case.name
    return [Row(example, {term: plain(value_of(term, view)) for term in terms}) for view in _views(case, operator)]


def _common_phrase(members: Sequence[Asked]) -> str:
    """The longest words without a number that each of a target's own messages has."""
    failures = [each.failure for each in members if each.failure]
    if failures[0].verdict not in HAVE_MESSAGES:
        return ""
    phrases = map(str.strip, re.findall(r"[A-Za-z_ :]+", failures[0].detail.partition("\n")[0]))
    common = [each for each in phrases if len(each) >= SHORTEST_PHRASE and all(each in f.detail for f in failures)]
    return max(common, key=len, default="")


def _table(operators: Sequence[str], verdicts: Sequence[str], when: str, reason: str, hals: Sequence[str] = ()) -> str:
    lists = {"operator": operators, "hal": hals, "verdict": verdicts}
    keys = {key: str(each[0]) if len(each) == 1 else list(map(str, each)) for key, each in lists.items() if each}
    return "[[known]]\n" + tomli_w.dumps(keys | {"when": when, "reason": reason})
