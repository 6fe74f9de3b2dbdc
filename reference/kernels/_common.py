"""Pieces of definition that several families share."""

import math
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from reference.hal import Activation, Array, Constraint, Padding, require
from reference.kernels._extents import surely_less
from reference.kernels.base import Op, Tensor


def activate(activation: int, x: Tensor) -> Tensor:
    """Apply the fused activation that has this code in the HAL."""
    match Activation(activation):
        case Activation.NONE:
            return x
        case Activation.TANH:
            return lax.tanh(x)
        case Activation.SIGMOID:
            return jax.nn.sigmoid(x)
        case bounded:
            return clamp(x, *bounded.bounds)


def clamp(x: Tensor, low: Any, high: Any) -> Tensor:
    """As `jnp.clip`, in one operation instead of two."""
    return lax.clamp(x.dtype.type(low), x, x.dtype.type(high))


def round_away(x: Tensor) -> Tensor:
    """Round to the nearest integer, ties away from zero, as C does."""
    return lax.round(x, lax.RoundingMethod.AWAY_FROM_ZERO)


def at_least_1d(x: Tensor) -> Tensor:
    """NNAPI has no tensor of rank 0."""
    return x if x.ndim else x.reshape(1)


def channels_last(op: Op, image: Tensor) -> Tensor:
    """An image in NHWC order, whichever layout the operation has."""
    return lax.transpose(image, (0, 2, 3, 1)) if op.nchw else image


def in_either_layout(definition: Callable[[Op], Tensor]) -> Callable[[Op], Tensor]:
    """Lets a kernel that is written for NHWC take and give NCHW too."""

    @wraps(definition)
    def kernel(op: Op) -> Tensor:
        op.__dict__["input"] = channels_last(op, op.input)
        output = definition(op)
        return lax.transpose(output, (0, 3, 1, 2)) if op.nchw else output

    return kernel


def window_padding(op: Op, spans: tuple[Any, Any]) -> list[tuple[Any, Any]]:
    """The cells to add before and after an NHWC input's height and width, for a window that spans so many."""
    sizes = op.input.shape[1:3]
    strides = op.stride_h, op.stride_w
    if op.padding is None:
        pads = [(op.pad_top, op.pad_bottom), (op.pad_left, op.pad_right)]
    else:
        scheme = "SAME" if op.padding == Padding.SAME else "VALID"
        pads = lax.padtype_to_pads(sizes, spans, strides, scheme)
    for size, span, stride, pad in zip(sizes, spans, strides, pads, strict=True):
        padded = size + sum(pad)
        # One stride short is an empty output; XLA gives that for any shortfall, Android a negative extent.
        detail = f"the window spans {span} cells, but the padded input has only {padded}"
        require(not surely_less(padded + stride, span), Constraint.WINDOW_FITS, detail)
        op.optional_if(surely_less(padded, span))
    op.accumulates(math.prod(spans))
    return pads


def overhangs(pads: list[tuple[Any, Any]], spans: tuple[Any, Any]) -> bool:
    """Whether some padding is as wide as the window, which could then see nothing else."""
    return any(surely_less(span - 1, side) for pad, span in zip(pads, spans, strict=True) for side in pad)


def in_range(indices: Tensor, extent: Any) -> Tensor:
    """For each index, whether an axis of this extent has it."""
    return (indices >= 0) & (indices < extent)


def matmul_t(x: Tensor, weights: Tensor) -> Tensor:
    """Each row of x, times each row of the weights."""
    return lax.dot_general(x, weights, (((x.ndim - 1,), (1,)), ((), ())), precision=lax.Precision.HIGHEST)


def rows_of(table: Tensor | Array, indices: Tensor) -> Tensor:
    """`table[indices]`, where an index past either end stands for that end."""
    return jnp.take(table, indices, 0, mode="clip")


def halves(boxes: Tensor) -> Sequence[Tensor]:
    """The first two and the last two of each four numbers."""
    return lax.split(boxes, (2, 2), boxes.ndim - 1)


def is_ordered(boxes: Tensor) -> Tensor:
    """For each box and each of its two axes, whether it starts no later than it ends."""
    return lax.le(*halves(boxes))
