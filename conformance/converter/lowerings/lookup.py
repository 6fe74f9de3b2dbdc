"""Selection by index, by key, by hash or by chance."""

from collections.abc import Sequence

from conformance.converter.dims import positive_axis
from conformance.converter.emitter import Emitter, lowering, rank_of
from conformance.converter.graph import Tensor
from conformance.converter.layers.lookup import Gather, HashtableLookup, LshProjection, Multinomial
from conformance.converter.lowerings._common import check_indices
from reference.hal import Call

DENSE, SPARSE = 2, 3  # of LSH_PROJECTION's types


@lowering("GATHER")
def gather(op: Call, emit: Emitter) -> Tensor:
    axis = positive_axis(op.axis, rank_of(op.input))
    check_indices(op.indices, op.input.shape[axis])
    return emit.one(Gather(axis), op.input, op.indices)


@lowering("EMBEDDING_LOOKUP")
def embedding_lookup(op: Call, emit: Emitter) -> Tensor:
    check_indices(op.lookups, op.values.shape[0])
    return emit.one(Gather(0), op.values, op.lookups)


@lowering("HASHTABLE_LOOKUP")
def hashtable_lookup(op: Call, emit: Emitter) -> Sequence[Tensor]:
    return emit.several(HashtableLookup(), op.lookups, op.keys, op.values)


@lowering("LSH_PROJECTION")
def lsh_projection(op: Call, emit: Emitter) -> Tensor:
    layer = LshProjection(dense=op.projection == DENSE, adds_offsets=op.projection == SPARSE)
    return emit.one(layer, op.seeds, op.input, op.weights)


@lowering("RANDOM_MULTINOMIAL")
def random_multinomial(op: Call, emit: Emitter) -> Tensor:
    return emit.one(Multinomial(op.samples), op.logits, op.seeds)
