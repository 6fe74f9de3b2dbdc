"""Matrix products."""

from conformance.converter.emitter import Emitter, lowering
from conformance.converter.graph import Tensor
from conformance.converter.layers.dense import BatchMatMul, Flatten, FullyConnected
from conformance.converter.lowerings._common import from_attributes
from reference.hal import Call


@lowering("FULLY_CONNECTED", any_rank=True)
def fully_connected(op: Call, emit: Emitter) -> Tensor:
    rows = emit.one(Flatten(), op.input, op.filter)
    return emit.activated(emit.one(FullyConnected(), rows, op.filter, op.bias))


@lowering("BATCH_MATMUL")
def batch_matmul(op: Call, emit: Emitter) -> Tensor:
    return emit.one(from_attributes(BatchMatMul, op), op.a, op.b)
