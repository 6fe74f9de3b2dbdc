"""A regular part of a tensor."""

from conformance.converter.emitter import Emitter, lowering, rank_of
from conformance.converter.graph import Tensor
from conformance.converter.layers.slicing import Range, Slice, StridedSlice
from conformance.converter.lowerings._common import with_length
from reference.hal import Call


@lowering("SLICE")
def slice_(op: Call, emit: Emitter) -> Tensor:
    rank = rank_of(op.input)
    return emit.one(Slice(with_length(op, "begin", rank), with_length(op, "size", rank)), op.input)


@lowering("STRIDED_SLICE")
def strided_slice(op: Call, emit: Emitter) -> Tensor:
    rank = rank_of(op.input)
    begins, ends, strides = (with_length(op, name, rank) for name in ("begin", "end", "strides"))
    bounds = zip(begins, ends, strides, strict=True)
    ranges = tuple(
        Range(
            None if op.begin_mask & (1 << axis) else begin,
            None if op.end_mask & (1 << axis) else end,
            stride,
            shrinks=bool(op.shrink_mask & (1 << axis)),
        )
        for axis, (begin, end, stride) in enumerate(bounds)
    )
    return emit.one(StridedSlice(ranges), op.input)
