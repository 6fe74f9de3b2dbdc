"""From a target's failures to its faults.

The smallest failure that nothing explains yet is shrunk and varied. The condition that is learned from that takes out
the failures that it explains, in other operators too, and the rest go round again.
"""

import contextlib
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from cases.case import Case
from cases.features.terms import Features, features_of, tensors_of
from cases.features.views import views_of
from conformance.analysis.bisecting import bisect
from conformance.analysis.experiments import Experiments, fails_alike
from conformance.analysis.failures import Failures, Manner, has_a_condition
from conformance.analysis.learner import Condition, Evidence, bits_for, condition_for, precision_of
from conformance.analysis.library import example_of, subject_of
from conformance.analysis.table import Table, hold
from conformance.judge.messages import is_specific
from conformance.judge.verdicts import WORST_FIRST, Verdict
from conformance.results.report import Test
from conformance.results.row import Row, Showing
from conformance.run.checking import Checker
from conformance.run.patience import Abandoned
from conformance.runtimes.deadline import OutOfTime, time_left
from conformance.targets import TargetUnavailable

MOST_FAULTS_OF_AN_OPERATOR = 6
BITS_TO_ADOPT = 4
"""A condition that is given beforehand needs far less evidence than one that was searched for."""
NEARLY_AS_PRECISE = 0.6
BROAD = ("kind", "relaxed", "has_inputs", "executions", "is_quantized", "type", "rank", "declared", "lifetime", "0 in ")
"""Unrelated faults may well share a condition that has only such features."""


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

    def is_in(self, case: Case) -> bool:
        """Whether its condition holds of one of a case's operations."""
        views = (view for view in views_of(case) if view["operator"] in self.operators)
        return any(hold(self.condition.tests, features_of(view)) for view in views)

    def widens(self, other: "Fault") -> bool:
        """Whether its condition is a telling one that holds of every case that surely has the other fault."""
        return bool(_narrow(self.condition.confirmed)) and all(hold(self.condition.tests, each) for each in other.core)

    def spared_by(self, tests: Sequence[Test]) -> int:
        """How many of the experiments that passed are explained by these tests."""
        return sum(not hold(tests, features) for features in self.spared)

    def is_told_by(self, tests: Sequence[Test]) -> bool:
        """Whether another operator that fails in its manner under these tests is likely to have this fault."""
        return bool(_narrow(tests) or (tests and is_specific(self.manner.symptom.message)))


