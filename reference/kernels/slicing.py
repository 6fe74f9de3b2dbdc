"""A regular part of a tensor."""

from jax import lax

from reference.hal import Constraint, require
from reference.kernels._extents import require_at_least, require_length
from reference.kernels.base import Effect, Op, Tensor, kernel


@kernel("SLICE", Effect.COPIES)
def slice_(op: Op) -> Tensor:
    require_length(op.begin, op.input.ndim, "begin")
    require_length(op.size, op.input.ndim, "size")
    ends = []
    for extent, begin, size in zip(op.input.shape, op.begin, op.size, strict=True):
        detail = f"a slice of size {size} from index {begin} does not fit an axis of extent {extent}"
        require(size >= -1, Constraint.SLICE_IN_RANGE, detail)
        require_at_least(extent, begin + max(size, 0), Constraint.SLICE_IN_RANGE, detail)
        ends.append(extent if size == -1 else begin + size)
    return lax.slice(op.input, op.begin, ends)


@kernel("STRIDED_SLICE", Effect.COPIES)
def strided_slice(op: Op) -> Tensor:
    """Indices are clamped as Python clamps a slice's."""
    for name in ("begin", "end", "strides"):
        require_length(op[name], op.input.ndim, name)
    result = op.input
    kept = []
    for axis, extent in enumerate(op.input.shape):
        begin = None if op.begin_mask >> axis & 1 else op.begin[axis]
        end = None if op.end_mask >> axis & 1 else op.end[axis]
        cells = range(int(extent))[begin : end : op.strides[axis]]
        if op.shrink_mask >> axis & 1:
            detail = (
                f"axis {axis} must shrink to one cell, but its slice takes {list(cells[:3])} with stride {cells.step}"
            )
            require(len(cells) == 1 and cells.step > 0, Constraint.UNIT_AXIS, detail)
            op.optional_if(end != op.begin[axis] + 1)
        else:
            kept.append(len(cells))
        op.optional_if(not cells)
        result = take_range(result, cells, axis)
    return result.reshape(kept or [1])


def take_range(x: Tensor, cells: range, axis: int) -> Tensor:
    """The cells of one axis that a range lists, which may be none, or run backwards."""
    if not cells:
        return lax.slice_in_dim(x, 0, 0, axis=axis)
    if cells.step < 0:
        return lax.rev(take_range(x, cells[::-1], axis), [axis])
    return lax.slice_in_dim(x, cells[0], cells[-1] + 1, cells.step, axis)
