"""A run's cases again, with their features. The record names each, and its batch makes it."""

import heapq
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, partial
from typing import TypeAlias

from cases.case import Case
from cases.features.terms import Features, features_of
from cases.features.views import views_of
from conformance.analysis.table import Table
from conformance.results.report import Example
from conformance.results.row import Row
from conformance.run.rows import Origin
from reference.hal import Hal

MOST_PASSING = 4000
"""Of one operator. More would tell the learner little."""

Finder: TypeAlias = Callable[[str, str], tuple[Origin, dict[tuple[str, Hal], Case]]]
"""From a batch's name and a target to the cases that it was asked, by name and HAL version."""
Passes: TypeAlias = Callable[[str, str], list[Row]]
"""From a target and an operator to one check of each case that passes under every HAL version, or of a sample."""


class Library:
    def __init__(self, finder: Finder, rows: Callable[[], Iterable[Row]]) -> None:
        self._find = lru_cache(maxsize=8)(finder)
        self.passing = cache(self._passing_table)
        self.passes_of = passes_in(rows)

    def case_of(self, row: Row | Example, target: str) -> tuple[Case, Origin]:
        origin, cases = self._find(row.batch, target)
        return cases[row.case, row.hal], origin

    def cases_of(self, rows: Iterable[Row]) -> Iterator[tuple[Row, Case, Origin]]:
        """Batch by batch."""
        for row in sorted(rows, key=lambda row: (row.target, row.batch, row.case, row.hal)):
            yield row, *self.case_of(row, row.target)

    def _passing_table(self, target: str, operator: str, compared: str | None) -> Table:
        """The operations that pass. `compared` is None for invalid cases, and "shapes" for any valid ones."""
        rows = (row for row in self.passes_of(target, operator) if has_compared(row, compared))
        found = [(row, features) for row, case, _ in self.cases_of(rows) if (features := subject_of(case))]
        return Table.of([features for _, features in found], [example_of(row) for row, _ in found])


def has_compared(row: Row, compared: str | None) -> bool:
    return compared in (row.compared, row.compared and "shapes")


def subject_of(case: Case) -> Features:
    """The features of the operation that a case is filed under."""
    views = [view for view in views_of(case) if view["operator"] == case.operator]
    return features_of(views[-1]) if views else {}


def example_of(row: Row) -> str:
    return row.case.rpartition("/")[0] if row.case.startswith(f"{row.batch}/") else f"{row.batch} {row.case}"


def distinct(rows: Iterable[Row]) -> list[list[Row]]:
    """The checks of each distinct case that fails in one way, the smallest case first."""
    alike = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.order, row.batch)):
        alike[row.batch, row.distinct_case, row.verdict, row.symptom, row.device].append(row)
    return list(alike.values())


def passes_in(rows: Callable[[], Iterable[Row]]) -> Passes:
    """The record is read only once they are needed."""
    samples = cache(partial(_sample_of_passes, rows))
    return lambda target, operator: samples().get((target, operator), [])


def _sample_of_passes(rows: Callable[[], Iterable[Row]]) -> dict[tuple[str, str], list[Row]]:
    """A case says nothing of a fault unless it was asked under a HAL version that has the fault."""
    failing, hals = set(), defaultdict[tuple[str, str], set[Hal]](set)
    for row in (row for row in rows() if row.symptom):
        failing.add((row.target, row.batch, row.distinct_case))
        hals[row.target, row.operator] |= set() if row.known else {row.hal}
    samples: dict[tuple[str, str], dict[tuple[int, str], Row]] = defaultdict(dict)
    for row in rows():
        name, is_telling = row.distinct_case, row.hal in (hals[row.target, row.operator] or {row.hal})
        if row.verdict == "pass" and is_telling and not row.screened and (row.target, row.batch, name) not in failing:
            sample = samples[row.target, row.operator]
            brief = Row(
                row.case, row.target, row.hal, row.operator, row.kind, row.verdict, row.compared, None, row.batch
            )
            sample.setdefault((zlib.crc32(name.encode()), name), brief)
            if len(sample) > MOST_PASSING * 3 // 2:
                samples[row.target, row.operator] = _first_of(sample)
    return {sort: list(_first_of(sample).values()) for sort, sample in samples.items()}


def _first_of(sample: dict[tuple[int, str], Row]) -> dict[tuple[int, str], Row]:
    return {key: sample[key] for key in heapq.nsmallest(MOST_PASSING, sample)}
