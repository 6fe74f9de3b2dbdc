"""Known-failures entries for a run's failures. None is true of many passing cases, or it would excuse other faults."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import tomli_w

from cases.case import Case, Kind
from cases.features.terms import features_of
from cases.features.views import views_of
from cases.formats.conditions import checked_condition
from conformance.analysis.contracts import Proposal, contract_text
from conformance.analysis.learner import Evidence, condition_for
from conformance.analysis.library import Library, distinct, example_of, subject_of
from conformance.analysis.table import Table, hold
from conformance.judge.errors import LARGEST
from conformance.judge.known import Entry
from conformance.judge.messages import HAVE_MESSAGES, is_specific
from conformance.judge.verdicts import Judgement, Verdict
from conformance.results.report import Group, Report, Test, in_words
from conformance.results.row import Row, Showing
from reference.hal import SIGNATURES

LONGEST_REASON, SHORTEST_PHRASE, MOST_CONDITIONS, CASES_NAMED = 160, 6, 4, 10
FEW_PASSING, PASSING_PER_FAILING = 3, 0.25
"""An entry may be true of this many passing cases, or of this many for each that fails."""
ROOM_FOR_ERRORS = 2
"""Another seed's errors are not the same."""
BY_NAME = "# No condition sets these cases apart from those that pass, so they are listed. Another seed has others.\n"
MESSAGES = {Showing.BIASED: "biased", Showing.WITHHELD: "gives no values"}


def known_failures_file(report: Report, target: str, library: Library, proposal: Proposal) -> str:
    """The entries that were in force, and new ones for each failure that neither they nor the proposal explain."""
    parts = ["format = 1\n", *map(_table, report.known.get(target, ()))]
    if keys := proposal.as_keys():
        lines = ["Small errors all over an operator are imprecision, and get no entry here. If they are by design,"]
        lines += ["add this to the capabilities, and run again:", "", *contract_text(keys).strip().splitlines()]
        parts.append("".join(f"# {line}".rstrip() + "\n" for line in lines))
    rows = defaultdict(list)
    for row in report.mismatches:
        if row.target == target and not row.known and not proposal.explains(row):
            rows[row.cause].append(row)
    entries: list[Entry] = []
    groups = [group for group in report.groups if group.target == target and rows[group.cause]]
    for group in sorted(groups, key=lambda each: len(each.case["model"]["operations"])):
        if group.symptom.showing is Showing.INTERMITTENT:
            parts.append(_on_an_intermittent(group, rows[group.cause]))
            continue
        for entry in _Proposer(group, library).entries(rows[group.cause], entries):
            entries.append(entry)
            parts.append(BY_NAME * bool(entry.cases) + _table(entry))
    return "\n".join(dict.fromkeys(parts))


