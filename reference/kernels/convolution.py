"""Convolutions, on NHWC images and OHWI filters."""

import math
from functools import partial, reduce
from numbers import Integral
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from reference.hal import Constraint, Padding, require
from reference.kernels._common import in_either_layout, overhangs, window_padding
from reference.kernels._extents import (
    exact_quotient,
    is_empty,
    require_equal,
    require_length,
    require_shapes,
    surely_less,
)
from reference.kernels._fixed_point import centred, with_bias_and_activation
from reference.kernels.base import Op, Tensor, kernel

convolve = partial(
    lax.conv_general_dilated, dimension_numbers=("NHWC", "OHWI", "NHWC"), precision=lax.Precision.HIGHEST
)


@kernel("CONV_2D", stored=True)
@in_either_layout
def conv_2d(op: Op) -> Tensor:
    return grouped(op, centred(op, "filter"), groups=1)


@kernel("GROUPED_CONV_2D", stored=True)
@in_either_layout
def grouped_conv_2d(op: Op) -> Tensor:
    exact_quotient(op.filter.shape[0], op.groups, "{} output channels do not divide into {} groups")
    return grouped(op, centred(op, "filter"), op.groups)


@kernel("DEPTHWISE_CONV_2D", stored=True)
@in_either_layout
def depthwise_conv_2d(op: Op) -> Tensor:
    channels = op.input.shape[3]
    require_equal(op.filter.shape[0], 1, "the filter's first extent is {}, but must be {}")
    filtered = exact_quotient(
        op.filter.shape[3], op.multiplier, "the filter's {} channels do not divide by the multiplier, {}"
    )
    require_equal(channels, filtered, "the input has {} channels, but the filter and the multiplier are for {}")
    op.optional_if(is_empty(op.input))
    return grouped(op, centred(op, "filter").transpose(3, 1, 2, 0), groups=channels)


def grouped(op: Op, filter: Tensor, groups: int) -> Tensor:
    """Each group of input channels is convolved with its own share of the filters."""
    require_equal(op.input.shape[3], filter.shape[3] * groups, "the input has {} channels, but the filters take {}")
    require_shapes(op, bias=filter.shape[:1])
    strides = op.stride_h, op.stride_w
    dilations = (op.dilation_h, op.dilation_w) if op.has("dilation_h") else (1, 1)
    spans = (filter.shape[1] - 1) * dilations[0] + 1, (filter.shape[2] - 1) * dilations[1] + 1
    pads = window_padding(op, spans)
    op.optional_if(overhangs(pads, spans))
    op.accumulates(math.prod(filter.shape[1:]))
    image = centred(op, "input")
    if is_large_and_depthwise(image, filter):
        return with_bias_and_activation(op, sum_of_taps(image, filter, strides, pads, dilations))
    # The convolution itself pads only by numbers, so padding that depends on an unknown extent is added first.
    if not all(isinstance(side, Integral) for pad in pads for side in pad):
        image = jnp.pad(image, [(0, 0), *pads, (0, 0)])
        pads = [(0, 0), (0, 0)]
    products = convolve(image, filter, strides, pads, rhs_dilation=dilations, feature_group_count=groups)
    return with_bias_and_activation(op, products)


def is_large_and_depthwise(image: Tensor, filter: Tensor) -> bool:
    """Whether `sum_of_taps` applies, and repays its longer trace: one small filter a channel, on a large image."""
    fits = surely_less(filter.shape[1] * filter.shape[2], 50) and filter.shape[3] == 1
    return fits and filter.shape[0] == image.shape[3] and surely_less(2048, image.size)


