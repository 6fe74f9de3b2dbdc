"""Summaries along axes."""

import math
from collections.abc import Callable

import jax.numpy as jnp
from jax import lax

from reference.hal import Constraint
from reference.kernels._common import at_least_1d
from reference.kernels._extents import axis_of, require_at_least
from reference.kernels.base import Effect, Op, Tensor, kernel


def reduction(operator: str, function: Callable[..., Tensor], effect: Effect = Effect.PICKS) -> None:
    """Register a kernel that reduces its input with `function`, over the axes that the operation lists."""

    @kernel(operator, effect)
    def definition(op: Op) -> Tensor:
        axes = sorted({axis_of(axis, op.input.ndim) for axis in op.axes})
        op.optional_if(len(axes) < len(op.axes))
        op.accumulates(math.prod(op.input.shape[axis] for axis in axes))
        return at_least_1d(function(op.input, tuple(axes), keepdims=op.keep_dims > 0))


reduction("MEAN", jnp.mean, Effect.TRUNCATES)
reduction("REDUCE_SUM", jnp.sum, Effect.ROUNDS)
reduction("REDUCE_PROD", jnp.prod, Effect.ROUNDS)
reduction("REDUCE_MAX", jnp.max)
reduction("REDUCE_MIN", jnp.min)
reduction("REDUCE_ALL", jnp.all)
reduction("REDUCE_ANY", jnp.any)


@kernel("ARGMAX", Effect.PICKS)
def argmax(op: Op) -> Tensor:
    """Of equal values the first wins, as in Android."""
    return at_least_1d(lax.argmax(op.input, axis_of(op.axis, op.input.ndim), jnp.int32))


@kernel("ARGMIN", Effect.PICKS)
def argmin(op: Op) -> Tensor:
    return at_least_1d(lax.argmin(op.input, axis_of(op.axis, op.input.ndim), jnp.int32))


@kernel("TOPK_V2", Effect.PICKS)
def topk_v2(op: Op) -> list[Tensor]:
    """Of equal values the later comes first."""
    last = op.input.ndim - 1
    length = op.input.shape[-1]
    detail = f"k is {op.k}, but the last axis has only {length} values"
    require_at_least(length, op.k, Constraint.SLICE_IN_RANGE, detail)
    ascending = lax.sort((op.input, lax.broadcasted_iota(jnp.int32, op.input.shape, last)), num_keys=2)
    return [lax.slice_in_dim(lax.rev(each, [last]), 0, op.k, axis=last) for each in ascending]
