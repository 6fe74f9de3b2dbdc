"""The order in which a slow board is asked: every operator and type early, and then whichever case adds most.

A case adds the values of features, and the pairs of traits, that no earlier case of its operator had.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from cases.authoring.covering import best_first
from cases.batches import Batch
from cases.case import Case, Kind, Mark
from cases.features.terms import Features, features_of
from cases.features.traits import traits_of
from cases.features.views import views_of
from cases.ids import GeneratedId
from conformance.run.checking import Prepared
from conformance.run.rows import Origin, type_of
from reference.hal import Hal

# Each of these is paired with every other feature, since it chooses among a driver's code paths.
PIVOTS = ("input.is_quantized", "kind", "input.rank")
BY_SIGN = ("zero_point", "scale", "values")
INVALID_WEIGHT = 0.25
WEIGHT_OF_A_GENERATOR = 100
"""Each was written for a purpose that features may not show, so its first case counts as this many of them."""


class Question(NamedTuple):
    """One case for one target."""

    target: str
    origin: Origin
    case: Case


class Novelty:
    """What the cases so far have had, for each target."""

    def __init__(self) -> None:
        self._covered: dict[str, set[int]] = defaultdict(set)

    def telling(self, prepared: Prepared) -> list[tuple[float, Question]]:
        """The cases of a batch that add something, each with how much, in falling order."""
        return [each for target in prepared.cases for each in self._telling(target, prepared)]

    def _telling(self, target: str, prepared: Prepared) -> Iterator[tuple[float, Question]]:
        covered, cases = self._covered[target], _under_one_hal(prepared.cases[target])
        marks = {case: frozenset(map(hash, _marks_of(case))) for case in cases}

        def gain(case: Case) -> float:
            return len(marks[case] - covered) * (INVALID_WEIGHT if case.kind is Kind.INVALID else 1)

        for case, gained in best_first(cases, gain):
            covered.update(marks[case])
            yield gained, Question(target, prepared.origin, case)


def most_telling_first(
    batches: Sequence[Batch], prepare: Callable[[Batch], Prepared], only_reachable: bool
) -> Iterator[list[Question]]:
    """All the batches' questions, some at a time. A batch is made only when its turn comes."""
    novelty, given = Novelty(), set[Hashable]()

    def new(questions: Sequence[Question]) -> list[Question]:
        keys = {(each.target, each.origin.name, each.case.name, each.case.hal): each for each in questions}
        fresh = [each for key, each in keys.items() if key not in given]
        given.update(keys)
        return fresh

    rounds = [list(some) for _, some in itertools.groupby(sorted(batches, key=_round_of), _round_of)]
    for number, some in enumerate(rounds):
        telling: list[tuple[float, Question]] = []
        for batch in some:
            prepared = prepare(batch)
            found = novelty.telling(prepared)
            # The suite has most cases where drivers most often break.
            telling += ((gain * prepared.batch.selected, question) for gain, question in found)
            yield new([] if number else _first_of_each_type([question for _, question in found]))
        yield new([question for _, question in sorted(telling, key=lambda each: -each[0])])
    for is_wanted in (_is_new_and_valid, _can_reach_a_driver, *[lambda *_: True] * (not only_reachable)):
        for batch in itertools.chain.from_iterable(rounds):
            prepared = prepare(batch)
            for target, cases in prepared.cases.items():
                distinct = set(_under_one_hal(cases))
                yield new([Question(target, prepared.origin, case) for case in cases if is_wanted(case, distinct)])


def _round_of(batch: Batch) -> tuple[bool, int]:
    return (batch.part != "round", batch.number) if isinstance(batch, GeneratedId) else (False, 0)


def _first_of_each_type(questions: Sequence[Question]) -> list[Question]:
    """The plainest case that can compare values, since a driver is most likely to take that."""
    first: dict[Hashable, Question] = {}
    for each in sorted(
        questions, key=lambda each: (len(each.case.model.operations) > 1, each.case.kind is not Kind.STATIC)
    ):
        case = each.case
        if case.kind is not Kind.INVALID and case.inputs is not None and case.expected and not case.expected.optional:
            first.setdefault((each.target, case.operator, type_of(case.model)), each)
    return list(first.values())


def _is_new_and_valid(case: Case, distinct: set[Case]) -> bool:
    return case in distinct and case.kind is not Kind.INVALID


def _can_reach_a_driver(case: Case, _: object = None) -> bool:
    return Mark.UNREACHABLE not in case.marks


def _under_one_hal(cases: Sequence[Case]) -> list[Case]:
    """Each distinct case that can reach a driver, under HAL 1.3, which most drivers have, or the nearest to it."""
    nearest_first = sorted(cases, key=lambda case: abs(list(Hal).index(case.hal) - list(Hal).index(Hal.V1_3)))
    distinct = {case.name.removesuffix(f"@{case.hal}"): case for case in reversed(nearest_first)}
    return sorted(filter(_can_reach_a_driver, distinct.values()), key=lambda case: case.name)


def _marks_of(case: Case) -> Iterator[Hashable]:
    views = views_of(case, solves=False)
    operators = [view["operator"] for view in views]
    yield from itertools.pairwise(operators)
    if case.id and case.kind is not Kind.INVALID:
        generator = case.id.example.name.partition("-")[0]
        yield from ((case.operator, generator, copy) for copy in range(WEIGHT_OF_A_GENERATOR))
    for view in [view for view in views if view["operator"] == case.operator][-1:]:
        classes = _classes(features_of(view))
        if case.kind is Kind.INVALID:
            assert case.expected is not None
            yield from (
                (case.operator, "invalid", each)
                for each in [classes.get("constraint"), case.expected.parameter, *classes.items()]
            )
            return
        pivots = [(name, classes.get(name)) for name in PIVOTS]
        yield from ((case.operator, pivot, each) for pivot in pivots for each in classes.items())
        if case.kind is Kind.STATIC and len(views) == 1 and not view.get("runtime_parameters", True):
            pairs = itertools.combinations([*traits_of(view), pivots[0]], 2)
            yield from ((case.operator, *pair) for pair in pairs)


def _classes(features: Features) -> dict[str, Hashable]:
    """Numbers of one order of magnitude count as one value."""

    def class_of(name: str, value: bool | float | str) -> Hashable:
        if isinstance(value, str | bool) or "%" in name:
            return value if isinstance(value, str | bool) else min(value, 2)
        if any(word in name for word in BY_SIGN):
            return (value > 0) - (value < 0)
        return round(value) if abs(value) <= 3 else math.copysign(3 + math.log2(min(abs(value), 2**31)) // 2, value)

    return {name: class_of(name, value) for name, value in features.items()}
