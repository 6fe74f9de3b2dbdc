"""From a target's failures to its faults.

The smallest failure that nothing explains yet is shrunk and varied. The condition that is learned from that takes out
the failures that it explains, in other operators too, and the rest go round again.
"""

import contextlib
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from cases.case import Case, Kind, Mark
from cases.features.terms import Features, features_of
from cases.features.views import views_of
from conformance.analysis.experiments import Experiments, fails_alike
from conformance.analysis.learner import Condition, Evidence, bits_for, condition_for, precision_of
from conformance.analysis.library import Library, distinct, example_of, subject_of
from conformance.analysis.table import Table, hold
from conformance.judge.messages import is_specific, names_a_place
from conformance.judge.verdicts import Verdict
from conformance.results.report import Test
from conformance.results.row import Row, Showing, Symptom
from conformance.run.asking import Checked
from conformance.run.checking import Checker
from conformance.run.patience import Abandoned
from conformance.runtimes.deadline import OutOfTime, time_left
from conformance.targets import TargetUnavailable

WORST_FIRST = (
    *(Verdict.VALUE_MISMATCH, Verdict.SHAPE_MISMATCH, Verdict.CRASH, Verdict.TIMEOUT),
    *(Verdict.REJECTED_VALID, Verdict.ACCEPTED_INVALID),
)
SECONDS_OF_ASKING, MOST_FAULTS_OF_AN_OPERATOR = 150, 6
BITS_TO_ADOPT = 4
"""A condition that is given beforehand needs far less evidence than one that was searched for."""
NEARLY_AS_PRECISE = 0.7
BROAD = ("kind", "relaxed", "has_inputs", "executions", "is_quantized", "type", "rank", "declared", "lifetime", "0 in ")
"""Unrelated faults may well share a condition that has only such features."""


class Manner(NamedTuple):
    """How a fault shows. Only failures of one manner are one fault, or one fault's gross and small errors."""

    verdict: Verdict
    symptom: Symptom
    is_unreachable: bool

    @classmethod
    def of(cls, row: Row) -> "Manner":
        assert row.symptom is not None
        if names_a_place(row.symptom.message) or row.symptom.showing is Showing.INTERMITTENT:
            return cls(row.verdict, replace(row.symptom, constraint=""), False)
        return cls(row.verdict, row.symptom, Mark.UNREACHABLE in row.marks)

    @property
    def is_one_fault(self) -> bool:
        """Whatever the operator, and whatever the case."""
        return names_a_place(self.symptom.message) or self.symptom.showing in (Showing.INTERMITTENT, Showing.WITHHELD)

    @property
    def in_any_size(self) -> "Manner":
        return self._replace(symptom=replace(self.symptom, is_gross=None))


@dataclass(eq=False)
class Fault:
    manner: Manner
    operators: list[str]
    found: Row
    case: Case
    """The minimal one."""
    experiments: Experiments | None = None
    condition: Condition = field(default_factory=Condition)
    core: list[Features] = field(default_factory=list)
    spared: list[Features] = field(default_factory=list)
    members: set[int] = field(default_factory=set)
    device: str = ""

    @property
    def is_specific(self) -> bool:
        """Whether another operator that fails under its condition is likely to have the same fault."""
        is_narrow = any(not any(word in test.feature for word in BROAD) for test in self.condition.tests)
        return is_narrow or (bool(self.condition.tests) and is_specific(self.manner.symptom.message))


class Operations(NamedTuple):
    """Those of one operator in the failing cases."""

    table: Table
    failures: "np.ndarray[tuple[int], np.dtype[np.int_]]"
    """The place of each one's case among the distinct failures."""


