"""Convolutions."""

from typing import Any, NamedTuple

from conformance.tflite.exporting._common import (
    SIGNED,
    UNSIGNED,
    attribute,
    converted,
    exporter,
    in_either_layout,
    requantized,
    with_sign,
)
from conformance.tflite.exporting._window import SAME, VALID, explicit_pads, padded, scheme_of, strides
from conformance.tflite.exporting.subgraph import Subgraph, Tensor
from reference.hal import Call, ChannelQuantization, Constraint, Lifetime, Operand, Padding, require


class Operands(NamedTuple):
    """A weighted sum's inputs and its output's encoding, in types that TFLite takes together."""

    image: Tensor
    filter: Tensor
    bias: Tensor
    output: Operand


def in_tflite_types(op: Call, graph: Subgraph, image: Tensor) -> Operands:
    """TFLite has scales per channel only with signed activations, and a lopsided filter only with unsigned."""
    output = op.outputs[0]
    if channels := op.filter.channel_quant:
        scales = tuple(image.scale * scale for scale in channels.scales)
        bias = op.bias
        if bias.shape == (len(scales),):
            bias = graph.revise(bias, channel_quant=ChannelQuantization(0, scales))
        return Operands(converted(graph, image, SIGNED), op.filter, bias, with_sign(output, SIGNED))
    reaches_the_end = op.filter.lifetime is Lifetime.CONSTANT and (graph.values(op.filter) == -128).any()
    if op.filter.type is SIGNED and (op.filter.zero_point or reaches_the_end):
        image, filter = (converted(graph, tensor, UNSIGNED) for tensor in (image, op.filter))
        return Operands(image, filter, op.bias, with_sign(output, UNSIGNED))
    return Operands(image, op.filter, op.bias, output)


def convolve(op: Call, graph: Subgraph, image: Tensor, builtin: str, **options: Any) -> Tensor:
    """Add a forward convolution. Padding that is neither SAME nor VALID becomes a PAD before it."""
    dilation_h, dilation_w = getattr(op, "dilation_h", 1), getattr(op, "dilation_w", 1)
    _, height, width, _ = op.filter.shape
    spans = (height - 1) * dilation_h + 1, (width - 1) * dilation_w + 1
    scheme = scheme_of(op, graph, image, spans)
    image, filter, bias, output = in_tflite_types(op, graph, image)
    result = graph.add(
        builtin,
        padded(op, graph, image) if scheme is None else image,
        filter,
        bias,
        like=output,
        padding=VALID if scheme is None else scheme,
        dilation_w_factor=dilation_w,
        dilation_h_factor=dilation_h,
        fused_activation_function=op.activation,
        **strides(op),
        **options,
    )
    return requantized(graph, result, op.outputs[0])


@exporter("CONV_2D GROUPED_CONV_2D")
@in_either_layout
def conv_2d(op: Call, graph: Subgraph, image: Tensor) -> Tensor:
    # TFLite takes the number of groups to be whatever makes the channels agree.
    channels = graph.extents(image)[3]
    wanted = op.filter.shape[3] * getattr(op, "groups", 1)
    detail = f"the input has {channels} channels, but the filters take {wanted}"
    require(channels == wanted, Constraint.EXTENTS_AGREE, detail)
    return convolve(op, graph, image, "CONV_2D")


@exporter("DEPTHWISE_CONV_2D")
@in_either_layout
def depthwise_conv_2d(op: Call, graph: Subgraph, image: Tensor) -> Tensor:
    # TFLite takes the multiplier to be whatever makes the channels agree.
    channels = op.filter.shape[3]
    wanted = graph.extents(image)[3] * op.multiplier
    detail = f"the filter has {channels} channels, but the input's channels times the multiplier are {wanted}"
    require(channels == wanted, Constraint.EXTENTS_AGREE, detail)
    return convolve(op, graph, image, "DEPTHWISE_CONV_2D", depth_multiplier=op.multiplier)


@exporter("TRANSPOSE_CONV_2D")
@in_either_layout
def transpose_conv_2d(op: Call, graph: Subgraph, image: Tensor) -> Tensor:
    is_explicit = op.padding is None
    shape = uncropped_shape(op, graph, image) if is_explicit else output_shape(op, graph)
    image, filter, bias, output = in_tflite_types(op, graph, image)
    result = graph.add(
        "TRANSPOSE_CONV",
        shape,
        filter,
        image,
        bias,
        like=output,
        padding=SAME if op.padding == Padding.SAME else VALID,
        fused_activation_function=op.activation,
        **strides(op),
    )
    if is_explicit and any(map(any, explicit_pads(op))):
        result = cropped(op, graph, result, graph.values(shape).tolist())
    return requantized(graph, result, op.outputs[0])


def output_shape(op: Call, graph: Subgraph) -> Tensor:
    """The operation's `output_shape` as a tensor, in NHWC order."""
    if not op.nchw:
        return attribute(op, "output_shape")
    detail = f"output_shape is {list(op.output_shape)}, but must have 4 entries"
    require(len(op.output_shape) == 4, Constraint.EXTENTS_AGREE, detail)
    return graph.constant(graph.values(attribute(op, "output_shape"))[[0, 2, 3, 1]])


def uncropped_shape(op: Call, graph: Subgraph, image: Tensor) -> Tensor:
    """The output's shape before explicit padding is cropped, which TFLite must be told.

    A negative tail padding adds cells.
    """
    batches, *sizes, _ = graph.extents(image)
    axes = zip(sizes, op.filter.shape[1:3], (op.stride_h, op.stride_w), explicit_pads(op), strict=True)
    scattered = [(size - 1) * stride + taps + max(0, -tail) for size, taps, stride, (_, tail) in axes]
    require(max(scattered) < 2**31, Constraint.OUTPUT_SIZE, f"the output's size, {scattered}, does not fit an int32")
    return graph.constant([batches, *scattered, op.filter.shape[0]])


def cropped(op: Call, graph: Subgraph, image: Tensor, shape: list[int]) -> Tensor:
    """A transposed convolution's result, of this shape, with its explicit padding sliced off."""
    kept = [size - head - max(0, tail) for size, (head, tail) in zip(shape[1:3], explicit_pads(op), strict=True)]
    require(min(kept) > 0, Constraint.OUTPUT_SIZE, "the padding crops away the whole output")
    begin, size = [0, op.pad_top, op.pad_left, 0], [shape[0], *kept, shape[3]]
    return graph.add("SLICE", image, graph.constant(begin), graph.constant(size))