def sum_of_taps(image: Tensor, filter: Tensor, strides: Any, pads: Any, dilations: Any) -> Tensor:
    """A depthwise convolution as shifted slices, which XLA runs some forty times faster on a CPU."""
    padded = jnp.pad(image, [(0, 0), *pads, (0, 0)])
    taps = filter.shape[1:3]

    def shifted(axis: int, tap: int) -> slice:
        end = max(0, padded.shape[axis + 1] - (taps[axis] - 1 - tap) * dilations[axis])
        return slice(tap * dilations[axis], end, strides[axis])

    terms = (
        padded[:, shifted(0, row), shifted(1, column)] * filter[:, row, column, 0] for row, column in np.ndindex(taps)
    )
    return reduce(jnp.add, terms)


@kernel("TRANSPOSE_CONV_2D", stored=True)
@in_either_layout
def transpose_conv_2d(op: Op) -> Tensor:
    """Each input cell scatters the filter into the output: a convolution of the spread input by the flipped filter."""
    require_equal(op.input.shape[3], op.filter.shape[3], "the input has {} channels, but the filters take {}")
    require_shapes(op, bias=op.filter.shape[:1])
    op.accumulates(math.prod(op.filter.shape[1:]))
    strides = op.stride_h, op.stride_w
    if op.padding is None:
        crops = [(op.pad_top, op.pad_bottom), (op.pad_left, op.pad_right)]
        op.optional_if(op.pad_bottom < 0 or op.pad_right < 0)
    else:
        crops = crops_for_output_shape(op)
    op.optional_if(is_empty(op.input))
    zero = op.input.dtype.type(0)
    # `lax.pad` takes (before, after, between) for each axis, and crops where those are negative.
    gaps = [(0, 0, stride - 1) for stride in strides]
    spread = lax.pad(centred(op, "input"), zero, [(0, 0, 0), *gaps, (0, 0, 0)])
    window = op.filter.shape[1:3]
    margins = [(taps - 1 - head, taps - 1 - tail, 0) for taps, (head, tail) in zip(window, crops, strict=True)]
    for size, taps, margin in zip(spread.shape[1:3], window, margins, strict=True):
        is_cropped_away = surely_less(size + sum(margin), taps)
        require(not is_cropped_away, Constraint.OUTPUT_SIZE, "the padding crops away the whole output")
    padded = lax.pad(spread, zero, [(0, 0, 0), *margins, (0, 0, 0)])
    flipped = lax.rev(centred(op, "filter"), (1, 2))
    return with_bias_and_activation(op, convolve(padded, flipped, (1, 1), "VALID"))


def crops_for_output_shape(op: Op) -> list[tuple[int, int]]:
    """The cells to crop before and after the height and the width, to leave `output_shape`.

    That must be a shape that the forward convolution takes to the input's.
    """
    require_length(op.output_shape, 4, "output_shape")
    if op.nchw:
        batches, channels, height, width = op.output_shape
    else:
        batches, height, width, channels = op.output_shape
    constraint = Constraint.OUTPUT_SIZE
    detail = f"output_shape is {list(op.output_shape)}, but only its batches may be 0"
    require(height and width and channels, constraint, detail)
    require_equal(op.filter.shape[0], channels, "there are {} filters, but output_shape has {} channels", constraint)
    require_equal(op.input.shape[0], batches, "the input has {} batches, but output_shape has {}", constraint)
    scheme = "SAME" if op.padding == Padding.SAME else "VALID"
    crops = []
    for axis, size, stride in ((1, height, op.stride_h), (2, width, op.stride_w)):
        taps = op.filter.shape[axis]
        ((head, tail),) = lax.padtype_to_pads([size], [taps], [stride], scheme)
        positions = len(range(0, size + head + tail - taps + 1, stride))
        require(positions, constraint, f"output_shape has an extent of {size}, which is less than the filter's {taps}")
        complaint = f"the input has an extent of {{}}, but output_shape's {size} needs one of {{}}"
        require_equal(op.input.shape[axis], positions, complaint, constraint)
        scattered = (positions - 1) * stride + taps
        op.optional_if(scheme == "VALID" and size != scattered)
        crops.append((head, scattered - head - size))
    return crops
