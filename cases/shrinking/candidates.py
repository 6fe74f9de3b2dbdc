"""The smaller cases that shrinking tries, the boldest first. Many are invalid, which the reference finds out."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from cases.case import Case
from cases.derive.excerpts import excerpt
from cases.derive.mutations import resized
from reference.api import solve_all
from reference.hal import (
    Content,
    InvalidModel,
    Lifetime,
    LimitExceeded,
    Operand,
    Parameter,
    Shape,
    feed,
    hidden,
    plan_of,
)
from reference.solution import Problem, Solution

Change = dict[int, Operand]


def declared_like(declared: Shape, actual: Shape) -> Shape:
    """A new shape, with the same extents left unknown as in an old declaration."""
    if declared is None or actual is None:
        return None
    unknown = [axis for axis, extent in enumerate(actual) if not extent or declared[axis : axis + 1] == (None,)]
    return hidden(actual, unknown)


def smaller_cases(case: Case) -> Iterator[Case]:
    """Cases with fewer operations, shorter axes, smaller attributes or plainer data, and without an answer."""
    try:
        steps, operands = plan_of(case.model).steps, feed(case.model, case.inputs)
    except (InvalidModel, LimitExceeded):
        return
    case = case.replace(expected=None)
    yield from _fewer_operations(case)
    uses = {at: p for step in steps for p, at in step.named_inputs()}
    given = {at: p for at, p in uses.items() if operands[at].lifetime in (Lifetime.CONSTANT, Lifetime.SUBGRAPH_INPUT)}
    tensors = {at: operands[at] for at, parameter in given.items() if not parameter.is_attribute}
    attributes = {at: operands[at] for at, parameter in given.items() if parameter.is_attribute}
    for change in itertools.chain(
        _smaller_tensors(tensors), _smaller_attributes(attributes), _plainer_data(tensors, given)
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


class Axis(NamedTuple):
    """One axis of one operand."""

    operand: int
    number: int
    extent: int


def _smaller_tensors(tensors: dict[int, Operand]) -> Iterator[Change]:
    for axes in _axes_to_cut(tensors):
        extent = axes[0].extent
        for smaller in dict.fromkeys((1, extent // 2, extent - 1)):
            change: Change = {}
            for axis in axes:
                operand = change.get(axis.operand, tensors[axis.operand])
                change[axis.operand] = _cut(operand, axis.number, smaller)
            yield change


def _axes_to_cut(tensors: dict[int, Operand]) -> Iterator[Sequence[Axis]]:
    """All axes of one extent come first, since they often stand for the same thing. Then each alone, then pairs."""
    by_extent: dict[int, list[Axis]] = defaultdict(list)
    for index, operand in tensors.items():
        for number, extent in enumerate(operand.shape or ()):
            if extent and extent > 1:
                by_extent[extent].append(Axis(index, number, extent))
    groups = [by_extent[extent] for extent in sorted(by_extent, reverse=True)]
    yield from groups
    yield from ([axis] for group in groups if len(group) > 1 for axis in group)
    for group in groups:
        if 2 < len(group) < 7:
            yield from itertools.combinations(group, 2)


def _cut(operand: Operand, axis: int, extent: int) -> Operand:
    shape: list[Any] = list(operand.shape or ())
    shape[axis] = extent
    return operand.replace(shape=tuple(shape)) if operand.data is None else resized(operand, tuple(shape))


def _smaller_attributes(attributes: dict[int, Operand]) -> Iterator[Change]:
    for at, operand in attributes.items():
        if operand.data is not None and not operand.type.is_float:
            for cell, value in enumerate(map(int, operand.data.flat)):
                for smaller in sorted({0, 1, value - 1}):
                    if 0 <= smaller < abs(value):
                        data = operand.data.copy()
                        data.flat[cell] = smaller
                        yield {at: operand.holding(data)}


def _plainer_data(tensors: dict[int, Operand], parameters: dict[int, Parameter]) -> Iterator[Change]:
    for at, operand in tensors.items():
        if operand.data is not None and operand.type.is_float and parameters[at].content is Content.NUMBERS:
            counting = (np.arange(operand.data.size) % 9 + 1).reshape(operand.data.shape).astype(operand.data.dtype)
            if not np.array_equal(counting, operand.data):
                yield {at: operand.holding(counting)}


def _changed(case: Case, change: Change) -> Case:
    """The case with other operands. A model input's data goes to the request."""
    model, declared = case.model, dict(change)
    for index in change.keys() & model.inputs:
        shape = declared_like(model.operands[index].shape, change[index].shape)
        declared[index] = change[index].replace(data=None, shape=shape)
    inputs = case.inputs
    if inputs is not None:
        fed = zip(model.inputs, inputs, strict=False)
        inputs = tuple(change[index].data if index in change else array for index, array in fed)
    return case.replace(model=model.with_operands(declared), inputs=inputs)
