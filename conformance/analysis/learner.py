"""The one learner of conditions: which tests of features set a fault's cases apart from those that pass.

It serves the groups, what a group says of its cases, and the entries that `known` writes.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cases.features.terms import Features
from conformance.analysis.table import Table
from conformance.results.report import Test

MOST_TESTS, BOUNDS_TRIED, LEAST_GAIN = 5, 6, 0.05
# Of hundreds of tests, some hold of a few failures by luck. These are the bits of evidence that rule that out: for a
# test that only the run speaks for, and for one that an experiment confirms though the fault also turns on the data.
BITS_BY_THE_RUN, BITS_WITH_AN_EXPERIMENT = 8, 3
LEAST_LIFT = 1.3
"""Such a test must also make failing this many times as likely."""
# The cases that a true test rules out fail no more often than any others. They may be this share of the way to its own.
LEAK = 0.3
WEIGHT_OF_AN_EXPERIMENT = 0.5
CONTINUOUS = ("values", "scale")
"""An experiment may show that one of these matters, or its sign, but not where a bound on it lies."""
COUNTING = ("shape", *CONTINUOUS)
"""A fault that turns on the data shows more often in large cases, so a test of these must do better than another."""


class Evidence(NamedTuple):
    """What is known of one fault."""

    core: Sequence[Features]
    """Cases that surely have it. Each test holds of them all."""
    failing: Table
    """Cases of the run that fail alike, though perhaps for another fault."""
    passing: Table
    spared: Table = Table.of([])
    """Experiments: the cases that differ a little from the first of the core, and pass."""
    turns_on_data: bool = False


class Condition(NamedTuple):
    confirmed: Sequence[Test] = ()
    """An experiment that breaks just this test passes."""
    unconfirmed: Sequence[Test] = ()

    @property
    def tests(self) -> list[Test]:
        return [*self.confirmed, *self.unconfirmed]


def condition_for(evidence: Evidence) -> Condition:
    """Add the test that gains most, again and again, and then drop each that the evidence does not bear out."""
    tests = _grown(evidence)
    while doubtful := [test for test in reversed(tests) if not _is_borne_out(test, tests, evidence)]:
        tests.remove(doubtful[0])
    confirmed = [test for test in tests if _is_confirmed(test, tests, evidence)]
    return Condition(confirmed, [test for test in tests if test not in confirmed])


def precision_of(tests: Sequence[Test], failing: Table, passing: Table) -> float:
    """The share of the examples that meet the tests which fail."""
    failures = failing.weight(tests)
    return failures / (failures + passing.weight(tests)) if failures else 0.0


def bits_for(tests: Sequence[Test], failing: Table, passing: Table) -> float:
    """How unlikely it is that so many of the failures meet the tests by luck, as in a likelihood ratio."""
    cells = np.array([[side.weight(tests), side.weight() - side.weight(tests)] for side in (failing, passing)]).clip(0)
    by_luck = np.outer(cells.sum(1), cells.sum(0)) / max(cells.sum(), 1e-9)
    is_used = cells > 1e-9
    return float((cells[is_used] * np.log2(cells[is_used] / by_luck[is_used])).sum()) * bool(
        cells[0, 0] > by_luck[0, 0]
    )


def _grown(evidence: Evidence) -> list[Test]:
    core, failing, passing, spared, turns_on_data = evidence
    everything = Table.stacked([Table.of(core[:1]), failing, passing, spared])
    fails = np.arange(len(everything)) <= len(failing)
    is_experiment = np.arange(len(everything)) >= len(everything) - len(spared)
    weights = np.concatenate([[0.5], failing.weights, passing.weights, np.full(len(spared), WEIGHT_OF_AN_EXPERIMENT)])
    candidates = list(_true_of_all(core, everything))
    if not candidates:
        return []
    masks = np.array([everything.meeting([test]) for test in candidates])
    # The earlier features say more about a cause, and win a tie.
    merits = np.array([0.9 if _is_counting(test) else 1.0 for test in candidates])
    merits -= 1e-5 * np.arange(len(candidates))

    def best_beside(others: Sequence[int]) -> list[int]:
        left = weights * masks[list(others)].all(0)
        failures, passes = masks @ (left * fails), masks @ (left * ~fails)
        # Experiments speak of this fault alone. A test that explains one may drop failures: they may be another's.
        explains = ~masks @ (left * is_experiment) > 0
        if explains.any() and not turns_on_data:
            gains = explains * merits * failures * np.log2((1 + left[~fails].sum()) / (1 + passes))
        else:
            gains = merits * failures * np.log2(failures / (failures + passes) * left.sum() / left[fails].sum())
        return [int(gains.argmax())] if gains.max() >= LEAST_GAIN else []

    chosen: list[int] = []
    while len(chosen) < MOST_TESTS and (best := best_beside(chosen)):
        chosen += best
    # An early choice may have stood in for several tests. Beside the later ones, another may do clearly better.
    for early in chosen[:-1]:
        chosen.remove(early)
        merits[early] *= 1.05
        chosen += best_beside(chosen)
    return [candidates[at] for at in chosen]


def _true_of_all(core: Sequence[Features], everything: Table) -> Iterator[Test]:
    for name, first in core[0].items():
        if not all(name in each for each in core):
            continue
        values = {each[name] for each in core}
        if len(values) == 1 and not isinstance(first, float):
            yield Test(name, "==", first)
        if isinstance(first, str | bool):
            continue
        numbers, seen = sorted(map(float, values)), np.unique(everything.column(name))
        if numbers[0] < 0 < numbers[-1] and 0 not in numbers:
            yield Test(name, "!=", 0)
        # A bound is a value that was seen, since no case says more. The nearest ones are tried, and some far ones.
        for relation, others in (">", seen[seen < numbers[0]][::-1]), ("<", seen[seen > numbers[-1]]):
            far = others[:: max(1, math.ceil(len(others) / BOUNDS_TRIED))]
            zero = [0] if len(others) and (numbers[0] > 0 if relation == ">" else numbers[-1] < 0) else []
            for bound in dict.fromkeys([*zero, *others[:BOUNDS_TRIED], *far]):
                if "%" not in name or (relation, bound) == (">", 0):
                    yield Test(name, relation, float(bound) if bound % 1 or abs(bound) > 2**53 else int(bound))


def _is_counting(test: Test) -> bool:
    return any(word in test.feature for word in COUNTING)


def _is_confirmed(test: Test, tests: Sequence[Test], evidence: Evidence) -> bool:
    if test.relation in "<>" and test.value and any(word in test.feature for word in CONTINUOUS):
        return False
    others = evidence.spared.meeting(each for each in tests if each is not test)
    return bool((others & ~evidence.spared.meeting([test])).any())


def _is_borne_out(test: Test, tests: Sequence[Test], evidence: Evidence) -> bool:
    is_confirmed = _is_confirmed(test, tests, evidence)
    if is_confirmed and not (evidence.turns_on_data or _is_counting(test)):
        return True
    others = [each for each in tests if each is not test]
    failing, passing = (side[side.meeting(others)] for side in (evidence.failing, evidence.passing))
    ruled_out = [side[~side.meeting([test])] for side in (failing, passing)]
    outside = [side[~side.meeting(others)] for side in (evidence.failing, evidence.passing)]
    if others and outside[1].weight() >= 2:
        usual = precision_of([], *outside)
        if ruled_out[0].weight() >= 1 and precision_of([], *ruled_out) > usual + LEAK * (
            precision_of([test], failing, passing) - usual
        ):
            return False
    is_telling = is_confirmed and precision_of([test], failing, passing) >= LEAST_LIFT * precision_of(
        [], failing, passing
    )
    return bits_for([test], failing, passing) >= (BITS_WITH_AN_EXPERIMENT if is_telling else BITS_BY_THE_RUN)
