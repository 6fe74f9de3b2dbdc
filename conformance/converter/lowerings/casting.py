"""Changes of type."""

from conformance.converter.emitter import Emitter, lowering
from conformance.converter.graph import Tensor
from conformance.converter.layers.elementwise import Unary
from reference.hal import Call


@lowering("CAST DEQUANTIZE QUANTIZE")
def change_type(op: Call, emit: Emitter) -> Tensor:
    return emit.one(Unary(op.operator.lower()), op.input)
