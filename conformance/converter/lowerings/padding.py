"""Borders added to a tensor."""

from conformance.converter.emitter import Emitter, lowering, rank_of
from conformance.converter.graph import Tensor
from conformance.converter.layers.padding import MirrorPad, Pad
from conformance.converter.lowerings._common import paddings_for
from reference.hal import Call


@lowering("PAD")
def pad(op: Call, emit: Emitter) -> Tensor:
    return emit.one(Pad(paddings_for(op, rank_of(op.input))), op.input)


@lowering("PAD_V2")
def pad_v2(op: Call, emit: Emitter) -> Tensor:
    return emit.one(Pad(paddings_for(op, rank_of(op.input))), op.input, op.value)


@lowering("MIRROR_PAD")
def mirror_pad(op: Call, emit: Emitter) -> Tensor:
    return emit.one(MirrorPad(paddings_for(op, rank_of(op.input)), repeats_edge=bool(op.symmetric)), op.input)
