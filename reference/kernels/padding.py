"""Borders added to a tensor."""

from typing import Any

import numpy as np
from jax import lax

from reference.hal import Constraint
from reference.kernels._extents import require_at_least, require_pairs
from reference.kernels.base import Effect, Op, Tensor, kernel


def bordered(op: Op, value: Any) -> Tensor:
    """The input, padded with this value as its `paddings` say."""
    require_pairs(op.paddings, op.input.ndim)
    return lax.pad(op.input, value.astype(op.input.dtype), [(before, after, 0) for before, after in op.paddings])


@kernel("PAD", Effect.COPIES)
def pad(op: Op) -> Tensor:
    return bordered(op, np.float64(0))


@kernel("PAD_V2", Effect.COPIES, stored=True)
def pad_v2(op: Op) -> Tensor:
    if (type := op.encoding["input"].type).is_quantized:
        op.undefined_if((op.value < type.bounds[0]) | (op.value > type.bounds[1]))
    return bordered(op, op.value)


@kernel("MIRROR_PAD", Effect.COPIES)
def mirror_pad(op: Op) -> Tensor:
    require_pairs(op.paddings, op.input.ndim)
    result = op.input
    skipped = 0 if op.symmetric else 1  # a reflection does not repeat the edge itself
    for axis, (extent, (before, after)) in enumerate(zip(op.input.shape, op.paddings, strict=True)):
        widest = max(before, after)
        detail = f"an axis of extent {extent} is too short to mirror {widest} cells of padding"
        require_at_least(extent, widest + skipped, Constraint.PADDING_FITS, detail)
        if widest:
            head = lax.slice_in_dim(result, skipped, skipped + before, axis=axis)
            tail = lax.slice_in_dim(result, extent - skipped - after, extent - skipped, axis=axis)
            result = lax.concatenate([lax.rev(head, [axis]), result, lax.rev(tail, [axis])], axis)
    return result
