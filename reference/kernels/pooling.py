"""Pooling over a sliding window. Padding is never counted."""

import math
from collections.abc import Callable

from jax import lax

from reference.hal import Constraint, limits, require
from reference.kernels._common import activate, in_either_layout, overhangs, window_padding
from reference.kernels.base import Effect, Op, Tensor, kernel


def pool(op: Op, image: Tensor, combine: Callable[[Tensor, Tensor], Tensor], identity: float) -> Tensor:
    """Reduce each window of an NHWC image with `combine`. The padding holds `identity`, and so has no effect."""
    window = op.filter_h, op.filter_w
    limits.check(math.prod(window), limits.WINDOW_CELLS, "cells in a window")
    pads = window_padding(op, window)
    detail = f"a window of {window} could lie wholly within the padding {pads}"
    require(not overhangs(pads, window), Constraint.PADDING_FITS, detail)
    strides = 1, op.stride_h, op.stride_w, 1
    return lax.reduce_window(
        image, image.dtype.type(identity), combine, (1, *window, 1), strides, [(0, 0), *pads, (0, 0)]
    )


def window_mean(op: Op, image: Tensor) -> Tensor:
    """Each window's sum, over the number of its cells that are not padding."""
    cells = lax.full((1, *image.shape[1:3], 1), 1, image.dtype)
    return lax.div(pool(op, image, lax.add, 0), pool(op, cells, lax.add, 0))


@kernel("AVERAGE_POOL_2D")
@in_either_layout
def average_pool_2d(op: Op) -> Tensor:
    return activate(op.activation, window_mean(op, op.input))


@kernel("L2_POOL_2D")
@in_either_layout
def l2_pool_2d(op: Op) -> Tensor:
    return activate(op.activation, lax.sqrt(window_mean(op, lax.square(op.input))))


@kernel("MAX_POOL_2D", Effect.PICKS)
@in_either_layout
def max_pool_2d(op: Op) -> Tensor:
    return activate(op.activation, pool(op, op.input, lax.max, -math.inf))
