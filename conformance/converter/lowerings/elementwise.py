"""Functions of one tensor, element by element."""

from conformance.converter.emitter import Emitter, lowering
from conformance.converter.graph import Tensor
from conformance.converter.layers.elementwise import Clamp, Unary
from reference.hal import Activation, Call


@lowering("RELU RELU1 RELU6")
def relu(op: Call, emit: Emitter) -> Tensor:
    return emit.one(Clamp(*Activation[op.operator].bounds), op.input)


@lowering("ABS NEG FLOOR LOGICAL_NOT LOGISTIC TANH EXP LOG SIN SQRT RSQRT HARD_SWISH")
def unary(op: Call, emit: Emitter) -> Tensor:
    return emit.one(Unary(op.operator.lower()), op.input)


@lowering("ELU")
def elu(op: Call, emit: Emitter) -> Tensor:
    return emit.one(Unary("elu", op.alpha), op.input)