class Tracer:
    """Finds the faults of one target. Once its time for asking is spent, it goes by the record alone."""

    def __init__(self, failures: Failures, checker: Checker, seconds_of_asking: float) -> None:
        self.failures, self.checker = failures, checker
        self.rows, self.manners = failures.rows, failures.manners
        self.faults: list[Fault] = []
        self.left = set(range(len(self.rows)))
        self._asks_until = time.monotonic() + seconds_of_asking

    def trace(self) -> Iterator[tuple[Fault, list[Row]]]:
        """Operations alone come first, since a graph mostly fails for one of its operations."""
        sorts = defaultdict(list)
        for at, (row, manner) in enumerate(zip(self.rows, self.manners, strict=True)):
            rank = manner.is_unreachable, WORST_FIRST.index(manner.verdict), not manner.symptom.is_gross
            is_graph = row.operations > 1 and not manner.is_one_fault
            sorts[is_graph, rank, repr(manner), "" if manner.is_one_fault else row.operator].append(at)
        for (is_graph, *_), places in sorted(sorts.items()):
            for number in range(1, MOST_FAULTS_OF_AN_OPERATOR + 1):
                self._take_out_explained(places, is_graph)
                if not (rest := [at for at in places if at in self.left]):
                    break
                self._find_fault(rest, takes_all=number == MOST_FAULTS_OF_AN_OPERATOR)
        self._settle_overlaps()
        return (part for fault in self.faults for part in self._by_size(fault))

    def fault_at(self, row: Row, manner: Manner, varies: bool = True) -> Fault:
        """A failure as a fault that has no members yet, shrunk and varied as far as the time allows."""
        case, origin = self.failures.library.case_of(row, row.target)
        fault, askers = Fault(manner, [row.operator], row, case), self.checker.askers_of(row.target)
        asker = next((each for each in askers if each.device == row.device), askers[0])
        # Each candidate that still hangs would cost a whole timeout.
        can_be_asked = manner.symptom.showing is Showing.ALONE and row.verdict is not Verdict.TIMEOUT
        try:
            if (
                can_be_asked
                and time.monotonic() < self._asks_until
                and fails_alike((again := asker.check(case, origin)).row, row)
            ):
                fault.experiments = Experiments(self.checker, asker, origin, again, again)
                others = (each for each in askers if each is not asker and not each.is_away)
                fault.device = asker.device * (
                    {each.check(case, origin).row.verdict for each in others} == {Verdict.PASS}
                )
                bisect(fault.experiments)
                if not case.original:
                    fault.experiments.shrink(lambda candidate: self._strays(candidate, case, manner))
                if varies and has_a_condition(row) and not case.original:
                    fault.experiments.vary()
        except (OutOfTime, Abandoned, TargetUnavailable):
            self._asks_until = 0
        if fault.experiments:
            fault.case = fault.experiments.minimal.case
            fault.operators, fault.spared = [fault.case.operator], fault.experiments.passing
        fault.core = [subject_of(fault.case), *(fault.experiments.failing if fault.experiments else ())]
        return fault

    def _find_fault(self, places: Sequence[int], takes_all: bool) -> None:
        row, manner = self.rows[places[0]], self.manners[places[0]]
        fault = self.fault_at(row, manner)
        if self._can_learn(row) and not takes_all:
            fault.condition = condition_for(self._evidence([fault], self._unexplained(manner)))
        own = [at for at in places if fault.device in ("", self.rows[at].device)]
        has_moved = fault.operators != [row.operator] or len(fault.case.model.operations) < row.operations
        if manner.is_one_fault or takes_all or not (fault.condition.tests or has_moved):
            self._give(fault, own)
        else:
            meeting = self.failures.meeting(fault.condition.tests, fault.operators, own)
            variations = (at for at in own if example_of(self.rows[at]) == example_of(row))
            self._give(fault, meeting if places[0] in meeting else [*meeting, *variations])
        if not any(self._absorbs(earlier, fault) for earlier in self.faults if earlier.manner == manner):
            self.faults.append(fault)

    def _take_out_explained(self, places: Sequence[int], is_graph: bool) -> None:
        """A fault takes the graphs that have its operation, and other cases of an operator if they bear it out."""
        manner, operator = self.manners[places[0]], self.rows[places[0]].operator
        alike = [fault for fault in self.faults if fault.manner.in_any_size == manner.in_any_size]
        if not (alike and self._can_learn(self.rows[places[0]])):
            return
        # Small errors lie at the edges of a gross fault's bounds, so at last it is tried without them.
        turns = [(fault, fault.condition.tests) for fault in sorted(alike, key=lambda each: -self._precision(each))]
        turns += [
            (each, _without_bounds(each.condition))
            for each, _ in turns
            if each.manner.symptom.is_gross and each.manner != manner
        ]
        for fault, tests in turns:
            rest = {at for at in self.left.intersection(places) if fault.device in ("", self.rows[at].device)}
            if fault.experiments and not tests and self._precision(fault) < NEARLY_AS_PRECISE:
                continue  # most graphs with its operator fail for something else, which shrinking will tell
            if (
                is_graph
                and tests == fault.condition.tests
                and (len(fault.case.model.operations) == 1 or fault.manner == manner)
            ):
                self._give(fault, self.failures.meeting(tests, fault.operators, rest))
            elif (
                tests
                and (meeting := self.failures.meeting(tests, [operator], rest))
                and self._bear_out(rest, fault, tests, turns)
            ):
                fault.operators += [operator] * (operator not in fault.operators)
                self._give(fault, meeting)

    def _bear_out(
        self, places: set[int], fault: Fault, tests: list[Test], turns: Sequence[tuple[Fault, list[Test]]]
    ) -> bool:
        """Whether these failures of one operator come about under the tests, and not just everywhere."""
        manner, operator = self.manners[min(places)], self.rows[min(places)].operator
        sides = self.failures.failing(operator, places), self.failures.passing(operator, manner)
        if operator not in fault.operators:
            only_compares = {" != output." in test.feature for test in _narrow(tests)} == {True}
            if only_compares and tensors_of(operator) not in map(tensors_of, fault.operators):
                return False  # how an output differs from an operand means something else in each kind of operator
            is_as_sure = precision_of(tests, *sides) >= NEARLY_AS_PRECISE * self._precision(fault)
            return fault.is_told_by(tests) and is_as_sure and bits_for(tests, *sides) >= BITS_TO_ADOPT
        outside = (side[~np.any([side.meeting(each) for _, each in turns if each], 0)] for side in sides)
        return fault.manner == manner or precision_of([], *outside) < precision_of(tests, *sides) / 2

    def _absorbs(self, earlier: Fault, fault: Fault) -> bool:
        """Two faults are one if one's case shrinks to the other, or one condition explains each about as well."""
        if earlier.device != fault.device or not self._can_learn(fault.found):
            return False
        is_shared = not set(fault.operators).isdisjoint(earlier.operators)
        is_as_small = len(earlier.case.model.operations) <= len(fault.case.model.operations)
        if not (is_shared and is_as_small and earlier.is_in(fault.case)):
            is_worth_trying = is_shared or earlier.is_told_by(earlier.condition.tests)
            if not (is_worth_trying and earlier.condition.tests and (fault.condition.tests or fault.experiments)):
                return False
            places = earlier.members | fault.members | self._unexplained(fault.manner)
            if is_shared and fault.widens(earlier):
                common = fault.condition
            else:
                common = condition_for(self._evidence([earlier, fault], places))
                if not self._explains_both(common, earlier, fault, places):
                    return False
            if fault.condition.tests:  # what only its own condition took in goes round again
                taken = {at for at in fault.members if example_of(self.rows[at]) != example_of(fault.found)}
                self.left |= taken - self.failures.meeting(common.tests, fault.operators, taken)
                fault.members -= self.left
            earlier.condition, earlier.core, earlier.spared = (
                common,
                earlier.core + fault.core,
                earlier.spared + fault.spared,
            )
        earlier.operators = list(dict.fromkeys(earlier.operators + fault.operators))
        earlier.members |= fault.members
        return True

    def _explains_both(self, common: Condition, one: Fault, other: Fault, places: set[int]) -> bool:
        tests = common.tests
        if set(one.operators).isdisjoint(other.operators):  # each must have turned on that by itself
            own = [{test.feature for test in each.condition.tests} for each in (one, other) if each.condition.tests]
            tests = [test for test in tests if all(test.feature in features for features in own)]
            tests *= other.is_told_by(tests)
        if all(map(_is_trivial, tests)):
            return False
        if one.condition.confirmed and other.condition.confirmed and not common.confirmed:
            return False
        if len(self.failures.meeting(common.tests, one.operators, one.members)) < NEARLY_AS_PRECISE * len(one.members):
            return False
        return all(
            self.failures.precision(common.tests, each.operators, places) >= NEARLY_AS_PRECISE * self._precision(each)
            and each.spared_by(common.tests) >= NEARLY_AS_PRECISE * each.spared_by(each.condition.tests)
            for each in (one, other)
        )

    def _settle_overlaps(self) -> None:
        """A case that meets several conditions goes to the one under which cases fail most surely.

        A condition is of one operation, so it says least of a fault that needs several.
        """
        by_precision = sorted(
            (each for each in self.faults if each.condition.tests),
            key=lambda each: (len(each.case.model.operations) == 1, self._precision(each)),
        )
        for number, loose in enumerate(by_precision):
            for sure in reversed(by_precision[number + 1 :]):
                if (sure.manner, sure.device) == (loose.manner, loose.device):
                    own = {at for at in loose.members if self.rows[at] is not loose.found}
                    sure.members |= (moved := self.failures.meeting(sure.condition.tests, sure.operators, own))
                    loose.members -= moved

    def _by_size(self, fault: Fault) -> Iterator[tuple[Fault, list[Row]]]:
        """Errors of rounding size and gross ones are never one group, and each gets a minimal case of its own."""
        parts, condition = defaultdict(list), fault.condition
        for at in sorted(fault.members):
            parts[self.manners[at]].append(at)
        for manner, places in parts.items():
            part = fault if manner == fault.manner else self.fault_at(self.rows[places[0]], manner, varies=False)
            # It may have taken in cases from outside its condition, which then says too much.
            alone = {at for at in places if self.rows[at].operations == 1}
            true = [test for test in condition.tests if self.failures.meeting([test], fault.operators, alone) == alone]
            part.condition, part.device = (
                Condition(*([each for each in some if each in true] for some in condition)),
                fault.device,
            )
            yield part, [row for at in places for row in self.failures.checks[at]]

    def _strays(self, candidate: Case, start: Case, manner: Manner) -> bool:
        """Whether shrinking has come upon the condition of a fault that the case did not meet at first."""
        alike = (each for each in self.faults if each.manner.in_any_size == manner.in_any_size and each.condition.tests)
        return any(each.is_in(candidate) and not each.is_in(start) for each in alike)

    def _evidence(self, faults: Sequence[Fault], places: set[int]) -> Evidence:
        operators = list(dict.fromkeys(name for each in faults for name in each.operators))
        if all(len(each.case.model.operations) == 1 for each in faults):  # a graph may fail for any of its operations
            places = {at for at in places if self.rows[at].operations == 1}
        # The other boards pass what this one would fail.
        passing = [] if faults[0].device else [self.failures.passing(name, faults[0].manner) for name in operators]
        return Evidence(
            core=[features for each in faults for features in each.core],
            failing=Table.stacked(self.failures.failing(name, places) for name in operators),
            passing=Table.stacked(passing),
            spared=Table.of([features for each in faults for features in each.spared]),
            turns_on_data=any(each.experiments and each.experiments.turns_on_data for each in faults),
        )

    def _can_learn(self, row: Row) -> bool:
        with contextlib.suppress(OutOfTime):
            return self.failures.are_tabulated and has_a_condition(row) and time_left() > 0
        return False

    def _precision(self, fault: Fault) -> float:
        return self.failures.precision(fault.condition.tests, fault.operators, fault.members)

    def _unexplained(self, manner: Manner) -> set[int]:
        return {at for at in self.left if self.manners[at] == manner}

    def _give(self, fault: Fault, places: Iterable[int]) -> None:
        fault.members |= self.left.intersection(places)
        self.left -= fault.members


def _narrow(tests: Sequence[Test]) -> list[Test]:
    specific = (test for test in tests if not any(word in test.feature for word in BROAD) or _compares_ranks(test))
    return [test for test in specific if not _is_trivial(test)]


def _is_trivial(test: Test) -> bool:
    """Nearly any fault needs an axis with more than one element."""
    return "shape" in test.feature and test.relation == ">" and test.value <= 1


def _compares_ranks(test: Test) -> bool:
    return ".rank != " in test.feature and test.value is True


def _without_bounds(condition: Condition) -> list[Test]:
    """The bound beside a remainder stays: it says that there is a whole tile, and is no edge."""
    tiled = {test.feature.partition(" % ")[0] for test in condition.confirmed if " % " in test.feature}
    return [test for test in condition.confirmed if test.relation == "==" or test.feature in tiled]