class Tracer:
    """Finds the faults of one target. Without `asks`, or once its time is spent, it goes by the record alone."""

    def __init__(self, failures: Iterable[Row], checker: Checker, library: Library, asks: bool) -> None:
        self.checker, self.library = checker, library
        self.failures = distinct(failures)
        self.rows = [checks[0] for checks in self.failures]
        self.manners = list(map(Manner.of, self.rows))
        self.faults: list[Fault] = []
        self.left = set(range(len(self.rows)))
        self._asks_until = time.monotonic() + SECONDS_OF_ASKING * asks
        self._operations: dict[str, Operations] = {}

    def trace(self, learns: bool) -> list[Fault]:
        """Operations alone come first, since a graph mostly fails for one of its operations."""
        with contextlib.suppress(OutOfTime):
            self._operations = self._tabulated() if learns else {}
        sorts = defaultdict(list)
        for at, (row, manner) in enumerate(zip(self.rows, self.manners, strict=True)):
            rank = manner.is_unreachable, WORST_FIRST.index(manner.verdict), not manner.symptom.is_gross
            is_graph = row.operations > 1 and not manner.is_one_fault
            sorts[is_graph, rank, repr(manner), "" if manner.is_one_fault else row.operator].append(at)
        for (is_graph, *_), places in sorted(sorts.items()):
            for number in range(MOST_FAULTS_OF_AN_OPERATOR):
                self._take_out_explained(places, is_graph)
                if rest := [at for at in places if at in self.left]:
                    self._find_fault(rest, takes_all=number == MOST_FAULTS_OF_AN_OPERATOR - 1)
        self._settle_overlaps()
        for fault in self.faults:
            fault.condition = Condition(
                *([t for t in tests if self._holds_of_all(t, fault)] for tests in fault.condition)
            )
        return [fault for fault in self.faults if fault.members]

    def _holds_of_all(self, test: Test, fault: Fault) -> bool:
        """A fault may have taken in cases that shrink to it from outside its condition, which then says too much."""
        alone = [at for at in fault.members if self.rows[at].operations == 1]
        return all(self._failing(name, alone).meeting([test]).all() for name in fault.operators)

    def _tabulated(self) -> dict[str, Operations]:
        places = {row.key: at for at, row in enumerate(self.rows) if _has_a_condition(row)}
        found: dict[str, list[tuple[Features, str, int]]] = defaultdict(list)
        for row, case, _ in self.library.cases_of(self.rows[at] for at in places.values()):
            time_left()
            for view in views_of(case):
                found[view["operator"]].append((features_of(view), example_of(row), places[row.key]))
        columns = {operator: list(zip(*some, strict=True)) for operator, some in found.items()}
        return {name: Operations(Table.of(each[0], each[1]), np.array(each[2])) for name, each in columns.items()}

    def _failing(self, operator: str, places: Iterable[int]) -> Table:
        table, owners = self._operations.get(operator) or (Table.of([]), np.empty(0, int))
        return table[np.isin(owners, [at for at in places if self.rows[at].operator == operator])]

    def _passing(self, operator: str, manner: Manner) -> Table:
        compared = "values" if manner.verdict is Verdict.VALUE_MISMATCH else "shapes"
        return self.library.passing(self.rows[0].target, operator, compared)

    def _meeting(self, fault: Fault, operators: Iterable[str], places: Iterable[int]) -> set[int]:
        """Those of these failures that have an operation of which the fault's condition holds."""
        tables = (self._operations[name] for name in operators if name in self._operations)
        meeting = {int(at) for table, owners in tables for at in owners[table.meeting(fault.condition.tests)]}
        return {at for at in meeting.intersection(places) if fault.device in ("", self.rows[at].device)}

    def _give(self, fault: Fault, places: Iterable[int]) -> None:
        fault.members |= set(places) & self.left
        self.left -= fault.members

    def _take_out_explained(self, places: Sequence[int], is_graph: bool) -> None:
        """A fault takes the graphs that have its operation, and another operator's cases if they bear it out."""
        manner, operator = self.manners[places[0]], self.rows[places[0]].operator
        alike = [fault for fault in self.faults if fault.manner.in_any_size == manner.in_any_size]
        for fault in sorted(alike, key=lambda each: (each.manner != manner, -self._precision(each))):
            if not (rest := self.left.intersection(places)):
                return
            is_alone = len(fault.case.model.operations) == 1
            if is_graph and (is_alone or fault.manner == manner):
                self._give(fault, self._meeting(fault, fault.operators, rest))
            elif self._bears_out(fault, operator, rest, manner, alike):
                fault.operators += [operator] * (operator not in fault.operators)
                self._give(fault, self._meeting(fault, [operator], rest))

    def _bears_out(self, fault: Fault, operator: str, places: set[int], manner: Manner, alike: Sequence[Fault]) -> bool:
        if not (fault.condition.tests and (operator in fault.operators or fault.is_specific)):
            return False
        tests, failing, passing = (
            fault.condition.tests,
            self._failing(operator, places),
            self._passing(operator, manner),
        )
        if not failing.weight(tests):
            return False
        if operator in fault.operators:  # its small errors, unless the operator makes those everywhere
            outside = [
                side[~np.any([side.meeting(each.condition.tests) for each in alike if each.condition.tests], 0)]
                for side in (failing, passing)
            ]
            return fault.manner == manner or precision_of([], *outside) < precision_of(tests, failing, passing) / 2
        return (
            bits_for(tests, failing, passing) >= BITS_TO_ADOPT
            and precision_of(tests, failing, passing) >= self._precision(fault) / 3
        )

    def _precision(self, fault: Fault, condition: Condition | None = None, more: Iterable[int] = ()) -> float:
        if not self._operations or fault.found.kind is Kind.INVALID:
            return 0
        failing, passing = self._sides(fault.operators, fault.manner, fault.members.union(more))
        return precision_of((condition or fault.condition).tests, failing, passing)

    def _sides(self, operators: Sequence[str], manner: Manner, places: Iterable[int]) -> tuple[Table, Table]:
        places = list(places)
        failing = Table.stacked(self._failing(name, places) for name in operators)
        return failing, Table.stacked(self._passing(name, manner) for name in operators)

    def _find_fault(self, places: Sequence[int], takes_all: bool) -> None:
        row, manner = self.rows[places[0]], self.manners[places[0]]
        fault = self.fault_at(row, manner)
        alike = [at for at in self.left if self.manners[at] == manner]
        if self._operations and _has_a_condition(row) and not takes_all:
            with contextlib.suppress(OutOfTime):
                time_left()
                fault.condition = condition_for(self._evidence([fault], alike))
        own = [at for at in places if fault.device in ("", self.rows[at].device)]
        has_moved = fault.operators != [row.operator] or len(fault.case.model.operations) < row.operations
        if manner.is_one_fault or takes_all or not (fault.condition.tests or has_moved):
            self._give(fault, own)
        else:
            variations = [at for at in own if example_of(self.rows[at]) == example_of(row)]
            meeting = self._meeting(fault, fault.operators, own)
            self._give(fault, meeting if places[0] in meeting else [*meeting, *variations])
        if manner.is_one_fault and any(self.rows[at].operator not in fault.operators for at in own):
            fault.condition = Condition()
        if not any(self._absorbs(earlier, fault) for earlier in self.faults if earlier.manner == manner):
            self.faults.append(fault)

    def fault_at(self, row: Row, manner: Manner, varies: bool = True) -> Fault:
        """A failure as a fault that has no members yet, shrunk and varied as far as the time allows."""
        case, origin = self.library.case_of(row, row.target)
        fault = Fault(manner, [row.operator], row, case)
        askers = self.checker.askers_of(row.target)
        asker = next((each for each in askers if each.device == row.device), askers[0])
        # Each candidate that still hangs would cost a whole timeout.
        if (
            time.monotonic() < self._asks_until
            and manner.symptom.showing is Showing.ALONE
            and row.verdict is not Verdict.TIMEOUT
        ):
            try:
                if fails_alike((again := asker.check(case, origin)).row, row):
                    fault.experiments = Experiments(self.checker, asker, origin, again, again)
                    others: Iterator[Checked] = (
                        each.check(case, origin) for each in askers if each is not asker and not each.is_away
                    )
                    if verdicts := {each.row.verdict for each in others}:
                        fault.device = asker.device if verdicts == {Verdict.PASS} else ""
                    if not case.original:
                        fault.experiments.shrink(lambda candidate: self._strays(candidate, case, manner))
                    if varies and _has_a_condition(row):
                        fault.experiments.vary()
            except (OutOfTime, Abandoned, TargetUnavailable):
                self._asks_until = 0
        if fault.experiments:
            fault.case = fault.experiments.minimal.case
            fault.operators, fault.spared = [fault.case.operator], fault.experiments.passing
        fault.core = [subject_of(fault.case), *(fault.experiments.failing if fault.experiments else ())]
        return fault

    def _strays(self, candidate: Case, start: Case, manner: Manner) -> bool:
        """Whether shrinking has come upon the condition of a fault that the case did not meet at first."""
        faults = [
            each for each in self.faults if each.manner.in_any_size == manner.in_any_size and each.condition.tests
        ]
        return any(_meets(each, candidate) and not _meets(each, start) for each in faults)

    def _evidence(self, faults: Sequence[Fault], places: Iterable[int]) -> Evidence:
        operators = list(dict.fromkeys(name for each in faults for name in each.operators))
        failing, passing = self._sides(operators, faults[0].manner, places)
        if faults[0].device:  # the other boards pass what this one would fail
            passing = Table.of([])
        spared = Table.of([features for each in faults for features in each.spared])
        turns_on_data = any(each.experiments and each.experiments.turns_on_data for each in faults)
        return Evidence(
            [features for each in faults for features in each.core], failing, passing, spared, turns_on_data
        )

    def _absorbs(self, earlier: Fault, fault: Fault) -> bool:
        """Two faults are one if one condition explains each about as well as its own does."""
        is_shared = bool(set(fault.operators) & set(earlier.operators))
        if earlier.device != fault.device or not (self._operations and _has_a_condition(fault.found)):
            return False
        if not (
            is_shared
            and _meets(earlier, fault.case)
            and len(earlier.case.model.operations) <= len(fault.case.model.operations)
        ):
            if not (earlier.condition.tests and (fault.condition.tests or fault.experiments)):
                return False
            places = earlier.members | fault.members | {at for at in self.left if self.manners[at] == fault.manner}
            common = condition_for(self._evidence([earlier, fault], places))
            joined = Fault(fault.manner, [], fault.found, fault.case, condition=common)
            if not (common.tests and (is_shared or joined.is_specific)):
                return False
            if any(
                self._precision(each, common, places) < NEARLY_AS_PRECISE * self._precision(each)
                for each in (earlier, fault)
            ):
                return False
            earlier.condition, earlier.core, earlier.spared = (
                common,
                earlier.core + fault.core,
                earlier.spared + fault.spared,
            )
        earlier.operators = list(dict.fromkeys(earlier.operators + fault.operators))
        earlier.members |= fault.members
        return True

    def _settle_overlaps(self) -> None:
        """A case that meets several conditions goes to the one under which cases fail most surely."""
        by_precision = sorted((each for each in self.faults if each.condition.tests), key=self._precision)
        for number, loose in enumerate(by_precision):
            for sure in reversed(by_precision[number + 1 :]):
                if sure.manner == loose.manner:
                    own = {at for at in loose.members if self.rows[at] is not loose.found}
                    moved = self._meeting(sure, sure.operators, own)
                    sure.members |= moved
                    loose.members -= moved


def _has_a_condition(row: Row) -> bool:
    """An invalid model's constraint says all that there is to say."""
    return row.kind is not Kind.INVALID and row.symptom is not None and row.symptom.showing is Showing.ALONE


def _meets(fault: Fault, case: Case) -> bool:
    views = (view for view in views_of(case) if view["operator"] in fault.operators)
    return any(hold(fault.condition.tests, features_of(view)) for view in views)
