"""The narrowest condition that holds of every failing case, and of as few passing ones as can be."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

Row: TypeAlias = Mapping[str, Any]
"""One case's value of each term. None where the term does not apply to it."""

MOST_TESTS, MOST_SPLITS = 4, 2
# Fewer cases than this may agree by chance, and a condition that rests on them would not hold on another seed.
TELLING = 3


class Test(NamedTuple):
    """One comparison of a term with a value."""

    term: str
    relation: str
    value: Any

    def holds(self, row: Row) -> bool:
        found = row[self.term]
        if found is None:
            return False
        if self.relation in "<>":
            return _is_a_number(found) and (found < self.value if self.relation == "<" else found > self.value)
        return bool(found in self.value if self.relation == "in" else found == self.value)

    def __str__(self) -> str:
        if not isinstance(self.value, bool):
            return f"{self.term} {self.relation} {self.value!r}"
        if self.value:
            return self.term
        for relation, opposite in (" != ", " == "), (" == ", " != "), (" is ", " is not "), (" in ", " not in "):
            if relation in self.term:
                return self.term.replace(relation, opposite)
        return f"not {self.term}"


class Separation(NamedTuple):
    """Tests that all hold of some failing cases."""

    tests: list[Test]
    passing: list[Row]
    """The passing cases of which it holds too."""

    def __str__(self) -> str:
        return " and ".join(map(str, self.tests)) or "True"


def separate(failing: Sequence[Row], passing: Sequence[Row], splits: int = MOST_SPLITS) -> list[Separation]:
    """One separation, or several if the failing cases have more than one cause."""
    whole = _narrowed(failing, passing)
    if not splits or len(whole.passing) < 2 * TELLING:
        return [whole]
    halves = _best_split(failing, whole.passing)
    parts = [part for half in halves for part in separate(half, passing, splits - 1)]
    left = {id(row) for part in parts for row in part.passing}
    return parts if parts and len(left) <= len(whole.passing) / 4 else [whole]


def _narrowed(failing: Sequence[Row], passing: Sequence[Row]) -> Separation:
    """Again and again, add the test that rules out most passing cases."""
    tests: list[Test] = []
    left = list(passing)
    while left and len(tests) < MOST_TESTS:
        outcomes = ((test, list(filter(test.holds, left))) for test in _true_of_all(failing, left))
        best, fewer = min(outcomes, key=lambda outcome: len(outcome[1]), default=(None, left))
        if best is None or len(left) - len(fewer) < min(TELLING, len(left)):
            break
        tests.append(best)
        left = fewer
    return Separation(tests, left)


def _true_of_all(failing: Sequence[Row], passing: Sequence[Row]) -> Iterator[Test]:
    for term in failing[0]:
        values = {row[term] for row in failing}
        if None in values:
            continue
        if all(map(_is_a_number, values)):
            # The bound is the nearest value that was seen to pass, since no case says more.
            others = {row[term] for row in passing if _is_a_number(row[term])}
            below, above = [v for v in others if v < min(values)], [v for v in others if v > max(values)]
            if below and above and len(values) == 1:
                yield Test(term, "==", *values)
            yield from (Test(term, ">", max(below)) for _ in below[:1])
            yield from (Test(term, "<", min(above)) for _ in above[:1])
        elif len(values) == 1:
            yield Test(term, "==", *values)
        elif all(isinstance(value, str) for value in values):
            yield Test(term, "in", tuple(sorted(values)))


def _best_split(failing: Sequence[Row], passing: Sequence[Row]) -> list[list[Row]]:
    """The failing cases that have the trait which most surely fails, and the rest."""
    best: list[list[Row]] = []
    most = 0.0
    for test in _traits(failing, passing):
        some = list(filter(test.holds, failing))
        if TELLING <= len(some) <= len(failing) - TELLING:
            merit = len(some) ** 2 / (len(some) + sum(map(test.holds, passing)))
            if merit > most:
                best, most = [some, [row for row in failing if not test.holds(row)]], merit
    return best


def _traits(failing: Sequence[Row], passing: Sequence[Row]) -> Iterator[Test]:
    for term in failing[0]:
        values = dict.fromkeys(row[term] for row in failing if row[term] is not None)
        if passed := [row[term] for row in passing if _is_a_number(row[term])]:
            yield from (Test(term, ">", max(passed)), Test(term, "<", min(passed)))
        yield from (Test(term, "==", value) for value in values if len(values) <= 8)


def _is_a_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
