"""Functions of several tensors, element by element."""

from conformance.converter.emitter import Emitter, lowering, rank_of
from conformance.converter.graph import Tensor
from conformance.converter.layers.broadcast import Binary, Select
from conformance.converter.lowerings._common import with_rank
from reference.hal import Call


def combine(op: Call, emit: Emitter, a: Tensor, b: Tensor) -> Tensor:
    """Apply the operator to two tensors, after giving them the same rank."""
    rank = max(rank_of(a), rank_of(b))
    return emit.one(Binary(op.operator.lower()), with_rank(emit, a, rank), with_rank(emit, b, rank))


@lowering("ADD SUB MUL DIV")
def arithmetic(op: Call, emit: Emitter) -> Tensor:
    return emit.activated(combine(op, emit, op.a, op.b))


@lowering("MAXIMUM MINIMUM POW LOGICAL_AND LOGICAL_OR EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL")
def binary(op: Call, emit: Emitter) -> Tensor:
    return combine(op, emit, op.a, op.b)


@lowering("PRELU")
def prelu(op: Call, emit: Emitter) -> Tensor:
    return combine(op, emit, op.input, op.alpha)


@lowering("SELECT")
def select(op: Call, emit: Emitter) -> Tensor:
    return emit.one(Select(), op.condition, op.a, op.b)