class _Proposer:
    """Proposes the entries for one group: under its own condition, under others, and then by name."""

    def __init__(self, group: Group, library: Library) -> None:
        self.group, self.library = group, library

    def entries(self, rows: Sequence[Row], earlier: Sequence[Entry]) -> Iterator[Entry]:
        """`earlier` grows with those that are given."""
        by_operator = defaultdict(list)
        for row, case, _ in self.library.cases_of(checks[0] for checks in distinct(rows)):
            has_it = row.at_fault and any(each.type == row.at_fault for each in case.model.operations)
            by_operator[row.at_fault if has_it else row.operator].append((row, case))
        for operator, members in sorted(by_operator.items()):
            members.sort(key=lambda member: member[0].order)
            for attempt in range(MOST_CONDITIONS + 1):
                left = [member for member in members if not any(_covers(entry, *member) for entry in earlier)]
                is_tried = attempt < MOST_CONDITIONS and operator in SIGNATURES  # a file's own has no parameters
                if left and is_tried and (entry := self._by_condition(operator, left, not attempt)):
                    yield entry
                elif left:
                    yield self._entry(operator, left, cases=tuple(sorted({row.distinct_case for row, _ in left})))
                    break

    def _by_condition(self, operator: str, left: Sequence[tuple[Row, Case]], is_first: bool) -> Entry | None:
        symptom, first = self.group.symptom, left[0][0]
        if symptom.showing in MESSAGES:
            return self._entry(
                operator, left[:1], f"{MESSAGES[symptom.showing]!r} in message and output.type == {first.type!r}"
            )
        phrase = _common_phrase([row for row, _ in left])
        said = [f"{phrase!r} in message"] * bool(phrase)
        if first.kind is Kind.INVALID:
            broken = first.symptom and first.symptom.constraint
            own = [f"constraint == {broken!r}"] if broken else said and ["kind == 'invalid'"]
            return self._entry(operator, left, " and ".join(own + said)) if own else None
        found = [(row, view) for row, case in left for view in views_of(case) if view["operator"] == operator]
        features = [features_of(view) for _, view in found]
        failing = Table.of(features, [example_of(row) for row, _ in found])
        passing = self.library.passing(
            first.target, operator, "values" if first.verdict is Verdict.VALUE_MISMATCH else "shapes"
        )
        core = subject_of(left[0][1]) if first.operator == operator else features[0]
        own_tests = [*self.group.confirmed, *self.group.unconfirmed]
        conditions: list[list[Test]] = [own_tests] if is_first and hold(own_tests, core) else []
        conditions.append(condition_for(Evidence([core], failing, passing)).tests)
        for tests in conditions:
            met = int(failing.meeting(tests).sum())
            is_narrow = passing.meeting(tests).sum() <= max(FEW_PASSING, PASSING_PER_FAILING * met)
            if is_narrow or (is_specific(phrase) and tests is conditions[-1]):
                when = " and ".join(filter(None, [in_words(tests, operator), *said])) or "True"
                meeting = {row.key for (row, _), each in zip(found, features, strict=True) if hold(tests, each)}
                return self._entry(operator, [member for member in left if member[0].key in meeting], when)
        return None

    def _entry(self, operator: str, members: Sequence[tuple[Row, Case]], when: str = "True", **more: Any) -> Entry:
        group, errors = self.group, [row.error for row, _ in members if row.error]
        reason = f"{group.cause}: {group.detail}" if group.detail[:20] not in group.cause else group.cause
        operators = (operator,) if operator in SIGNATURES else ()
        return Entry(
            operator=operators,
            verdict=(group.verdict,),
            when=checked_condition(when, operators),
            error=min(ROOM_FOR_ERRORS * max(errors), LARGEST) if errors else None,
            reason=reason.partition("\n")[0][:LONGEST_REASON],
            **more,
        )


def _covers(entry: Entry, row: Row, case: Case) -> bool:
    is_within = entry.error is None or (row.error or 0) <= entry.error
    return is_within and entry.matches(case, Judgement(row.verdict, row.detail))


def _on_an_intermittent(group: Group, rows: Sequence[Row]) -> str:
    names = [ascii(row.case) for row in rows[:CASES_NAMED]] + ["..."] * (len(rows) > CASES_NAMED)
    lines = [
        f"No condition on a case can describe an intermittent {group.verdict}, so it gets no entry. It came at:",
        *names,
    ]
    return "".join(f"# {line}\n" for line in lines)


def _common_phrase(rows: Sequence[Row]) -> str:
    """The longest words without a number that each of a target's own messages has."""
    if rows[0].verdict not in HAVE_MESSAGES:
        return ""
    phrases = map(str.strip, re.findall(r"[A-Za-z_ :]+", "\n".join(rows[0].detail.splitlines()[:2])))
    common = [each for each in phrases if len(each) >= SHORTEST_PHRASE and all(each in row.detail for row in rows)]
    return max(common, key=lambda each: (is_specific(each), len(each)), default="")


def _table(entry: Entry) -> str:
    keys = msgspec.to_builtins(entry)
    single = {key: keys[key][0] for key in ("operator", "hal", "verdict") if len(keys.get(key, ())) == 1}
    return "[[known]]\n" + tomli_w.dumps(keys | single)
