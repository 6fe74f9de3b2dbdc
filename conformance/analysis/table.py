"""The features of many operations, as columns."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cases.features.terms import Features
from conformance.results.report import Test

Mask: TypeAlias = NDArray[np.bool_]
Numbers: TypeAlias = NDArray[np.float64]
RELATIONS = {"==": np.equal, "!=": np.not_equal, "<": np.less, ">": np.greater}
_codes: dict[str, float] = {}


def number_for(value: Any) -> float:
    return _codes.setdefault(value, float(len(_codes))) if isinstance(value, str) else float(value)


@dataclass(frozen=True)
class Table:
    """A row for each operation. A feature that does not apply to it is NaN, and no test holds of that."""

    columns: dict[str, Numbers]
    weights: Numbers
    """The variations of one example are one piece of evidence, and share a weight of 1."""

    @classmethod
    def of(cls, rows: Sequence[Features], examples: Sequence[Hashable] | None = None) -> "Table":
        names = dict.fromkeys(name for row in rows for name in row)
        columns = {name: np.array([number_for(row.get(name, math.nan)) for row in rows]) for name in names}
        counts = Counter(examples or ())
        return cls(columns, np.array([1 / counts[each] for each in examples]) if examples else np.ones(len(rows)))

    @classmethod
    def stacked(cls, tables: Iterable["Table"]) -> "Table":
        parts = [cls.of([]), *tables]
        names = dict.fromkeys(name for table in parts for name in table.columns)
        columns = {name: np.concatenate([table.column(name) for table in parts]) for name in names}
        return cls(columns, np.concatenate([table.weights for table in parts]))

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: Mask) -> "Table":
        return Table({name: column[rows] for name, column in self.columns.items()}, self.weights[rows])

    def column(self, name: str) -> Numbers:
        return self.columns[name] if name in self.columns else np.full(len(self), math.nan)

    def meeting(self, tests: Iterable[Test]) -> Mask:
        """The rows of which all the tests hold."""
        rows = np.ones(len(self), bool)
        for test in tests:
            column = self.column(test.feature)
            rows &= RELATIONS[test.relation](column, number_for(test.value)) & ~np.isnan(column)
        return rows

    def weight(self, tests: Iterable[Test] = ()) -> float:
        """How many examples the tests hold of."""
        return float(self.weights[self.meeting(tests)].sum())


def hold(tests: Iterable[Test], features: Features) -> bool:
    return all(
        test.feature in features
        and RELATIONS[test.relation](number_for(features[test.feature]), number_for(test.value))
        for test in tests
    )
