"""The rules that a graph keeps whatever its operators are."""

import math
from functools import lru_cache
from typing import NamedTuple

from reference.hal import limits
from reference.hal.constraints import Constraint, InvalidModel, require
from reference.hal.enums import Lifetime, OperandType
from reference.hal.model import Model, Operand, Operation, format_shape, is_complete

CONSTANT = (Lifetime.CONSTANT, Lifetime.SUBGRAPH)
COMPUTED = (Lifetime.TEMPORARY_VARIABLE, Lifetime.SUBGRAPH_OUTPUT)


class Wiring(NamedTuple):
    """A graph without its operands' types and shapes."""

    lifetimes: tuple[Lifetime, ...]
    operations: tuple[Operation, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


def check_structure(graph: Model) -> None:
    """Raise InvalidModel unless the graph's operands are well formed, and its operations are wired in order."""
    for index, operand in enumerate(graph.operands):
        try:
            _check_operand(operand)
        except InvalidModel as error:
            raise error.within(f"operand {index}") from None
    _check_wiring(
        Wiring(tuple([each.lifetime for each in graph.operands]), graph.operations, graph.inputs, graph.outputs)
    )


def check_declarations(graph: Model) -> None:
    """Raise InvalidModel unless omitted operands are well quantized too, and channel extents are declared."""
    for index, operand in enumerate(graph.operands):
        try:
            if operand.lifetime is Lifetime.NO_VALUE:
                check_quantization(operand)
            if channels := operand.channel_quant:
                is_known = operand.shape and operand.shape[channels.axis] is not None
                require(is_known, Constraint.QUANTIZATION, "the extent of the axis that has the scales is unknown")
        except InvalidModel as error:
            raise error.within(f"operand {index}") from None


@lru_cache(maxsize=256)  # the variations of a model share most of its operands
def _check_operand(operand: Operand) -> None:
    if operand.type.is_tensor:
        limits.check(len(operand.shape or ()), limits.RANK, "a tensor's rank")
    elif operand.shape != ():
        raise InvalidModel(Constraint.SCALAR_SHAPE, f"{operand.type} is declared {format_shape(operand.shape)}")
    if (operand.type is OperandType.SUBGRAPH) != (operand.lifetime is Lifetime.SUBGRAPH):
        raise InvalidModel(Constraint.OPERAND_TYPE, f"{operand.type} has lifetime {operand.lifetime}")
    _check_data(operand)
    if operand.lifetime is not Lifetime.NO_VALUE:
        check_quantization(operand)


def _check_data(operand: Operand) -> None:
    is_constant = operand.lifetime in CONSTANT
    if operand.data is None:
        require(not is_constant, Constraint.CONSTANT_DATA, "it has no data")
    elif not is_constant:
        raise InvalidModel(Constraint.CONSTANT_DATA, f"a {operand.lifetime} has data")
    elif not is_complete(operand.shape) or operand.data.shape != operand.shape:
        detail = f"{operand.data.size} values are declared {format_shape(operand.shape)}"
        raise InvalidModel(Constraint.CONSTANT_DATA, detail)
    elif operand.data.dtype != operand.type.dtype:
        raise InvalidModel(Constraint.CONSTANT_DATA, f"{operand.type} holds {operand.data.dtype} data")


def check_quantization(operand: Operand) -> None:
    """Raise InvalidModel unless an operand's scales and zero point suit its type."""
    type, channels = operand.type, operand.channel_quant
    if type is OperandType.TENSOR_QUANT8_SYMM_PER_CHANNEL:
        valid = operand.quantization == (0, 0) and _has_a_scale_per_channel(operand)
    elif type.is_quantized:
        low, high = type.bounds if type.is_asymmetric else (0, 0)
        valid = 0 < operand.scale < math.inf and low <= operand.zero_point <= high and not channels
    else:
        may_have_scale = type is OperandType.TENSOR_INT32 and 0 < operand.scale < math.inf
        valid = (operand.scale == 0 or may_have_scale) and operand.zero_point == 0 and not channels
    if not valid:
        per_channel = f", and scales {list(channels.scales)} along axis {channels.axis}" if channels else ""
        detail = f"{type} {format_shape(operand.shape)} has scale {operand.scale}, zero point {operand.zero_point}"
        raise InvalidModel(Constraint.QUANTIZATION, detail + per_channel)


def _has_a_scale_per_channel(operand: Operand) -> bool:
    channels, shape = operand.channel_quant, operand.shape
    if channels is None or channels.axis < 0 or not all(0 < scale < math.inf for scale in channels.scales):
        return False
    return shape is None or (channels.axis < len(shape) and shape[channels.axis] in (None, len(channels.scales)))


@lru_cache(maxsize=256)  # most examples of an operator are wired alike
def _check_wiring(graph: Wiring) -> None:
    _check_indices(graph)
    _check_listed(graph, graph.inputs, Lifetime.SUBGRAPH_INPUT)
    _check_listed(graph, graph.outputs, Lifetime.SUBGRAPH_OUTPUT)
    _check_data_flow(graph)


def _check_indices(graph: Wiring) -> None:
    count = len(graph.lifetimes)
    for indices in [graph.inputs, graph.outputs, *(each.inputs + each.outputs for each in graph.operations)]:
        for index in indices:
            if not 0 <= index < count:
                raise InvalidModel(Constraint.OPERAND_INDEX, f"index {index} is out of range of {count} operands")


def _check_listed(graph: Wiring, listed: tuple[int, ...], lifetime: Lifetime) -> None:
    having = [index for index, each in enumerate(graph.lifetimes) if each is lifetime]
    if not listed or sorted(listed) != having:
        detail = f"operands {having} have lifetime {lifetime}, but {list(listed)} are listed"
        raise InvalidModel(Constraint.INPUTS_AND_OUTPUTS, detail)


def _check_data_flow(graph: Wiring) -> None:
    writes = [0] * len(graph.lifetimes)
    for operation in graph.operations:
        for index in operation.outputs:
            writes[index] += 1
    for index, (lifetime, count) in enumerate(zip(graph.lifetimes, writes, strict=True)):
        if count != (lifetime in COMPUTED):
            written = {0: "never written", 1: "written", 2: "written twice"}.get(count, f"written {count} times")
            raise InvalidModel(Constraint.WRITTEN_ONCE, f"operand {index}, a {lifetime}, is {written}")
    pending = {index for index, count in enumerate(writes) if count}
    for position, operation in enumerate(graph.operations):
        if early := pending.intersection(operation.inputs):
            detail = f"operation {position} reads operand {min(early)} too early: a cycle, or a wrong order"
            raise InvalidModel(Constraint.EXECUTION_ORDER, detail)
        pending.difference_update(operation.outputs)
