"""The same elements in another arrangement."""

import math

import jax.numpy as jnp
from jax import lax

from reference.hal import Constraint, limits, require
from reference.kernels._common import at_least_1d, in_either_layout
from reference.kernels._extents import axis_of, exact_quotient, require_equal, require_length, require_pairs
from reference.kernels.base import Effect, Op, Tensor, kernel


@kernel("RESHAPE", Effect.COPIES)
def reshape(op: Op) -> Tensor:
    detail = f"the new shape is {list(op.shape)}, but it may have no 0 and at most one -1"
    require(op.shape.count(-1) <= 1 and 0 not in op.shape, Constraint.OUTPUT_SIZE, detail)
    limits.check(len(op.shape), limits.RANK, "a tensor's rank")
    stated = math.prod(extent for extent in op.shape if extent != -1)
    refusal = f"{list(op.input.shape)} cannot be reshaped to {list(op.shape)}"
    if -1 in op.shape:
        exact_quotient(op.input.size, stated, refusal + ", because its {} elements do not divide by {}")
    else:
        require_equal(op.input.size, stated, refusal + ", because it has {} elements, not {}", Constraint.OUTPUT_SIZE)
    return op.input.reshape(op.shape)


@kernel("SQUEEZE", Effect.COPIES)
def squeeze(op: Op) -> Tensor:
    if op.axes is None:
        return at_least_1d(op.input.reshape([extent for extent in op.input.shape if int(extent) != 1]))
    axes = {axis_of(axis, op.input.ndim) for axis in op.axes}
    op.optional_if(min(op.axes) < 0 or len(axes) < len(op.axes))
    for axis in axes:
        complaint = f"axis {axis} is squeezed, but its extent is {{}}, not {{}}"
        require_equal(op.input.shape[axis], 1, complaint, Constraint.UNIT_AXIS)
    return at_least_1d(lax.squeeze(op.input, sorted(axes)))


@kernel("EXPAND_DIMS", Effect.COPIES)
def expand_dims(op: Op) -> Tensor:
    return lax.expand_dims(op.input, [axis_of(op.axis, op.input.ndim + 1)])


@kernel("TRANSPOSE", Effect.COPIES)
def transpose(op: Op) -> Tensor:
    if op.permutation is None:
        op.optional_if(op.input.ndim != 2)
        return op.input.transpose()
    detail = f"{list(op.permutation)} is not a permutation of the input's {op.input.ndim} axes"
    require(sorted(op.permutation) == list(range(op.input.ndim)), Constraint.PERMUTATION, detail)
    return lax.transpose(op.input, op.permutation)


@kernel("REVERSE", Effect.COPIES)
def reverse(op: Op) -> Tensor:
    require_length(op.axes, 1, "axes")
    return lax.rev(op.input, [axis_of(op.axes[0], op.input.ndim)])


@kernel("CHANNEL_SHUFFLE", Effect.COPIES)
def channel_shuffle(op: Op) -> Tensor:
    shape = op.input.shape
    axis = axis_of(op.axis, op.input.ndim)
    group_size = exact_quotient(shape[axis], op.groups, "{} channels do not divide into {} groups")
    grouped = op.input.reshape(*shape[:axis], op.groups, group_size, *shape[axis + 1 :])
    return grouped.swapaxes(axis, axis + 1).reshape(shape)


@kernel("DEPTH_TO_SPACE", Effect.COPIES)
@in_either_layout
def depth_to_space(op: Op) -> Tensor:
    batches, height, width, depth = op.input.shape
    block = op.block
    channels = exact_quotient(depth, block * block, "{} channels do not divide among the {} cells of a block")
    blocks = op.input.reshape(batches, height, width, block, block, channels)
    return blocks.swapaxes(2, 3).reshape(batches, height * block, width * block, channels)


def cut_into_blocks(image: Tensor, block_h: int, block_w: int) -> Tensor:
    """An NHWC image as [batch, row, row in block, column, column in block, channel]."""
    batches, height, width, channels = image.shape
    rows = exact_quotient(height, block_h, "a height of {} does not divide into blocks of {}")
    columns = exact_quotient(width, block_w, "a width of {} does not divide into blocks of {}")
    return image.reshape(batches, rows, block_h, columns, block_w, channels)


@kernel("SPACE_TO_DEPTH", Effect.COPIES)
@in_either_layout
def space_to_depth(op: Op) -> Tensor:
    return lax.collapse(cut_into_blocks(op.input, op.block, op.block).swapaxes(2, 3), 3)


@kernel("SPACE_TO_BATCH_ND", Effect.COPIES)
@in_either_layout
def space_to_batch_nd(op: Op) -> Tensor:
    require_length(op.block, 2, "block")
    require_pairs(op.paddings, 2)
    padded = jnp.pad(op.input, [(0, 0), *op.paddings, (0, 0)])
    return lax.collapse(cut_into_blocks(padded, *op.block).transpose(2, 4, 0, 1, 3, 5), 0, 3)


@kernel("BATCH_TO_SPACE_ND", Effect.COPIES)
@in_either_layout
def batch_to_space_nd(op: Op) -> Tensor:
    require_length(op.block, 2, "block")
    blocks, height, width, channels = op.input.shape
    block_h, block_w = op.block
    batches = exact_quotient(blocks, block_h * block_w, "{} batches do not divide among the {} cells of a block")
    interleaved = op.input.reshape(block_h, block_w, batches, height, width, channels).transpose(2, 3, 0, 4, 1, 5)
    return interleaved.reshape(batches, height * block_h, width * block_w, channels)


@kernel("RANK", Effect.COPIES, stored=True)
def rank(op: Op) -> Tensor:
    return jnp.int32(op.input.ndim)
