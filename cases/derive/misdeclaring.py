"""Invalid cases in which an output is declared with a shape that it does not have.

For each of an operator's outputs, in each rank that the examples give it, every axis is declared too large once and
too small once, and the rank too high once.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cases.case import Case
from cases.derive.expectations import refusal, under_each_hal
from cases.derive.variations import Variation
from cases.ids import ExampleId
from reference.hal import Constraint, is_complete, plan_of


class DeclaredOutput(NamedTuple):
    """A model output whose whole shape is declared."""

    id: ExampleId
    static: Variation
    number: int
    shape: tuple[int, ...]


def misdeclared(statics: Mapping[ExampleId, Variation], rng: random.Random) -> Iterator[Case]:
    """The cases for one batch, given each example's static variation. They are dealt out among the examples."""
    for outputs in _alike_outputs(statics):
        oldest = min(outputs, key=lambda output: output.static.since)  # so that every HAL version is asked
        yield from _cases(oldest, "rank", (1, *oldest.shape))
        for axis in range(len(oldest.shape)):
            yield from _with_extent(rng.choice(outputs) if axis else oldest, axis, "larger", +1)
            if long_enough := [output for output in outputs if output.shape[axis] > 1]:
                yield from _with_extent(rng.choice(long_enough), axis, "smaller", -1)


def _alike_outputs(statics: Mapping[ExampleId, Variation]) -> list[list[DeclaredOutput]]:
    """The outputs of each example's last operation, grouped by operator, parameter and rank. Graphs are apart."""
    groups = defaultdict(list)
    for id, static in statics.items():
        model = static.model
        last = plan_of(model).steps[-1]
        for parameter, index in last.named_outputs():
            shape = model.operands[index].shape
            if shape and is_complete(shape) and index in model.outputs:
                output = DeclaredOutput(id, static, model.outputs.index(index), shape)
                groups[last.operation.type, parameter.name, len(shape), last.position > 0].append(output)
    return list(groups.values())


def _with_extent(output: DeclaredOutput, axis: int, word: str, change: int) -> Iterator[Case]:
    shape = list(output.shape)
    shape[axis] += change
    return _cases(output, f"{word}-on-axis-{axis}", tuple(shape))


def _cases(output: DeclaredOutput, how: str, shape: tuple[int, ...]) -> Iterator[Case]:
    static = output.static
    model = static.model.declaring({static.model.outputs[output.number]: shape})
    name = f"output-{output.number}-declared-{how}" if output.number else f"declared-{how}"
    constraint = Constraint.SUBGRAPH_SIGNATURE if model.referenced else Constraint.DECLARED_SHAPE
    return under_each_hal(output.id, name, static.since, model, static.inputs, refusal(constraint))
