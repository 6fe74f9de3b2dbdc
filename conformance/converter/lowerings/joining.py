"""Tensors put together, taken apart or repeated."""

from collections.abc import Sequence

from conformance.converter.backend import CONCAT_AXES
from conformance.converter.dims import agreed, positive_axis
from conformance.converter.emitter import Emitter, lowering, rank_of
from conformance.converter.graph import Tensor
from conformance.converter.layers.joining import Concat, Fill, Split, Stack, Tile
from conformance.converter.layers.reshaping import Squeeze, Transpose
from conformance.converter.lowerings._common import with_length, with_rank
from reference.hal import Call, Constraint, InvalidModel, format_shape


@lowering("CONCATENATION")
def concatenation(op: Call, emit: Emitter) -> Tensor:
    """A backend joins only ranks 3 and 4, on some axes, so the inputs are brought there and the result back."""
    rank = rank_of(op.inputs[0])
    axis = positive_axis(op.axis, rank)
    if any(rank_of(piece) != rank for piece in op.inputs):
        shapes = ", ".join(format_shape(piece.shape) for piece in op.inputs)
        raise InvalidModel(Constraint.RANK, f"the inputs must have the same rank, but their shapes are {shapes}")
    added = max(0, 3 - rank)
    pieces = [with_rank(emit, piece, 3) for piece in op.inputs]
    joined = join(emit, pieces, rank + added, axis + added)
    return emit.one(Squeeze(tuple(range(added))), joined) if added else joined


def join(emit: Emitter, pieces: Sequence[Tensor], rank: int, axis: int) -> Tensor:
    """Concatenate tensors of rank 3 or 4. An axis that backends lack is swapped with the one before it, and back."""
    if axis in CONCAT_AXES[rank]:
        return emit.one(Concat(axis), *pieces)
    swap = Transpose((*range(axis - 1), axis, axis - 1, *range(axis + 1, rank)))
    swapped = [emit.one(swap, piece) for piece in pieces]
    joined = emit.one(Concat(axis - 1), *swapped)
    return emit.one(swap, joined)


@lowering("PACK")
def pack(op: Call, emit: Emitter) -> Tensor:
    return emit.one(Stack(positive_axis(op.axis, rank_of(op.inputs[0]) + 1)), *op.inputs)


@lowering("SPLIT")
def split(op: Call, emit: Emitter) -> Sequence[Tensor]:
    agreed("the numbers of splits and of outputs", op.count, len(op.outputs), constraint=Constraint.OPERAND_COUNT)
    return emit.several(Split(positive_axis(op.axis, rank_of(op.input)), op.count), op.input)


@lowering("TILE")
def tile(op: Call, emit: Emitter) -> Tensor:
    return emit.one(Tile(with_length(op, "multiples", rank_of(op.input))), op.input)


@lowering("FILL")
def fill(op: Call, emit: Emitter) -> Tensor:
    return emit.one(Fill(op.shape), op.value)
