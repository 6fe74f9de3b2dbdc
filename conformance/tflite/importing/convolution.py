"""Convolutions, pools and matrix products."""

from typing import Any

import numpy as np

from conformance.tflite.importing.flatbuffer import Unreadable
from conformance.tflite.importing.registry import importer
from conformance.tflite.importing.source_operator import SourceOperator, known_shape
from reference.hal import Operand, OperandType, Padding

PADDINGS = {0: Padding.SAME, 1: Padding.VALID}


def window(node: SourceOperator) -> dict[str, Any]:
    """The HAL's padding, stride and activation attributes, from a convolution's or a pool's options."""
    options = node.options
    if options["padding"] not in PADDINGS:
        raise Unreadable(f"its padding is {options['padding']}, neither SAME nor VALID")
    strides = dict(stride_w=options["stride_w"], stride_h=options["stride_h"])
    return dict(padding=PADDINGS[options["padding"]], **strides, activation=node.activation)


def dilations(node: SourceOperator) -> dict[str, int]:
    """The HAL's dilation attributes. They are left out when both are 1, since only the form of HAL 1.2 has them."""
    width, height = node.options["dilation_w_factor"], node.options["dilation_h_factor"]
    return {} if width == height == 1 else dict(dilation_w=width, dilation_h=height)


def weighted(node: SourceOperator, input: Operand, filter: Operand, bias: Operand | None, units: int) -> dict[str, Any]:
    """The HAL's input, filter and bias, for a filter with `units` output channels.

    The HAL wants a bias, with exactly the scale of the products, and float weights for a float input.
    """
    if input.type.is_float:
        filter = node.float_weights(filter)
        like = Operand(input.type)
    elif (
        filter.type is OperandType.TENSOR_QUANT8_ASYMM_SIGNED
        and filter.zero_point
        and node.builtin != "FULLY_CONNECTED"
    ):
        raise Unreadable("its INT8 filter has a zero point, which only some of LiteRT's kernels heed")
    else:
        with np.errstate(over="ignore"):
            like = Operand(OperandType.TENSOR_INT32, scale=float(np.float32(input.scale * filter.scale)))
    if bias is None:
        bias = node.constant(np.zeros(units, np.int8), like)
    elif bias.data is not None and bias.type is like.type:
        bias = bias.replace(scale=like.scale)
    return dict(input=input, filter=filter, bias=bias)


def input_channels(node: SourceOperator) -> int | None:
    """The first input's last extent, if it is known."""
    shape = node.input().shape
    return shape[-1] if shape else None


@importer("CONV_2D")
def conv_2d(node: SourceOperator) -> Operand:
    """TFLite takes the number of groups to be whatever makes the channels agree."""
    operands = weighted(node, node.input(0), node.input(1), node.optional(2), units=node.extent(1, 0, rank=4))
    groups = (input_channels(node) or 0) // node.extent(1, 3)
    if groups > 1:
        return node.add("GROUPED_CONV_2D", **operands, **window(node), **dilations(node), groups=groups)
    return node.add("CONV_2D", **operands, **window(node), **dilations(node))


@importer("DEPTHWISE_CONV_2D")
def depthwise_conv_2d(node: SourceOperator) -> Operand:
    """The multiplier is whatever makes the channels agree, as in TFLite: old converters wrote the option wrongly."""
    units = node.extent(1, 3, rank=4)
    if node.input().type.is_float and node.input(1).type.is_quantized and not node.input(1).channel_quant and units > 1:
        raise Unreadable("on floats, LiteRT reads a scale for each channel of its filter, which has only one")
    channels = input_channels(node)
    operands = weighted(node, node.input(0), node.input(1), node.optional(2), units)
    multiplier = units // channels if channels else node.options["depth_multiplier"]
    return node.add("DEPTHWISE_CONV_2D", **operands, **window(node), **dilations(node), multiplier=multiplier)


