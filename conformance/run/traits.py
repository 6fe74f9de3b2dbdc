"""The traits of a case: what can be said of it in a few words, and may be what a fault turns on."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from cases.capabilities import is_a_runtime_parameter
from cases.case import Case, Kind
from reference.hal import (
    Activation,
    InvalidModel,
    Lifetime,
    LimitExceeded,
    Operand,
    Padding,
    Step,
    feed,
    is_complete,
    plan_of,
)

Traits = frozenset[str]

IN_A_GRAPH = "several operations"
HAS_VALUES = "values to compare"
TENSORS_DESCRIBED = 4
LANES, LIMITS = (2, 4, 8, 16, 32), (8, 16, 32, 64, 127, 255, 1023, 32767, 65535)


class Vocabulary(dict[str, int]):
    """Gives each trait a bit, in the order in which they are met."""

    def written(self, traits: Traits) -> str:
        """A set of traits, as `CheckedBatch.traits_in` reads it."""
        return f"{sum(1 << self.setdefault(trait, len(self)) for trait in sorted(traits)):x}"


def traits_of(case: Case) -> Traits:
    """Each completes "only with ...". They speak of the operation that the case is filed under."""
    if case.kind is Kind.INVALID:
        return frozenset(["an invalid model"])
    try:
        plan, operands = plan_of(case.model), feed(case.model, case.inputs)
    except (InvalidModel, LimitExceeded):
        return frozenset()
    for index, output in zip(case.model.outputs, case.expected.outputs if case.expected else (), strict=False):
        operands[index] = operands[index].replace(shape=output.shape)
    steps = [step for step in plan.steps if step.operation.type == case.operator][-1:]
    return frozenset([*_of_the_request(case), *(trait for step in steps for trait in _of_step(step, operands))])


def _of_the_request(case: Case) -> Iterator[str]:
    model = case.model
    fed, results = ([model.operands[at].shape for at in side] for side in (model.inputs, model.outputs))
    yield from _those_that_hold(
        {
            IN_A_GRAPH: len(model.operations) > 1,
            "relaxed precision": model.relaxed,
            "further executions": case.then,
            "no inputs fed": case.inputs is None,
            "an input of unknown shape": not all(map(is_complete, fed)),
            "an input of unknown rank": None in fed,
            "an output of unknown shape": not all(map(is_complete, results)),
            "an output of unknown rank": None in results,
            "declared output shapes": all(map(is_complete, results)),
        }
    )


def _of_step(step: Step, operands: Sequence[Operand]) -> Iterator[str]:
    defaults = step.signature.defaults.items()
    attributes: dict[str, Any] = {name: value for name, value in defaults if isinstance(value, int | float)}
    tensors: list[tuple[str, Operand]] = []
    for parameter, index in step.named_inputs():
        operand = operands[index]
        if is_a_runtime_parameter(parameter, operand):
            yield from ("a parameter that is no constant", f"{parameter.name} fed at run time")
        if parameter.optional:
            yield f"{parameter.name} {'omitted' if operand.lifetime is Lifetime.NO_VALUE else 'given'}"
        if parameter.is_attribute and operand.data is not None:
            attributes[parameter.name] = operand.data.ravel().tolist() if operand.data.ndim else operand.data.item()
        elif not parameter.is_attribute and operand.lifetime is not Lifetime.NO_VALUE:
            tensors.append((parameter.name, operand))
    yield from _of_attributes(attributes)
    if tensors:
        yield from _of_tensors(tensors, operands[step.operation.outputs[-1]])


def _of_attributes(attributes: dict[str, Any]) -> Iterator[str]:
    for name, value in attributes.items():
        yield from _of_a_list(name, value) if isinstance(value, list) else _of_a_scalar(name, value)
    for one, other in itertools.combinations(sorted(attributes), 2):
        is_a_pair = one.rpartition("_")[0] == other.rpartition("_")[0] != ""  # such as stride_h and stride_w
        if is_a_pair and attributes[one] != attributes[other]:
            yield f"{one} != {other}"
    sides = [value for name, value in attributes.items() if name.startswith("pad_")]
    yield from _those_that_hold(
        {
            "padding": any(sides) or attributes.get("padding") == Padding.SAME,
            "dilation": any(attributes.get(f"dilation_{axis}", 1) > 1 for axis in "hw"),
            "a stride above 1": any(attributes.get(f"stride_{axis}", 1) > 1 for axis in "hw"),
            "height != width": attributes.get("height") != attributes.get("width"),
            "a fused activation": attributes.get("activation"),
        }
    )


def _of_a_scalar(name: str, value: Any) -> Iterator[str]:
    if name == "nchw":
        yield "NCHW" if value else "NHWC"
    elif name == "padding":
        yield f"{Padding(value).name} padding" if value else "explicit padding"
    elif name == "activation":
        yield f"activation {Activation(value).name}"
    elif isinstance(value, bool):
        yield f"{name} {'true' if value else 'false'}"
    else:
        yield from _those_that_hold({f"{name} == {value:g}": value in range(-4, 5), f"{name} < 0": value < 0})
        yield from (f"{name} > {bound}" for bound in (0, 1, 2, 3, 4, 8) if value > bound)


def _of_a_list(name: str, values: list[Any]) -> Iterator[str]:
    yield from _those_that_hold(
        {
            f"{name} of length {len(values)}": True,
            f"several {name}": len(values) > 1 and name.endswith("s"),
            f"a negative number in {name}": min(values, default=0) < 0,
            f"a number above 1 in {name}": max(values, default=0) > 1,
            f"0 in {name}": 0 in values,
            f"{name} out of order": values != sorted(values),
            f"a number twice in {name}": len(set(values)) < len(values),
        }
    )


def _of_tensors(inputs: Sequence[tuple[str, Operand]], output: Operand) -> Iterator[str]:
    """The first input is spoken of without its name, so that operators can share those traits."""
    first, tensors = inputs[0][1], [operand for _, operand in inputs]
    shapes = [each.shape for each in tensors if is_complete(each.shape) and each.shape is not None]
    yield from (first.type.value, *_of_a_shape("an input", first), *_of_a_shape("an output", output))
    for name, operand in inputs[1:TENSORS_DESCRIBED]:
        if name != inputs[0][0]:
            yield from (f"{name} in {operand.type.value}", *_of_a_shape(name, operand))
    yield from _those_that_hold(
        {
            "a quantized type": first.type.is_quantized,
            "a float type": first.type.is_float,
            "a zero point other than 0": first.zero_point,
            "an output of another scale": first.type.is_quantized and first.scale != output.scale,
            "per-channel quantization": any(each.channel_quant for each in tensors),
            "an empty tensor": any(0 in (each.shape or ()) for each in (*tensors, output)),
            "an empty output for a full input": 0 in (output.shape or ()) and 0 not in (first.shape or (0,)),
            "inputs of different ranks": len(set(map(len, shapes))) > 1,
            "inputs of different shapes": len(set(shapes)) > 1,
            "more than two inputs": len(tensors) > 2,
            "constant data": first.lifetime is Lifetime.CONSTANT,
        }
    )


def _of_a_shape(name: str, operand: Operand) -> Iterator[str]:
    if operand.shape is None or not is_complete(operand.shape):
        return
    shape = [extent or 0 for extent in operand.shape]
    yield f"{name} of rank {len(shape)}"
    yield from (f"{name} of rank above {rank}" for rank in range(1, len(shape)))
    yield from (f"{name} of rank below {rank}" for rank in range(len(shape) + 1, 5))
    if shape:
        yield from _those_that_hold(
            {
                f"{name} with an extent of 1": 1 in shape,
                f"{name} whose first extent is above 1": shape[0] > 1,
                f"{name} whose first extent is 1": shape[0] == 1,
                f"{name} whose last extent is 1": shape[-1] == 1,
                f"{name} whose extents 1 and 2 differ": len(shape) == 4 and shape[1] != shape[2],
            }
        )
        yield from (f"{name} whose last extent is no multiple of {lanes}" for lanes in LANES if shape[-1] % lanes)
        yield from (f"{name} with an extent above {limit}" for limit in LIMITS if max(shape) > limit)
        yield from (f"{name} of more than {limit} elements" for limit in LIMITS[5:] if math.prod(shape) > limit)


def _those_that_hold(traits: dict[str, object]) -> Iterator[str]:
    return (trait for trait, holds in traits.items() if holds)
