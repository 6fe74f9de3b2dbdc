"""Small changes to a valid example, one at a time. The reference says which break it, and names the constraint."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from cases.authoring.examples import Example
from reference.hal import (
    Array,
    ChannelQuantization,
    Content,
    Lifetime,
    Operand,
    OperandType,
    Operation,
    Parameter,
    declarable,
    feed,
    hidden,
    plan_of,
)

Changes: TypeAlias = Iterator[tuple[str, Operand]]


class Mutant(NamedTuple):
    """An example with one change."""

    name: str
    example: Example
    parameter: str | None = None
    """The one that was changed, if the change is to one."""


OTHER_TYPE = {
    OperandType.TENSOR_FLOAT32: OperandType.TENSOR_INT32,
    OperandType.TENSOR_INT32: OperandType.TENSOR_FLOAT32,
    OperandType.INT32: OperandType.FLOAT32,
    OperandType.FLOAT32: OperandType.INT32,
}


def with_operand(example: Example, index: int, operand: Operand) -> Example:
    """The example with another operand at this index. If that is a model input, its data goes to the request."""
    model, inputs = example.model, dict(zip(example.model.inputs, example.inputs, strict=True))
    if operand.lifetime is Lifetime.SUBGRAPH_INPUT:
        inputs[index] = operand.data
        operand = operand.replace(data=None, shape=declarable(operand.shape))
    else:
        inputs.pop(index, None)
    model = model.with_operands({index: operand}).replace(inputs=tuple(inputs))
    return Example(model, tuple(inputs.values()))


def resized(operand: Operand, shape: tuple[int, ...]) -> Operand:
    """The operand cut down, or repeated, to another shape of the same rank."""
    assert operand.data is not None
    data = operand.data if operand.data.size else np.zeros(shape, operand.data.dtype)
    for axis, extent in enumerate(shape):
        if extent != data.shape[axis]:
            data = data.take(np.arange(extent), axis, mode="wrap")
    if channels := operand.channel_quant:
        scales = tuple(itertools.islice(itertools.cycle(channels.scales), shape[channels.axis]))
        operand = operand.replace(channel_quant=ChannelQuantization(channels.axis, scales))
    return operand.holding(data)


def operator_mutants(example: Example, is_wanted: Callable[[str], bool]) -> Iterator[Mutant]:
    """Changes to the last operation's operands. Most labels come again for every example, so few are wanted."""
    for parameter, change, index, changed in _operand_changes(example):
        if is_wanted(label := f"{parameter.name}-{change}"):
            yield Mutant(label, with_operand(example, index, changed), parameter.name)
    *earlier, last = example.model.operations
    if is_wanted(label := "one-input-fewer"):
        shorter = Operation(last.type, last.inputs[:-1], last.outputs)
        yield Mutant(label, Example(example.model.replace(operations=(*earlier, shorter)), example.inputs))


def _operand_changes(example: Example) -> Iterator[tuple[Parameter, str, int, Operand]]:
    model, operands = example.model, feed(example.model, example.inputs)
    step = plan_of(model).steps[-1]
    first_tensor = next(operands[index] for parameter, index in step.named_inputs() if not parameter.is_attribute)
    rank = len(first_tensor.shape or ())
    for parameter, index in step.named_inputs():
        operand = operands[index]
        if operand.data is not None and operand.data.size and operand.type is not OperandType.SUBGRAPH:
            changes = _attribute_changes if parameter.is_attribute else _tensor_changes
            for label, changed in (*changes(parameter, operand, operand.data, rank), *_encoding_changes(operand)):
                yield parameter, label, index, changed
            if len(model.inputs) > 1 or index not in model.inputs:
                yield parameter, "omitted", index, operand.replace(lifetime=Lifetime.NO_VALUE, data=None)
    for parameter, index in step.named_outputs():
        for label, changed in _encoding_changes(operands[index]):
            yield parameter, label, index, changed


def _attribute_changes(parameter: Parameter, operand: Operand, data: Array, rank: int) -> Changes:
    def entry(at: int, value: float) -> Operand:
        changed = data.copy()
        changed.flat[at] = value
        return operand.holding(changed)

    for value in parameter.domain.outside if parameter.domain else ():
        yield f"is-{value}", entry(-1, value)
    if parameter.content is Content.AXES:
        for label, value in {"at": rank, "past": rank + 1, "before": -rank - 1, "far-before": -rank - 2}.items():
            yield f"{label}-rank", entry(-1, value)
    elif data.dtype == bool:
        yield "flipped", operand.holding(np.asarray(~data))
    elif data.dtype == np.int32:
        for at in range(min(data.size, 4)):
            yield f"{at}-plus-1", entry(at, data.flat[at] + 1)
        yield "plus-9", entry(-1, data.flat[-1] + 9)
        for value in () if parameter.domain else (0, -2):
            yield f"is-{value}", entry(-1, value)
    if data.ndim:
        yield "longer", resized(operand, (len(data) + 1, *data.shape[1:]))
    if data.ndim and len(data) > 1:
        yield "shorter", operand.holding(data[:-1])