@importer("TRANSPOSE_CONV")
def transpose_conv(node: SourceOperator) -> Operand:
    operands = weighted(node, node.input(2), node.input(1), node.optional(3), units=node.extent(1, 0, rank=4))
    return node.add("TRANSPOSE_CONV_2D", **operands, **window(node), output_shape=node.integers(0, count=4))


@importer("AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D")
def pool_2d(node: SourceOperator) -> Operand:
    size = dict(filter_w=node.options["filter_width"], filter_h=node.options["filter_height"])
    return node.add(node.builtin, input=node.input(), **window(node), **size)


@importer("FULLY_CONNECTED")
def fully_connected(node: SourceOperator) -> Operand:
    if node.options["weights_format"]:
        raise Unreadable("NNAPI has no shuffled weights")
    input = node.input(0)
    units, depth = node.extent(1, 0, rank=2), node.extent(1, 1)
    leading = node.shape(0)[:-1] if node.options["keep_num_dims"] else (None,)
    if leading.count(None) > 1 and len(leading) <= 3:
        return along_unknown_axes(node, units, depth)
    if input.shape and len(input.shape) not in (2, 3, 4):
        input = node.add("RESHAPE", input, input=input, shape=[-1, depth])
    operands = weighted(node, input, node.input(1), node.optional(2), units)
    if operands["filter"].channel_quant:  # only the HAL's convolutions have scales per channel
        pixels = node.reshaped(input, [None, 1, 1, depth])
        return node.reshaped(as_a_convolution(node, pixels, units, depth), [*leading, units])
    rows = node.add("FULLY_CONNECTED", **operands, activation=node.activation)
    return rows if len(leading) == 1 else node.reshaped(rows, [*leading, units])


def along_unknown_axes(node: SourceOperator, units: int, depth: int) -> Operand:
    """No RESHAPE can bring back several unknown extents, but a convolution keeps them."""
    if len(node.shape()) == 4:
        return as_a_convolution(node, node.input(), units, depth)
    pixels = node.add("EXPAND_DIMS", node.input(), input=node.input(), axis=2)
    return node.add("SQUEEZE", input=as_a_convolution(node, pixels, units, depth), axes=[2])


def as_a_convolution(node: SourceOperator, pixels: Operand, units: int, depth: int) -> Operand:
    """A fully connected layer as a 1x1 convolution."""
    filter = node.input(1).holding(node.values(1).reshape(units, 1, 1, depth))
    operands = weighted(node, pixels, filter, node.optional(2), units)
    return node.add("CONV_2D", **operands, padding=Padding.VALID, stride_w=1, stride_h=1, activation=node.activation)


@importer("BATCH_MATMUL")
def batch_matmul(node: SourceOperator) -> Operand:
    """TFLite broadcasts the batch axes, and the HAL wants them equal."""
    a, b = node.input(0), node.input(1)
    b = node.float_weights(b) if a.type.is_float else b
    adjoints = dict(adjoint_a=node.options["adj_x"], adjoint_b=node.options["adj_y"])
    return node.add("BATCH_MATMUL", a=batched_like(node, a, b), b=batched_like(node, b, a), **adjoints)


def batched_like(node: SourceOperator, matrices: Operand, other: Operand) -> Operand:
    """The matrices, repeated along each batch axis that the other operand has and they lack."""
    while len(known_shape(matrices)) < len(known_shape(other)):
        matrices = node.add("EXPAND_DIMS", matrices, input=matrices, axis=0)
    shape = known_shape(matrices)
    wanted = (1,) * (len(shape) - len(known_shape(other))) + known_shape(other)
    multiples = [theirs if ours == 1 else 1 for ours, theirs in zip(shape[:-2], wanted, strict=False)]
    if None in multiples:
        raise Unreadable("NNAPI's BATCH_MATMUL does not broadcast, and the batch's size is not known")
    if set(multiples) <= {1}:
        return matrices
    return node.add("TILE", matrices, input=matrices, multiples=[*multiples, 1, 1])
