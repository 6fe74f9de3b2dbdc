"""Summaries along axes."""

from collections.abc import Sequence

from conformance.converter.dims import positive_axis
from conformance.converter.emitter import Emitter, lowering, rank_of
from conformance.converter.graph import Tensor
from conformance.converter.layers.reduction import Reduce, TopK
from reference.hal import Call


@lowering("MEAN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_SUM")
def reduce(op: Call, emit: Emitter) -> Tensor:
    axes = tuple(sorted({positive_axis(axis, rank_of(op.input)) for axis in op.axes}))
    function = op.operator.removeprefix("REDUCE_").lower()
    return emit.one(Reduce(function, axes, keep_dims=op.keep_dims > 0), op.input)


@lowering("ARGMAX ARGMIN")
def arg_extreme(op: Call, emit: Emitter) -> Tensor:
    axis = positive_axis(op.axis, rank_of(op.input))
    return emit.one(Reduce(op.operator.lower(), (axis,)), op.input)


@lowering("TOPK_V2")
def topk_v2(op: Call, emit: Emitter) -> Sequence[Tensor]:
    return emit.several(TopK(op.k), op.input)
