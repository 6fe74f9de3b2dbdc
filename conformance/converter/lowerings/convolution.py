"""Convolutions."""

from conformance.converter.emitter import Emitter, lowering
from conformance.converter.graph import Tensor
from conformance.converter.layers.convolution import Convolution, DepthwiseConvolution, TransposedConvolution
from conformance.converter.lowerings._common import window_axes
from reference.hal import Call


@lowering("CONV_2D GROUPED_CONV_2D")
def conv_2d(op: Call, emit: Emitter) -> Tensor:
    layer = Convolution(*window_axes(op), op.nchw, getattr(op, "groups", 1))
    return emit.activated(emit.one(layer, op.input, op.filter, op.bias))


@lowering("DEPTHWISE_CONV_2D")
def depthwise_conv_2d(op: Call, emit: Emitter) -> Tensor:
    layer = DepthwiseConvolution(*window_axes(op), op.multiplier, op.nchw)
    return emit.activated(emit.one(layer, op.input, op.filter, op.bias))


@lowering("TRANSPOSE_CONV_2D")
def transpose_conv_2d(op: Call, emit: Emitter) -> Tensor:
    layer = TransposedConvolution(*window_axes(op), op.nchw, op.output_shape)
    return emit.activated(emit.one(layer, op.input, op.filter, op.bias))
