"""Tensors put together, taken apart or repeated."""

from collections.abc import Sequence

import jax.numpy as jnp
from jax import lax

from reference.hal import Constraint, limits, require
from reference.kernels._extents import axis_of, exact_quotient, require_length, require_shape
from reference.kernels.base import Effect, Op, Tensor, kernel


@kernel("CONCATENATION", Effect.COPIES)
def concatenation(op: Op) -> Tensor:
    first = op.inputs[0].shape
    axis = axis_of(op.axis, len(first))
    op.optional_if(op.axis < 0)
    for piece in op.inputs:
        detail = f"the first input has rank {len(first)}, but another has rank {piece.ndim}"
        require(piece.ndim == len(first), Constraint.RANK, detail)
        require_shape(piece.shape, (*first[:axis], piece.shape[axis], *first[axis + 1 :]), "an input")
    return lax.concatenate(op.inputs, axis)


@kernel("PACK", Effect.COPIES)
def pack(op: Op) -> Tensor:
    for piece in op.inputs:
        require_shape(piece.shape, op.inputs[0].shape, "an input")
    return jnp.stack(op.inputs, axis_of(op.axis, op.inputs[0].ndim + 1))


@kernel("SPLIT", Effect.COPIES)
def split(op: Op) -> Sequence[Tensor]:
    axis = axis_of(op.axis, op.input.ndim)
    op.optional_if(op.axis < 0)
    detail = f"the input is split into {op.count} parts, but there are {op.output_count} outputs"
    require(op.count == op.output_count, Constraint.OPERAND_COUNT, detail)
    part = exact_quotient(op.input.shape[axis], op.count, "an axis of extent {} does not split into {} equal parts")
    return lax.split(op.input, [part] * op.count, axis)


@kernel("TILE", Effect.COPIES)
def tile(op: Op) -> Tensor:
    require_length(op.multiples, op.input.ndim, "multiples")
    op.optional_if(0 in op.multiples)
    return jnp.tile(op.input, op.multiples)


@kernel("FILL", Effect.COPIES)
def fill(op: Op) -> Tensor:
    limits.check(len(op.shape), limits.RANK, "a tensor's rank")
    op.optional_if(0 in op.shape)
    return lax.broadcast(op.value, op.shape)
