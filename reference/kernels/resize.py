"""Resizing an image. Sizes and sampling positions are worked out in float32, as in Android."""

import math

import jax.numpy as jnp
import numpy as np

from reference.hal import Array, Constraint, limits, require
from reference.kernels._common import in_either_layout
from reference.kernels.base import Effect, Op, Tensor, kernel


def output_size(op: Op) -> list[int]:
    """The output's height and width, whether the operation gives them or gives scales."""
    if op.height is None:
        size = [scaled(op, op.input.shape[1], op.scale_h), scaled(op, op.input.shape[2], op.scale_w)]
    else:
        size = [op.height, op.width]
    limits.check(math.prod(size), limits.TENSOR_ELEMENTS, "cells in a resized image")
    return size


def scaled(op: Op, extent: int, scale: float) -> int:
    """An extent times a scale, rounded down. The case is optional where float32 and exact arithmetic disagree."""
    exact = min(int(extent) * scale, 2**40)
    rounded = math.floor(np.float32(exact))
    require(rounded, Constraint.OUTPUT_SIZE, f"an extent of {extent} scaled by {scale} is less than one cell")
    op.optional_if(rounded != math.floor(exact))
    return rounded


def positions(op: Op, old: int, new: int, dtype: type = np.float32) -> Array:
    """Where each output cell's centre or corner falls in the input."""
    corners = int(op.align_corners and new > 1)
    cells = np.arange(new, dtype=dtype) + dtype(0.5 * op.half_pixel_centers)
    if dtype is np.float32:
        return cells * (dtype(int(old) - corners) / dtype(new - corners))
    return cells * (int(old) - corners) / (new - corners)


def take(image: Tensor, cells: Array, axis: int) -> Tensor:
    """The image's rows or columns at these positions, where one outside the image stands for its edge."""
    return jnp.take(image, cells.clip(0, image.shape[axis] - 1).astype(np.int32), axis, mode="clip")


@kernel("RESIZE_BILINEAR")
@in_either_layout
def resize_bilinear(op: Op) -> Tensor:
    image = op.input
    for axis, new in enumerate(output_size(op), 1):
        at = positions(op, image.shape[axis], new, np.float64) - 0.5 * op.half_pixel_centers
        fraction = np.expand_dims(at % 1, tuple(range(1, 4 - axis))).astype(image.dtype)
        op.accumulates(image.shape[axis] ** 2)  # a position's error grows with the position
        before = np.floor(at)
        image = take(image, before, axis) * (1 - fraction) + take(image, before + 1, axis) * fraction
    return image


@kernel("RESIZE_NEAREST_NEIGHBOR", Effect.COPIES)
@in_either_layout
def resize_nearest_neighbor(op: Op) -> Tensor:
    image = op.input
    for axis, new in enumerate(output_size(op), 1):
        rounded, exact = (
            np.floor(positions(op, image.shape[axis], new, dtype) + 0.5 * op.align_corners)
            for dtype in (np.float32, np.float64)
        )
        if (rounded != exact).any():  # which cell is nearest depends on the precision
            op.undefined_if(True)
        image = take(image, rounded, axis)
    return image
