"""Reducing a failing case to a minimal one that fails in the same way."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cases.case import Case, Status
from cases.expansion import answered
from cases.mutations import resized
from cases.variations import hidden
from reference.api import solve_all
from reference.hal import (
    InvalidModel,
    Lifetime,
    LimitExceeded,
    Model,
    Operand,
    Operation,
    Parameter,
    Shape,
    feed,
    plan_of,
)
from reference.hal.structure import COMPUTED
from reference.solution import Problem, Solution

Change = dict[int, Operand]

CANDIDATES_AT_ONCE = 8
# Other tensors hold indices, boxes or scores, whose values must stay meaningful.
FREE_DATA = ("input", "inputs", "a", "b", "filter", "bias")


@dataclass(frozen=True)
class Budget:
    attempts: int = 300
    seconds: float = 20


def size_of(case: Case) -> tuple[int, int, int]:
    """Which of two cases is the better start. A case without data would suggest that the fault needs that."""
    arrays = [array for array in (*(o.data for o in case.model.operands), *(case.inputs or ())) if array is not None]
    lacks_data = case.inputs is None or not all(array.size for array in arrays)
    return len(case.model.operations), int(lacks_data), sum(array.size for array in arrays)


def shrink(case: Case, still_fails: Callable[[Case], bool], wants_values: bool, budget: Budget) -> Case:
    """Greedy: take the first smaller case that still fails, and start again from it."""
    deadline, attempts = time.monotonic() + budget.seconds, itertools.count()
    while True:
        for candidate in _with_answers(case, _candidates(case), wants_values, deadline):
            if next(attempts) >= budget.attempts or time.monotonic() > deadline:
                return case
            if still_fails(candidate):
                case = candidate
                break
        else:
            return case


def _with_answers(original: Case, candidates: Iterator[Case], wants_values: bool, deadline: float) -> Iterator[Case]:
    """The candidates that are as valid, or as invalid, as the original."""
    was = original.expected
    assert was is not None
    while time.monotonic() < deadline and (some := list(itertools.islice(candidates, CANDIDATES_AT_ONCE))):
        for case in answered(_redeclared(some) if was.status is Status.OK else some, wants_values, store=None):
            if isinstance(case, Case) and (now := case.expected):
                is_alike = now.status is was.status and was.constraint in (None, now.constraint)
                if is_alike and now.optional <= was.optional:
                    yield case


def _redeclared(cases: Sequence[Case]) -> list[Case]:
    """Declared shapes brought up to date, with the same extents left unknown."""

    def computed(case: Case) -> dict[int, Operand]:
        return {at: o for at, o in enumerate(case.model.operands) if o.lifetime in COMPUTED and o.type.is_tensor}

    problems = [Problem(c.model.declaring(dict.fromkeys(computed(c))), c.inputs, wants_values=False) for c in cases]
    return [
        case.replace(
            model=case.model.declaring({at: _like(o.shape, found.inferable[at]) for at, o in computed(case).items()})
        )
        for case, found in zip(cases, solve_all(problems), strict=True)
        if isinstance(found, Solution)
    ]


def _like(declared: Shape, actual: Shape) -> Shape:
    if declared is None or actual is None:
        return None
    unknown = [axis for axis, extent in enumerate(actual) if not extent or declared[axis : axis + 1] == (None,)]
    return hidden(actual, unknown)


def _candidates(case: Case) -> Iterator[Case]:
    try:
        steps, operands = plan_of(case.model).steps, feed(case.model, case.inputs)
    except (InvalidModel, LimitExceeded):
        return
    case = case.replace(expected=None)
    yield from _fewer_operations(case)
    uses = {at: p for step in steps for p, at in zip(step.inputs, step.operation.inputs, strict=True)}
    given = {at: p for at, p in uses.items() if operands[at].lifetime in (Lifetime.CONSTANT, Lifetime.SUBGRAPH_INPUT)}
    tensors = {at: operands[at] for at, parameter in given.items() if not parameter.is_setting}
    settings = {at: operands[at] for at, parameter in given.items() if parameter.is_setting}
    for change in itertools.chain(
        _smaller_tensors(tensors), _smaller_settings(settings), _plainer_data(tensors, given)
    ):
        yield _changed(case, change)


def _fewer_operations(case: Case) -> Iterator[Case]:
    count = len(case.model.operations)
    if count == 1 or case.inputs is None:
        return
    (solution,) = solve_all([Problem(case.model, case.inputs, case.hal)])
    if isinstance(solution, Solution):
        for length in dict.fromkeys((1, 2, count // 2, count - 1)):
            starts = range(count - length + 1) if length < count else ()
            yield from (excerpt(case, solution, start, start + length) for start in starts)


def excerpt(case: Case, solution: Solution, start: int, stop: int) -> Case:
    """Some consecutive operations as a model of their own, fed what the earlier ones computed."""
    model, operations = case.model, case.model.operations[start:stop]
    read = [index for operation in operations for index in operation.inputs]
    written = [index for operation in operations for index in operation.outputs]
    number = {index: number for number, index in enumerate(dict.fromkeys(read + written))}
    lifetimes = (*COMPUTED, Lifetime.SUBGRAPH_INPUT)
    fed = [index for index in number if index not in written and model.operands[index].lifetime in lifetimes]
    results = [index for index in written if index not in read or index in model.outputs]

    def operand(index: int) -> Operand:
        declared, actual = model.operands[index], solution.operands[index]
        if index in fed:
            shape = declared.shape if index in model.inputs else _like((), actual.shape)
            return declared.replace(lifetime=Lifetime.SUBGRAPH_INPUT, shape=shape)
        return declared.replace(lifetime=Lifetime.SUBGRAPH_OUTPUT) if index in results else declared

    def renumbered(indices: Sequence[int]) -> tuple[int, ...]:
        return tuple(number[index] for index in indices)

    part = Model(
        tuple(map(operand, number)),
        tuple(Operation(each.type, renumbered(each.inputs), renumbered(each.outputs)) for each in operations),
        renumbered(fed),
        renumbered(results),
        model.relaxed,
        model.referenced if any(each.type in ("IF", "WHILE") for each in operations) else (),
    )
    return Case(case.name, case.hal, part, tuple(solution.operands[index].data for index in fed))


def _smaller_tensors(tensors: dict[int, Operand]) -> Iterator[Change]:
    """Axes of one extent are cut together first, since they often stand for the same thing."""
    axes = [
        (at, axis, extent)
        for at, o in tensors.items()
        for axis, extent in enumerate(o.shape or ())
        if extent and extent > 1
    ]
    groups = [
        [each for each in axes if each[2] == extent] for extent in sorted({each[2] for each in axes}, reverse=True)
    ]
    pairs = (list(pair) for group in groups if 2 < len(group) < 7 for pair in itertools.combinations(group, 2))
    singles = ([each] for alike in groups if len(alike) > 1 for each in alike)
    for group in itertools.chain(groups, singles, pairs):
        extent = group[0][2]
        for smaller in dict.fromkeys((1, extent // 2, extent - 1)):
            change: Change = {}
            for at, axis, _ in group:
                operand = change.get(at, tensors[at])
                shape = tuple(smaller if each == axis else old for each, old in enumerate(operand.shape or ()))
                change[at] = operand.replace(shape=shape) if operand.data is None else resized(operand, shape)  # type: ignore[arg-type]
            yield change


def _smaller_settings(settings: dict[int, Operand]) -> Iterator[Change]:
    for at, operand in settings.items():
        if operand.data is not None and not operand.type.is_float:
            for cell, value in enumerate(map(int, operand.data.flat)):
                for smaller in sorted({0, 1, value - 1}):
                    if 0 <= smaller < abs(value):
                        data = operand.data.copy()
                        data.flat[cell] = smaller
                        yield {at: operand.holding(data)}


def _plainer_data(tensors: dict[int, Operand], parameters: dict[int, Parameter]) -> Iterator[Change]:
    for at, operand in tensors.items():
        if operand.data is not None and operand.type.is_float and parameters[at].name in FREE_DATA:
            counting = (np.arange(operand.data.size) % 9 + 1).reshape(operand.data.shape).astype(operand.data.dtype)
            if not np.array_equal(counting, operand.data):
                yield {at: operand.holding(counting)}


def _changed(case: Case, change: Change) -> Case:
    model = case.model
    declared = {
        at: operand.replace(data=None, shape=_like(model.operands[at].shape, operand.shape))
        if at in model.inputs
        else operand
        for at, operand in change.items()
    }
    fed = zip(model.inputs, case.inputs or (), strict=False)
    inputs = None if case.inputs is None else tuple(change[at].data if at in change else array for at, array in fed)
    return case.replace(model=model.with_operands(declared), inputs=inputs)
