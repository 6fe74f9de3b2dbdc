"""One target's distinct failures, with the features of their operations and of those that pass."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from cases.case import Kind, Mark
from cases.features.terms import Features, features_of
from cases.features.views import views_of
from conformance.analysis.library import Library, distinct, example_of
from conformance.analysis.table import Table
from conformance.judge.messages import names_a_place
from conformance.judge.verdicts import Verdict
from conformance.results.report import Test
from conformance.results.row import Row, Showing, Symptom
from conformance.runtimes.deadline import time_left


class Manner(NamedTuple):
    """How a fault shows. Only failures of one manner are one group."""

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
    def compared(self) -> str:
        """What a pass must have compared to say that this did not happen."""
        return "values" if self.verdict is Verdict.VALUE_MISMATCH else "shapes"

    @property
    def in_any_size(self) -> "Manner":
        """One fault may make gross errors and small ones."""
        return self._replace(symptom=replace(self.symptom, is_gross=None))


def has_a_condition(row: Row) -> bool:
    """An invalid model's constraint says all that there is to say."""
    return row.kind is not Kind.INVALID and row.symptom is not None and row.symptom.showing is Showing.ALONE


class Failures:
    """Each is named by its place in `rows`. Until they are tabulated, no test holds of any."""

    def __init__(self, rows: Iterable[Row], library: Library) -> None:
        self.library, self.checks = library, distinct(rows)
        self.rows = [checks[0] for checks in self.checks]
        self.manners = list(map(Manner.of, self.rows))
        self._operations: dict[str, tuple[Table, NDArray[np.int_]]] = {}
        """Those of each operator, and the place of each one's case."""

    @property
    def are_tabulated(self) -> bool:
        return bool(self._operations)

    def tabulate(self) -> None:
        """Raises OutOfTime."""
        places = {row.key: at for at, row in enumerate(self.rows) if has_a_condition(row)}
        parts: dict[str, list[tuple[Table, list[int]]]] = defaultdict(list)
        by_batch = defaultdict(list)
        for at in places.values():
            by_batch[self.rows[at].batch].append(self.rows[at])
        for batch in sorted(by_batch):
            found: dict[str, list[tuple[Features, str, int]]] = defaultdict(list)
            for row, case, _ in self.library.cases_of(by_batch[batch]):
                time_left()
                for view in views_of(case):
                    found[view["operator"]].append((features_of(view), example_of(row), places[row.key]))
            for operator, some in found.items():
                features, examples, owners = zip(*some, strict=True)
                parts[operator].append((Table.of(features, examples), list(owners)))
        self._operations = {
            operator: (Table.stacked(table for table, _ in some), np.concatenate([owners for _, owners in some]))
            for operator, some in parts.items()
        }

    def meeting(self, tests: Sequence[Test], operators: Iterable[str], places: Iterable[int]) -> set[int]:
        """Those of these failures that have an operation of these operators of which the tests hold."""
        tables = (self._operations[name] for name in operators if name in self._operations)
        return {int(at) for table, owners in tables for at in owners[table.meeting(tests)]}.intersection(places)

    def failing(self, operator: str, places: Iterable[int]) -> Table:
        """The operations that these failures are filed under, as far as those are this operator's."""
        table, owners = self._operations.get(operator) or (Table.of([]), np.empty(0, int))
        return table[np.isin(owners, [at for at in places if self.rows[at].operator == operator])]

    def passing(self, operator: str, manner: Manner) -> Table:
        """The operations that could have failed in this manner, and did not."""
        return self.library.passing(self.rows[0].target, operator, manner.compared)

    def precision(self, tests: Sequence[Test], operators: Collection[str], places: Collection[int]) -> float:
        """Of the examples that meet the tests, and either pass or are among these failures, the share that fail."""
        if not (places and self.are_tabulated and has_a_condition(self.rows[first := min(places)])):
            return 0
        failing = sum(self.failing(name, places).weight(tests) for name in operators)
        passing = sum(self.passing(name, self.manners[first]).weight(tests) for name in operators)
        return failing / (failing + passing) if failing else 0