def _tensor_changes(parameter: Parameter, operand: Operand, data: Array, rank: int) -> Changes:
    for axis, extent in enumerate(data.shape[:4]):
        yield f"axis-{axis}-longer", resized(operand, (*data.shape[:axis], extent + 1, *data.shape[axis + 1 :]))
        if len(parameter.empty_axes) == 1 and axis and operand.lifetime is Lifetime.SUBGRAPH_INPUT and data.ndim == 4:
            yield f"axis-{axis}-empty", resized(operand, (*data.shape[:axis], 0, *data.shape[axis + 1 :]))
    if data.ndim and not operand.channel_quant:
        higher = max(parameter.ranks) + 1 if max(parameter.ranks) <= 8 else data.ndim + 1
        yield "rank-higher", operand.holding(data.reshape((1,) * (higher - data.ndim) + data.shape))
        if data.ndim > 1:
            yield "rank-lower", operand.holding(data.reshape(-1, *data.shape[2:]))
    if parameter.content is Content.INDICES:
        yield "too-large", operand.holding(np.full_like(data, 99))
        yield "negative", operand.holding(np.full_like(data, -1))
    if parameter.content is Content.BOXES:
        yield "inside-out", operand.holding(data[:, ::-1].copy())


def _encoding_changes(operand: Operand) -> Changes:
    if other := OTHER_TYPE.get(operand.type):
        data = None if operand.data is None else np.ones_like(operand.data, other.dtype)
        yield "other-type", operand.replace(type=other, scale=0.0, data=data)
    if operand.scale:
        yield "scale-doubled", operand.replace(scale=operand.scale * 2)
    if operand.type.is_asymmetric:
        yield "scale-0", operand.replace(scale=0.0)
        yield "zero-point-moved", operand.replace(zero_point=operand.zero_point ^ 1)
        yield "zero-point-out-of-range", operand.replace(zero_point=operand.type.bounds[1] + 1)
    if channels := operand.channel_quant:
        yield (
            "one-scale-more",
            operand.replace(channel_quant=ChannelQuantization(channels.axis, (*channels.scales, 1.0))),
        )
        if operand.lifetime is Lifetime.SUBGRAPH_INPUT:
            yield "channels-unknown", operand.replace(shape=hidden(operand.shape, [channels.axis]))


def structure_mutants(example: Example) -> Iterator[Mutant]:
    """Changes to how the model hangs together. Each is invalid, whatever the operator."""
    return itertools.starmap(Mutant, _structure_changes(example))


def _structure_changes(example: Example) -> Iterator[tuple[str, Example]]:
    model, inputs = example.model, example.inputs
    *earlier, last = model.operations

    def changed(**fields: object) -> Example:
        return Example(model.replace(**fields), inputs)

    def reading(index: int) -> Example:
        return changed(operations=(*earlier, Operation(last.type, (index, *last.inputs[1:]), last.outputs)))

    yield "index-out-of-range", reading(len(model.operands))
    yield "reads-its-own-output", reading(last.outputs[0])
    yield "written-twice", changed(operations=(*model.operations, last))
    yield "never-written", changed(operands=(*model.operands, Operand(OperandType.TENSOR_FLOAT32, (1,))))
    yield "output-listed-twice", changed(outputs=model.outputs * 2)
    yield "output-not-listed", changed(outputs=model.outputs[1:])
    if (first := inputs[0]) is not None and first.size and first.ndim:
        yield "input-unlike-its-declaration", Example(model, (np.concatenate([first, first]), *inputs[1:]))
    for index, operand in enumerate(model.operands):
        if operand.lifetime is Lifetime.CONSTANT and operand.data is not None:
            if operand.shape:
                yield "constant-too-short", with_operand(example, index, operand.replace(shape=(2, *operand.shape)))
            else:
                yield "scalar-with-dimensions", with_operand(example, index, operand.holding(operand.data.reshape(1)))
    if model.referenced:
        graph, *others = model.referenced
        itself = Operand(OperandType.SUBGRAPH, (), Lifetime.SUBGRAPH, data=np.array(0, np.uint32))
        yield (
            "subgraph-refers-to-itself",
            changed(referenced=(graph.replace(operands=(*graph.operands, itself)), *others)),
        )
        yield "subgraph-missing", changed(referenced=model.referenced[:-1])
