"""Normalizations."""

from conformance.converter.dims import positive_axis
from conformance.converter.emitter import Emitter, lowering, rank_of
from conformance.converter.graph import Tensor
from conformance.converter.layers.normalization import (
    InstanceNormalization,
    L2Normalization,
    LocalResponseNormalization,
    Softmax,
)
from conformance.converter.lowerings._common import from_attributes
from reference.hal import Call


def axis_of(op: Call) -> int:
    """The operation's axis, counted from the front of its input."""
    return positive_axis(op.axis, rank_of(op.input))


@lowering("SOFTMAX LOG_SOFTMAX")
def softmax(op: Call, emit: Emitter) -> Tensor:
    return emit.one(Softmax(axis_of(op), op.beta, logarithmic=op.operator == "LOG_SOFTMAX"), op.input)


@lowering("L2_NORMALIZATION")
def l2_normalization(op: Call, emit: Emitter) -> Tensor:
    return emit.one(L2Normalization(axis_of(op)), op.input)


@lowering("LOCAL_RESPONSE_NORMALIZATION")
def local_response_normalization(op: Call, emit: Emitter) -> Tensor:
    return emit.one(LocalResponseNormalization(axis_of(op), op.radius, op.bias, op.alpha, op.beta), op.input)


@lowering("INSTANCE_NORMALIZATION")
def instance_normalization(op: Call, emit: Emitter) -> Tensor:
    return emit.one(from_attributes(InstanceNormalization, op), op.input)
