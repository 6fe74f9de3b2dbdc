"""The narrowest condition that holds of every failing case, and of as few passing ones as can be."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

MOST_TESTS, MOST_SPLITS = 4, 2
# Among a hundred terms some agree with the failures by luck, and a condition on those would not hold on another seed.
LUCK = 0.001
# A rare fault's few cases can rule out no luck, but its condition must not cover more passing cases than this.
FEW_PASSING = 10


class Row(NamedTuple):
    """One case's value of each term, which is None where the term does not apply to it."""

    example: Hashable
    """Equal for the variations of one example, which are one piece of evidence."""
    values: Mapping[str, Any]


class Test(NamedTuple):
    """One comparison of a term with a value."""

    term: str
    relation: str
    value: Any

    def holds(self, row: Row) -> bool:
        found = row.values[self.term]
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
            if relation in self.term and not self.term.startswith("("):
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
    if not splits or len(whole.passing) <= FEW_PASSING:
        return [whole]
    halves = _best_split(failing, whole.passing)
    parts = [part for half in halves for part in separate(half, passing, splits - 1)]
    left = {id(row) for part in parts for row in part.passing}
    share = len(left) / len(whole.passing)
    is_better = parts and share <= 1 / 4 and not any(_may_be_luck(half, share) for half in halves)
    return parts if is_better else [whole]


def _narrowed(failing: Sequence[Row], passing: Sequence[Row]) -> Separation:
    """Again and again, add the test that rules out most passing cases."""
    tests: list[Test] = []
    left = list(passing)
    while left and len(tests) < MOST_TESTS:
        outcomes = ((test, list(filter(test.holds, left))) for test in _true_of_all(failing, left))
        best, fewer = min(outcomes, key=lambda outcome: len(outcome[1]), default=(None, left))
        if best is None or len(fewer) == len(left):
            break
        if _may_be_luck(failing, len(fewer) / len(left)) and len(left) <= max(FEW_PASSING, 2 * len(failing)) and tests:
            break
        tests.append(best)
        left = fewer
    return Separation(tests, left)


def _may_be_luck(failing: Sequence[Row], share: float) -> bool:
    """Whether a test that holds of this share of the passing cases could hold of all the failing ones by chance."""
    return max(share, 0.1) ** len({row.example for row in failing}) > LUCK


def _true_of_all(failing: Sequence[Row], passing: Sequence[Row]) -> Iterator[Test]:
    for term in failing[0].values:
        values = {row.values[term] for row in failing}
        if None in values:
            continue
        if all(map(_is_a_number, values)):
            # The bound is the nearest value that was seen to pass, since no case says more.
            others = {row.values[term] for row in passing if _is_a_number(row.values[term])}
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
        if 0 < len(some) < len(failing):
            merit = len(some) ** 2 / (len(some) + sum(map(test.holds, passing)))
            if merit > most:
                best, most = [some, [row for row in failing if not test.holds(row)]], merit
    return best


def _traits(failing: Sequence[Row], passing: Sequence[Row]) -> Iterator[Test]:
    for term in failing[0].values:
        values = dict.fromkeys(row.values[term] for row in failing if row.values[term] is not None)
        if passed := [row.values[term] for row in passing if _is_a_number(row.values[term])]:
            yield from (Test(term, ">", max(passed)), Test(term, "<", min(passed)))
        yield from (Test(term, "==", value) for value in values if len(values) <= 8)


def _is_a_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
