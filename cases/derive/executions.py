"""Cases in which one prepared model is executed several times. Only a target that claims that is asked them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cases.authoring.examples import Example
from cases.case import Case, Expected, FurtherExecution, needed_bytes
from cases.derive.expectations import further_expectation
from cases.derive.factors import Factors
from cases.derive.variations import Variation, cases_of, unknown_input_extents, unknown_output_extents
from cases.ids import ExampleId
from reference.hal import Content, Hal, hidden, is_complete, plan_of
from reference.solution import Solution


class Solved(NamedTuple):
    """An example with every shape declared, and the reference's answer to it."""

    static: Variation
    solution: Solution

    @property
    def again(self) -> "tuple[FurtherExecution, Solution]":
        """A further execution on its inputs."""
        return FurtherExecution(self.static.inputs), self.solution

    def has_shapes_of(self, other: "Solved") -> bool:
        """Whether each operand may be declared as the other's is. Other data can give other shapes."""
        return self.solution.inferable == other.solution.inferable


def resized(example: Example, axis: int, times: int) -> Example | None:
    """The example with its first input, and those as long as that, so many times as long on one axis."""
    model, (step, *others) = example.model, plan_of(example.model).steps
    fed = dict(zip(model.inputs, example.inputs, strict=True))
    uses = [(parameter, fed[index]) for parameter, index in step.named_inputs() if fed.get(index) is not None]
    if others or model.referenced or not uses or any(p.is_attribute or p.content is Content.DECISIVE for p, _ in uses):
        return None
    parameter, first = uses[0]
    if first is None or not first.size or axis >= first.ndim or not (times or axis in parameter.empty_axes):
        return None
    inputs = []
    for array in example.inputs:
        is_alike = array is not None and array.ndim == first.ndim and array.shape[axis] == first.shape[axis]
        places = np.arange(first.shape[axis] * times)[::-1] % first.shape[axis]
        inputs.append(array.take(places, axis) if array is not None and is_alike else array)
    return Example(model.declaring(unknown_input_extents(model) | unknown_output_extents(model)), inputs)


def with_other_inputs(id: ExampleId, usual: Solved, other: Solved) -> Iterator[Case]:
    """Other data, and then the first again."""
    return _cases(id, replace(usual.static, name="then-other-inputs"), usual.solution, [other.again, usual.again])


def with_other_shapes(id: ExampleId, usual: Solved, other: Solved) -> Iterator[Case]:
    """Larger inputs and then the first again, or an empty batch and then a full one."""
    model = usual.static.model
    outputs = zip(usual.solution.outputs, other.solution.outputs, strict=True)
    if any(hidden(one.shape) != hidden(another.shape) for one, another in outputs):
        return
    unknown, since = unknown_input_extents(model) | unknown_output_extents(model), max(other.static.since, Hal.V1_2)
    if all(array is None or array.size for array in other.static.inputs):
        dynamic = usual.static.declaring("then-other-shapes", unknown, since)
        yield from _cases(id, dynamic, usual.solution, [other.again, usual.again])
    else:
        dynamic = usual.static.declaring("then-a-full-batch", unknown, since)
        yield from _cases(id, replace(dynamic, inputs=other.static.inputs), other.solution, [usual.again])


def with_a_short_buffer(id: ExampleId, usual: Solved, factors: Factors) -> Iterator[Case]:
    """One output's buffer lacks a byte, as in Android's VTS, and then each has exactly enough."""
    (static, solution), model = usual, usual.static.model
    sizes = needed_bytes(model, [output.shape for output in solution.outputs])
    # A buffer of no bytes means an omitted output.
    is_plain = min(sizes) > 1 and all(is_complete(solution.inferable[index]) for index in model.outputs)
    if not is_plain or model.referenced or not factors.is_first("short buffer"):
        return
    for number in factors.choose("short buffer", range(len(sizes))):
        short = tuple(size - (at == number) for at, size in enumerate(sizes))
        then = [(FurtherExecution(static.inputs, each), solution) for each in (short, sizes)]
        dynamic = static.declaring(f"then-short-buffer-{number}", unknown_output_extents(model), Hal.V1_2)
        yield from _cases(id, dynamic, solution, then)


def _cases(
    id: ExampleId, first: Variation, solution: Solution, then: Sequence[tuple[FurtherExecution, Solution]]
) -> Iterator[Case]:
    executions = tuple(execution for execution, _ in then)
    shared: dict[object, Expected] = {}  # most versions expect the very same
    for case in cases_of(id, first, solution):
        assert case.expected is not None
        later = tuple(further_expectation(each, case.hal, execution) for execution, each in then)
        optional = case.expected.optional or any(each.optional for each in later)
        key = case.expected, *(case.hal in each.defined_under for _, each in then)
        expected = shared.setdefault(key, case.expected.replace(then=later, optional=optional))
        yield case.replace(then=executions, expected=expected)
