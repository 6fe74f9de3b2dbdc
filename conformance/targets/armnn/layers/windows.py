"""Convolutions, pooling and resizing, and the fully connected layer that shares their weights' rules."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from conformance.converter import Unsupported
from conformance.converter.dims import agreed, quotient
from conformance.converter.layers.convolution import Convolution, DepthwiseConvolution, TransposedConvolution
from conformance.converter.layers.dense import FullyConnected
from conformance.converter.layers.pooling import Pooling
from conformance.converter.layers.resize import Resize
from conformance.targets.armnn.layers.registry import translates
from conformance.targets.armnn.network import Site, Slot
from reference.hal import Array, ChannelQuantization, Operand

Sliding: TypeAlias = Convolution | DepthwiseConvolution | TransposedConvolution | Pooling
POOLS = {"average": "Average", "l2": "L2", "max": "Max"}


@translates(Convolution)
def convolution(layer: Convolution, site: Site) -> list[Slot]:
    input, filter, bias = site.input(), _values(site, 1), _values(site, 2)
    window = _window(layer, input.shape, filter.shape[1:3])
    filter = _in_layout(filter, layer.nchw)
    if layer.groups == 1:
        return site.finish("Convolution2d", input, **window, **_weights(site, filter, bias))

    # Arm NN has no groups: each has a convolution of its own.
    axis = 1 if layer.nchw else 3
    quotient(input.shape[axis], layer.groups, "input channels into groups")
    size = quotient(agreed("the numbers of filters and of biases", len(filter), len(bias)), layer.groups, "filters")
    assert size
    like_input = [site.tensor(0).replace(shape=None, data=None)] * layer.groups
    results = []
    for group, piece in enumerate(site.network.add("Splitter", [input], like_input, axis=axis, count=layer.groups)):
        own = slice(group * size, (group + 1) * size)
        weights = _weights(site, filter[own], bias[own], own)
        results.append(site.prepare("Convolution2d", site.outputs[0], piece, **window, **weights))
    return site.finish("Concat", *results, axis=axis)


@translates(DepthwiseConvolution)
def depthwise_convolution(layer: DepthwiseConvolution, site: Site) -> list[Slot]:
    """Arm NN's filter is [multiplier, channels, height, width]."""
    input, filter = site.input(), _values(site, 1)
    one, height, width, filters = filter.shape
    channels = input.shape[1 if layer.nchw else 3]
    agreed("the filter's first extent and 1", one, 1)
    agreed("the output channels", filters, channels * layer.multiplier)
    filter = filter.reshape(height, width, channels, layer.multiplier).transpose(3, 2, 0, 1)
    window = _window(layer, input.shape, (height, width))
    return site.finish("DepthwiseConvolution2d", input, **window, **_weights(site, filter, _values(site, 2)))


@translates(TransposedConvolution)
def transposed_convolution(layer: TransposedConvolution, site: Site) -> list[Slot]:
    input, filter = site.input(), _values(site, 1)
    if min(*layer.rows.padding or (0,), *layer.columns.padding or (0,)) < 0:
        raise Unsupported("Arm NN's padding cannot be negative")
    output = layer.output_shape or input.shape
    agreed("output_shape's length and 4", len(output), 4)
    window = _window(layer, output, filter.shape[1:3])
    weights = _weights(site, _in_layout(filter, layer.nchw), _values(site, 2))
    return site.finish("TransposeConvolution2d", input, output_shape=layer.output_shape, **window, **weights)


@translates(FullyConnected)
def fully_connected(layer: FullyConnected, site: Site) -> list[Slot]:
    return site.finish("FullyConnected", site.input(), **_weights(site, _values(site, 1), _values(site, 2)))


@translates(Pooling)
def pooling(layer: Pooling, site: Site) -> list[Slot]:
    window = _window(layer, site.input().shape, layer.window)
    return site.finish("Pooling2d", site.input(), function=POOLS[layer.function], window=layer.window, **window)


@translates(Resize)
def resize(layer: Resize, site: Site) -> list[Slot]:
    scaled = layer.infer(site.input().shape)  # Arm NN resizes only to a size, never by a scale
    return site.finish(
        "Resize",
        site.input(),
        size=scaled[2:] if layer.nchw else scaled[1:3],
        bilinear=layer.method == "bilinear",
        nchw=layer.nchw,
        align_corners=layer.align_corners,
        half_pixel_centers=layer.half_pixel_centers,
    )


def _window(layer: Sliding, image: Sequence[int], taps: Sequence[int]) -> dict[str, object]:
    """Arm NN has only explicit padding."""
    slides, size = (layer.rows, layer.columns), image[2:] if layer.nchw else image[1:3]
    return dict(
        paddings=[slide.padding_for(*along) for slide, *along in zip(slides, size, taps, strict=True)],
        strides=[slide.stride for slide in slides],
        dilations=[slide.dilation for slide in slides],
        nchw=layer.nchw,
    )


def _values(site: Site, at: int) -> Array:
    return np.asarray(site.constant(at).data)


def _in_layout(filter: Array, nchw: bool) -> Array:
    """Unlike the HAL's, Arm NN's filters follow the image's layout."""
    return filter.transpose(0, 3, 1, 2) if nchw else filter


def _weights(site: Site, filter: Array, bias: Array, channels: slice = slice(None)) -> dict[str, Operand]:
    """The node's filter and bias with these values. Arm NN wants the bias's scales spelt out, and exact."""
    input_scale, like_filter, like_bias = site.tensor(0).scale, site.tensor(1), site.tensor(2)
    if like_filter.channel_quant:
        scales = like_filter.channel_quant.scales[channels]
        like_filter = like_filter.replace(channel_quant=ChannelQuantization(0, scales))
        like_bias = like_bias.replace(channel_quant=ChannelQuantization(0, tuple(input_scale * s for s in scales)))
    else:
        like_bias = like_bias.replace(scale=input_scale * like_filter.scale)
    return dict(filter=like_filter.holding(filter), bias=like_bias.holding(bias))
