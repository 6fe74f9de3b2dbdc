"""The smaller cases that shrinking tries, the boldest first. Many are invalid, which the reference finds out."""

import itertools
from collections.abc import Container, Hashable, Iterator
from typing import NamedTuple

import numpy as np

from cases.case import Case
from cases.derive.excerpts import excerpt
from cases.shrinking.cuts import Change, applied, cuts, with_cell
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


class Candidate(NamedTuple):
    """A smaller case, without an answer."""

    step: Hashable
    """Names the change that made it, so that one that was of no use need not be tried again at once."""
    case: Case


def declared_like(declared: Shape, actual: Shape) -> Shape:
    """A new shape, with the same extents left unknown as in an old declaration."""
    if declared is None or actual is None:
        return None
    unknown = [axis for axis, extent in enumerate(actual) if not extent or declared[axis : axis + 1] == (None,)]
    return hidden(actual, unknown)


def smaller_cases(case: Case, but: Container[Hashable] = ()) -> Iterator[Candidate]:
    """Cases with fewer operations, shorter axes, smaller attributes or plainer data, `but` for some steps."""
    try:
        steps, operands = plan_of(case.model).steps, feed(case.model, case.inputs)
    except (InvalidModel, LimitExceeded):
        return
    case = case.replace(expected=None)
    if case.then:  # its executions would all have to shrink alike
        fewer = [(), *(case.then[:at] + case.then[at + 1 :] for at in range(len(case.then)))]
        candidates = (Candidate(("then", len(case.then), n), case.replace(then=then)) for n, then in enumerate(fewer))
        yield from (candidate for candidate in candidates if candidate.step not in but)
        return
    yield from _fewer_operations(case, but)
    uses = {at: p for step in steps for p, at in step.named_inputs()}
    given = {at: p for at, p in uses.items() if operands[at].lifetime in (Lifetime.CONSTANT, Lifetime.SUBGRAPH_INPUT)}
    tensors = {at: operands[at] for at, parameter in given.items() if not parameter.is_attribute}
    attributes = {at: operands[at] for at, parameter in given.items() if parameter.is_attribute}
    sizes = {at: operand for at, operand in attributes.items() if given[at].content is Content.NUMBERS}
    for cut in cuts(tensors, sizes):
        if cut not in but:
            yield Candidate(cut, changed(case, applied(cut, operands)))
    for step, change in itertools.chain(_smaller_attributes(attributes), _plainer_data(tensors, given)):
        if step not in but:
            yield Candidate(step, changed(case, change))


def _fewer_operations(case: Case, but: Container[Hashable]) -> Iterator[Candidate]:
    count = len(case.model.operations)
    lengths = [length for length in dict.fromkeys((1, 2, count // 2, count - 1)) if 0 < length < count]
    stretches = [(start, start + length) for length in lengths for start in range(count - length + 1)]
    untried = [stretch for stretch in stretches if (count, stretch) not in but]
    if not untried or case.inputs is None:
        return
    (solution,) = solve_all([Problem(case.model, case.inputs, case.hal)])
    if isinstance(solution, Solution):
        yield from (Candidate((count, stretch), excerpt(case, solution, *stretch)) for stretch in untried)


def _smaller_attributes(attributes: dict[int, Operand]) -> Iterator[tuple[Hashable, Change]]:
    for at, operand in attributes.items():
        if operand.data is not None and not operand.type.is_float:
            for cell, value in enumerate(map(int, operand.data.flat)):
                for smaller in sorted({0, 1, value // 2, value - 1}):
                    if 0 <= smaller < abs(value):
                        yield ("attribute", at, cell, smaller), {at: with_cell(operand, cell, smaller)}


def _plainer_data(tensors: dict[int, Operand], parameters: dict[int, Parameter]) -> Iterator[tuple[Hashable, Change]]:
    for at, operand in tensors.items():
        if operand.data is not None and operand.type.is_float and parameters[at].content is Content.NUMBERS:
            counting = (np.arange(operand.data.size) % 9 + 1).reshape(operand.data.shape).astype(operand.data.dtype)
            if not np.array_equal(counting, operand.data):
                yield ("counting", at), {at: operand.holding(counting)}


def changed(case: Case, change: Change) -> Case:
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
