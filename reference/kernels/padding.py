"""Borders added to a tensor."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from reference.hal import Constraint, require
from reference.kernel import Effect, Op, Tensor, kernel
from reference.kernels._extents import require_pairs


def bordered(op: Op, value: Any) -> Tensor:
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
    for extent, pad in zip(op.input.shape, op.paddings, strict=True):
        require(max(pad) < extent + op.symmetric, Constraint.PADDING_FITS, f"a mirror of {max(pad)} on {extent}")
    return jnp.pad(op.input, op.paddings, "symmetric" if op.symmetric else "reflect")
