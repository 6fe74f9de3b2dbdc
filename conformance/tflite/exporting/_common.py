"""How an exporter is registered, and the pieces that several families share."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import TypeAlias, TypeVar

import numpy as np

from conformance.tflite.exporting.subgraph import Subgraph, Tensor, rank_of
from reference.hal import Call, Constraint, Lifetime, Operand, OperandType, require

Exporter: TypeAlias = Callable[[Call, Subgraph], Tensor | Sequence[Tensor]]
ImageExporter: TypeAlias = Callable[[Call, Subgraph, Tensor], Tensor]
Defined = TypeVar("Defined", bound=Exporter)

EXPORTERS: dict[str, Exporter] = {}
UNSIGNED, SIGNED = OperandType.TENSOR_QUANT8_ASYMM, OperandType.TENSOR_QUANT8_ASYMM_SIGNED
FLOAT32 = Operand(OperandType.TENSOR_FLOAT32)


def exporter(operators: str) -> Callable[[Defined], Defined]:
    """Registers a function as the exporter of these HAL operators, whose names are separated by spaces."""

    def register(function: Defined) -> Defined:
        EXPORTERS.update(dict.fromkeys(operators.split(), function))
        return function

    return register


def attribute(op: Call, name: str) -> Tensor:
    """An attribute that TFLite takes as a tensor, so that one which the model computes stays computed."""
    return next(tensor for parameter, tensor in op.given if parameter.name == name and isinstance(tensor, Tensor))


def axis_of(axis: int, rank: int) -> int:
    """An axis counted from the front. A negative one counts from the end, and one out of range is refused."""
    require(-rank <= axis < rank, Constraint.AXIS_IN_RANGE, f"a tensor of rank {rank} has no axis {axis}")
    return axis % rank


def transposed(graph: Subgraph, tensor: Tensor, order: Sequence[int]) -> Tensor:
    """Add a TRANSPOSE, whose output axis i is the tensor's axis `order[i]`."""
    return graph.add("TRANSPOSE", tensor, graph.constant(order))


def at_least_1d(graph: Subgraph, tensor: Tensor, rank: int) -> Tensor:
    """A result of this rank, as the HAL has it: where TFLite gives a scalar, NNAPI gives shape [1]."""
    return tensor if rank else graph.add("EXPAND_DIMS", tensor, graph.constant(0))


def in_either_layout(definition: ImageExporter) -> Exporter:
    """TFLite has only NHWC, which is how the definition is given its image."""

    @wraps(definition)
    def export(op: Call, graph: Subgraph) -> Tensor:
        if not op.nchw:
            return definition(op, graph, op.input)
        order = (0, 2, 3, 1)
        shape = tuple(op.input.shape[axis] for axis in order)
        image = transposed(graph, op.input, order).replace(shape=shape)
        return transposed(graph, definition(op, graph, image), (0, 3, 1, 2))

    return export


def along_last_axis(op: Call, graph: Subgraph, apply: Callable[[Tensor], Tensor]) -> Tensor:
    """Apply a builtin that works on the last axis to the operation's axis, which is swapped there and back."""
    order = list(range(rank_of(op.input)))
    axis = axis_of(op.axis, len(order))
    if axis == order[-1]:
        return apply(op.input)
    order[axis], order[-1] = order[-1], order[axis]
    return transposed(graph, apply(transposed(graph, op.input, order)), order)


def as_float(graph: Subgraph, tensor: Tensor, like: Operand = FLOAT32) -> Tensor:
    """The tensor in the float type of `like`, with a CAST if it has another."""
    return tensor if tensor.type is like.type else graph.add("CAST", tensor, like=like)


def requantized(graph: Subgraph, tensor: Tensor, like: Operand) -> Tensor:
    """The tensor in the type and quantization of `like`, with a QUANTIZE if it is quantized otherwise."""
    if not tensor.type.is_quantized or (tensor.type, tensor.quantization) == (like.type, like.quantization):
        return tensor
    return graph.add("QUANTIZE", tensor, like=like)


def with_sign(operand: Operand, type: OperandType) -> Operand:
    """The 8-bit encoding of the same real values in the signed or the unsigned type."""
    return operand.replace(type=type, zero_point=operand.zero_point + type.bounds[0] - operand.type.bounds[0])


def converted(graph: Subgraph, tensor: Tensor, type: OperandType) -> Tensor:
    """The same real values in the signed or the unsigned type. Weights stay constant, as XNNPACK needs them."""
    like = with_sign(tensor, type)
    if tensor.lifetime is Lifetime.CONSTANT:
        return graph.constant(graph.values(tensor).astype(np.int32) + like.zero_point - tensor.zero_point, like)
    return requantized(graph, tensor, like).replace(shape=tensor.shape)
