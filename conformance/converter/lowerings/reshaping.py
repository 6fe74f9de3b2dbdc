"""The same elements in another arrangement."""

from conformance.converter.dims import positive_axis
from conformance.converter.emitter import Emitter, lowering, rank_of
from conformance.converter.graph import Tensor
from conformance.converter.layers.reshaping import (
    BatchToSpace,
    ChannelShuffle,
    DepthToSpace,
    ExpandDims,
    Rank,
    Reshape,
    Reverse,
    SpaceToBatch,
    SpaceToDepth,
    Squeeze,
    Transpose,
)
from conformance.converter.lowerings._common import paddings_for, with_length
from reference.hal import Call


@lowering("RESHAPE", any_rank=True)
def reshape(op: Call, emit: Emitter) -> Tensor:
    return emit.one(Reshape(op.shape), op.input)


@lowering("SQUEEZE")
def squeeze(op: Call, emit: Emitter) -> Tensor:
    if op.axes is None:
        return emit.one(Squeeze(), op.input)
    axes = tuple(sorted({positive_axis(axis, rank_of(op.input)) for axis in op.axes}))
    return emit.one(Squeeze(axes), op.input)


@lowering("EXPAND_DIMS")
def expand_dims(op: Call, emit: Emitter) -> Tensor:
    return emit.one(ExpandDims(positive_axis(op.axis, rank_of(op.input) + 1)), op.input)


@lowering("TRANSPOSE")
def transpose(op: Call, emit: Emitter) -> Tensor:
    permutation = op.permutation or tuple(reversed(range(rank_of(op.input))))
    return emit.one(Transpose(permutation), op.input)


@lowering("REVERSE")
def reverse(op: Call, emit: Emitter) -> Tensor:
    (axis,) = with_length(op, "axes", 1)
    return emit.one(Reverse(positive_axis(axis, rank_of(op.input))), op.input)


@lowering("CHANNEL_SHUFFLE")
def channel_shuffle(op: Call, emit: Emitter) -> Tensor:
    return emit.one(ChannelShuffle(positive_axis(op.axis, rank_of(op.input)), op.groups), op.input)


@lowering("DEPTH_TO_SPACE")
def depth_to_space(op: Call, emit: Emitter) -> Tensor:
    return emit.one(DepthToSpace(op.block, op.nchw), op.input)


@lowering("SPACE_TO_DEPTH")
def space_to_depth(op: Call, emit: Emitter) -> Tensor:
    return emit.one(SpaceToDepth(op.block, op.nchw), op.input)


@lowering("SPACE_TO_BATCH_ND")
def space_to_batch_nd(op: Call, emit: Emitter) -> Tensor:
    return emit.one(SpaceToBatch(with_length(op, "block", 2), paddings_for(op, 2), op.nchw), op.input)


@lowering("BATCH_TO_SPACE_ND")
def batch_to_space_nd(op: Call, emit: Emitter) -> Tensor:
    return emit.one(BatchToSpace(with_length(op, "block", 2), op.nchw), op.input)


@lowering("RANK", any_rank=True)
def rank(op: Call, emit: Emitter) -> Tensor:
    return emit.one(Rank(), op.input)
