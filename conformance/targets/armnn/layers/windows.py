"""Convolutions, pooling and resizing, and the fully connected layer that shares their weights' rules."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from conformance.converter import Unsupported
from conformance.converter.dims import agreed, exactly, quotient
from conformance.converter.layers.convolution import Convolution, DepthwiseConvolution, TransposedConvolution
from conformance.converter.layers.dense import FullyConnected
from conformance.converter.layers.pooling import Pooling
from conformance.converter.layers.resize import Resize
from conformance.converter.layers.window import WindowAxis
from conformance.targets.armnn.layers.registry import translates
from conformance.targets.armnn.network import NodeBuilder, Slot
from reference.hal import Array, ChannelQuantization, Operand

Windowed: TypeAlias = Convolution | DepthwiseConvolution | TransposedConvolution | Pooling
POOLS = {"average": "Average", "l2": "L2", "max": "Max"}


@translates(Convolution)
def convolution(layer: Convolution, builder: NodeBuilder) -> list[Slot]:
    input = builder.input()
    filter, bias = _values(builder, 1), _values(builder, 2)
    window = _window(layer, input.shape, filter.shape[1:3])
    filter = _in_layout(filter, layer.nchw)
    if layer.groups == 1:
        return builder.finish("Convolution2d", input, **window, **_weights(builder, filter, bias))

    # Arm NN has no groups: each has a convolution of its own.
    axis = 1 if layer.nchw else 3
    quotient(input.shape[axis], layer.groups, "{} input channels do not divide into {} groups")
    filters = agreed("the numbers of filters and of biases", len(filter), len(bias))
    group_size = quotient(filters, layer.groups, "{} output channels do not divide into {} groups")
    assert group_size
    like_input = [builder.tensor(0).replace(shape=None, data=None)] * layer.groups
    pieces = builder.network.add("Splitter", [input], like_input, axis=axis, count=layer.groups)
    results = []
    for group, piece in enumerate(pieces):
        own = slice(group * group_size, (group + 1) * group_size)
        weights = _weights(builder, filter[own], bias[own], own)
        results.append(builder.prepare("Convolution2d", builder.outputs[0], piece, **window, **weights))
    return builder.finish("Concat", *results, axis=axis)


@translates(DepthwiseConvolution)
def depthwise_convolution(layer: DepthwiseConvolution, builder: NodeBuilder) -> list[Slot]:
    """Arm NN's filter is [multiplier, channels, height, width]."""
    input, filter = builder.input(), _values(builder, 1)
    one, height, width, filters = filter.shape
    channels = input.shape[1 if layer.nchw else 3]
    exactly(one, 1, "the filter's first extent")
    agreed("the filter's channels and the input's channels times the multiplier", filters, channels * layer.multiplier)
    filter = filter.reshape(height, width, channels, layer.multiplier).transpose(3, 2, 0, 1)
    window = _window(layer, input.shape, (height, width))
    return builder.finish("DepthwiseConvolution2d", input, **window, **_weights(builder, filter, _values(builder, 2)))


@translates(TransposedConvolution)
def transposed_convolution(layer: TransposedConvolution, builder: NodeBuilder) -> list[Slot]:
    input, filter = builder.input(), _values(builder, 1)
    if any(axis.padding and min(axis.padding) < 0 for axis in (layer.rows, layer.columns)):
        raise Unsupported("Arm NN's padding cannot be negative")
    output = layer.output_shape or input.shape
    exactly(len(output), 4, "the length of output_shape")
    window = _window(layer, output, filter.shape[1:3])
    weights = _weights(builder, _in_layout(filter, layer.nchw), _values(builder, 2))
    return builder.finish("TransposeConvolution2d", input, output_shape=layer.output_shape, **window, **weights)


@translates(FullyConnected)
def fully_connected(layer: FullyConnected, builder: NodeBuilder) -> list[Slot]:
    return builder.finish(
        "FullyConnected", builder.input(), **_weights(builder, _values(builder, 1), _values(builder, 2))
    )


@translates(Pooling)
def pooling(layer: Pooling, builder: NodeBuilder) -> list[Slot]:
    window = _window(layer, builder.input().shape, layer.window)
    return builder.finish("Pooling2d", builder.input(), function=POOLS[layer.function], window=layer.window, **window)


@translates(Resize)
def resize(layer: Resize, builder: NodeBuilder) -> list[Slot]:
    scaled = layer.infer(builder.input().shape)  # Arm NN resizes only to a size, never by a scale
    return builder.finish(
        "Resize",
        builder.input(),
        size=scaled[2:] if layer.nchw else scaled[1:3],
        bilinear=layer.method == "bilinear",
        nchw=layer.nchw,
        align_corners=layer.align_corners,
        half_pixel_centers=layer.half_pixel_centers,
    )


def _window(layer: Windowed, image: Sequence[int], taps: Sequence[int]) -> dict[str, object]:
    """The descriptor's fields for a window of `taps` on an image of this shape. Arm NN has only explicit padding."""
    axes = layer.rows, layer.columns
    height, width = image[2:] if layer.nchw else image[1:3]
    return dict(
        paddings=[_padding_of(layer.rows, height, taps[0]), _padding_of(layer.columns, width, taps[1])],
        strides=[axis.stride for axis in axes],
        dilations=[axis.dilation for axis in axes],
        nchw=layer.nchw,
    )


def _values(builder: NodeBuilder, at: int) -> Array:
    return np.asarray(builder.constant(at).data)


def _in_layout(filter: Array, nchw: bool) -> Array:
    """Unlike the HAL's, Arm NN's filters follow the image's layout."""
    return filter.transpose(0, 3, 1, 2) if nchw else filter


def _weights(builder: NodeBuilder, filter: Array, bias: Array, channels: slice = slice(None)) -> dict[str, Operand]:
    """The node's filter and bias with these values. Arm NN wants the bias's scales spelt out, and exact."""
    input_scale = builder.tensor(0).scale
    like_filter, like_bias = builder.tensor(1), builder.tensor(2)
    if like_filter.channel_quant:
        scales = like_filter.channel_quant.scales[channels]
        like_filter = like_filter.replace(channel_quant=ChannelQuantization(0, scales))
        bias_scales = tuple(input_scale * scale for scale in scales)
        like_bias = like_bias.replace(channel_quant=ChannelQuantization(0, bias_scales))
    else:
        like_bias = like_bias.replace(scale=input_scale * like_filter.scale)
    return dict(filter=like_filter.holding(filter), bias=like_bias.holding(bias))


def _padding_of(axis: WindowAxis, size: int, taps: int) -> tuple[int, int]:
    """The cells added before and after an input of this size. SAME puts the odd cell after."""
    if axis.padding is not None:
        return axis.padding
    last_step = size % axis.stride or axis.stride  # the cells from the window's last position to the end
    needed = max(0, axis.span(taps) - last_step)
    return needed // 2, needed - needed // 2
