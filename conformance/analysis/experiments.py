"""Asking a target about one failure: how small its case can be, and which of that case's features matter."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from cases.case import Case
from cases.features.terms import Features
from cases.shrinking import Effort, answered_neighbours, shrink
from conformance.analysis.library import subject_of
from conformance.judge.tolerances import no_tighter_than
from conformance.judge.verdicts import Verdict
from conformance.results.row import Row, Showing
from conformance.run.asking import Asker, Checked
from conformance.run.checking import Checker
from conformance.run.rows import Origin

MOST_NEIGHBOURS, SECONDS_FOR_NEIGHBOURS = 100, 10


@dataclass
class Experiments:
    """It keeps the smallest case so far, and what fails and passes around that, whenever it is stopped."""

    checker: Checker
    asker: Asker
    origin: Origin
    found: Checked
    minimal: Checked
    failing: list[Features] = field(default_factory=list)
    passing: list[Features] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    """As in Group."""

    def shrink(self, strays: Callable[[Case], bool]) -> None:
        """Find the smallest case that fails in the same way, and that does not stray to another fault."""
        passed: list[Case] = []

        def still_fails(candidate: Case) -> bool:
            if strays(candidate):
                return False
            checked = self.ask(candidate)
            if self._has_passed(checked):
                passed.append(candidate)
            if not (self._fails_alike(checked) and self._fails_alike(self.ask(candidate))):
                return False
            self.minimal = checked
            passed.clear()
            return True

        shrink(self.minimal.case, still_fails, self._wants_values, Effort())
        self.passing += (subject_of(case) for case in passed if case.operator == self.minimal.case.operator)

    def vary(self) -> None:
        """Change one thing of the minimal case at a time."""
        deadline = time.monotonic() + SECONDS_FOR_NEIGHBOURS
        for number, neighbour in enumerate(answered_neighbours(self.minimal.case, self._wants_values)):
            if number == MOST_NEIGHBOURS or time.monotonic() > deadline:
                return
            checked = self.ask(neighbour)
            if self._has_passed(checked):
                self.passing.append(subject_of(neighbour))
            elif self._fails_alike(checked) and self._fails_alike(self.ask(neighbour)):
                self.failing.append(subject_of(neighbour))

    @property
    def turns_on_data(self) -> bool:
        """Whether the same model passes on other numbers."""

        def without_data(features: Features) -> Features:
            return {name: value for name, value in features.items() if "values" not in name}

        return without_data(subject_of(self.minimal.case)) in map(without_data, self.passing)

    @property
    def _wants_values(self) -> bool:
        return self.asker.target.claims.values is not False

    def ask(self, case: Case) -> Checked:
        (held,) = self.checker.held(self.asker.name, [case.replace(id=self.found.case.id)], stores=False)
        return self.asker.check(held if self.found.case.id else no_tighter_than(self.found.case, held), self.origin)

    def _has_passed(self, checked: Checked) -> bool:
        """A pass on shapes alone says nothing of wrong values."""
        needs_values = self.found.row.verdict is Verdict.VALUE_MISMATCH
        return checked.row.verdict is Verdict.PASS and (checked.row.compared == "values" or not needs_values)

    def _fails_alike(self, checked: Checked) -> bool:
        return fails_alike(checked.row, self.minimal.row)


def fails_alike(row: Row, earlier: Row) -> bool:
    """A graph may shrink to one of its operations, of which the target then says something else."""
    if not (row.symptom and earlier.symptom) or row.known or row.symptom.showing is not Showing.ALONE:
        return False
    is_same = row.symptom == earlier.symptom or (
        row.operator != earlier.operator and not row.symptom.is_gross and not earlier.symptom.is_gross
    )
    return row.verdict is earlier.verdict and is_same
