"""Functions of one tensor or of several, element by element."""

import math
from functools import reduce

import numpy as np

from conformance.tflite.importing.flatbuffer import Unreadable
from conformance.tflite.importing.registry import importer
from conformance.tflite.importing.source_operator import FLOAT, SourceOperator, known_shape, real_like
from conformance.tflite.names import hal_name
from reference.hal import Activation, Operand, OperandType

INTEGERS, FLAGS = Operand(OperandType.TENSOR_INT32), Operand(OperandType.TENSOR_BOOL8)


@importer("ABS EXP FLOOR HARD_SWISH LOG LOGICAL_NOT LOGISTIC RELU RELU6 RELU_N1_TO_1 RSQRT SIN SQRT TANH")
def unary(node: SourceOperator) -> Operand:
    return node.add(hal_name(node.builtin), input=node.input())


@importer("NEG")
def neg(node: SourceOperator) -> Operand:
    if node.input().type.is_quantized:
        raise Unreadable("LiteRT negates the stored integers, and NNAPI has no quantized NEG")
    return node.add("NEG", input=node.input())


@importer("ELU")
def elu(node: SourceOperator) -> Operand:
    return node.add("ELU", input=node.input(), alpha=1.0)


@importer("ADD SUB MUL DIV")
def arithmetic(node: SourceOperator) -> Operand:
    if node.activation > Activation.RELU6:
        raise Unreadable(f"NNAPI's {node.builtin} has no activation {node.activation}")
    a, b = node.input(0), node.input(1)
    if node.builtin == "DIV" and a.type.is_quantized:
        raise Unreadable("NNAPI has no quantized DIV, and LiteRT's is not the rounded quotient")
    if node.builtin == "DIV" and a.type is INTEGERS.type and not node.activation:
        return truncated_quotient(node, a, b)
    return node.add(node.builtin, a=a, b=b, activation=node.activation)


def truncated_quotient(node: SourceOperator, a: Operand, b: Operand) -> Operand:
    """TFLite rounds an integer quotient towards zero, and the HAL downwards."""
    floor = node.add("DIV", a=a, b=b)
    is_inexact = node.add("NOT_EQUAL", FLAGS, a=node.add("MUL", a=floor, b=b), b=a)
    is_negative = node.add("LESS", FLAGS, a=floor, b=node.constant([0], INTEGERS))
    is_too_low = node.add("LOGICAL_AND", FLAGS, a=is_inexact, b=is_negative)
    return node.add("SELECT", condition=is_too_low, a=node.add("ADD", a=floor, b=node.constant([1], INTEGERS)), b=floor)


@importer("MAXIMUM MINIMUM POW LOGICAL_AND LOGICAL_OR EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL")
def binary(node: SourceOperator) -> Operand:
    return node.add(node.builtin, a=node.input(0), b=node.input(1))


@importer("ADD_N")
def add_n(node: SourceOperator) -> Operand:
    return reduce(lambda total, term: node.add("ADD", a=total, b=term), node.all_inputs())


@importer("SQUARE")
def square(node: SourceOperator) -> Operand:
    return node.add("MUL", a=node.input(), b=node.input())


@importer("SQUARED_DIFFERENCE")
def squared_difference(node: SourceOperator) -> Operand:
    like = real_like(node.outputs[0])
    difference = node.add("SUB", like, a=node.real(node.input(0)), b=node.real(node.input(1)))
    return node.stored(node.add("MUL", like, a=difference, b=difference), node.outputs[0])


@importer("PRELU")
def prelu(node: SourceOperator) -> Operand:
    return node.add("PRELU", input=node.input(0), alpha=node.input(1))


@importer("LEAKY_RELU")
def leaky_relu(node: SourceOperator) -> Operand:
    """A PRELU with one slope. The HAL has no float slope for a quantized input, which is then computed in floats."""
    slope = node.constant([node.options["alpha"]], real_like(node.input()))
    return node.add("PRELU", input=node.input(), alpha=slope)


@importer("SELECT")
def select(node: SourceOperator) -> Operand:
    return node.add("SELECT", condition=node.input(0), a=node.input(1), b=node.input(2))


@importer("SELECT_V2")
def select_v2(node: SourceOperator) -> Operand:
    """TFLite broadcasts the three operands, and the HAL wants them of one shape."""
    operands = [node.input(number) for number in range(3)]
    shapes = set(map(known_shape, operands))
    if len(shapes) > 1:
        operands = [broadcast(node, operand, shapes) for operand in operands]
    return node.add("SELECT", **dict(zip(("condition", "a", "b"), operands, strict=True)))


def broadcast(node: SourceOperator, operand: Operand, shapes: set[tuple[int | None, ...]]) -> Operand:
    """The operand, repeated to the shape that all these broadcast to."""
    rank = max(map(len, shapes))
    aligned = {shape: (1,) * (rank - len(shape)) + shape for shape in shapes}
    if any(None in shape for shape in shapes):
        raise Unreadable("NNAPI's SELECT does not broadcast, and the operands' sizes are not known")
    whole, own = np.array(list(aligned.values())).max(0), aligned[known_shape(operand)]
    if known_shape(operand) == tuple(whole):
        return operand
    if operand.type is FLAGS.type:  # which the HAL cannot tile
        node.graph.count(math.prod(whole.tolist()))
        return node.add("LOGICAL_OR", FLAGS, a=operand, b=node.constant(np.zeros(whole, bool), FLAGS))
    return node.add("TILE", operand, input=node.reshaped(operand, own), multiples=whole // own)


@importer("CAST")
def cast(node: SourceOperator) -> Operand:
    """An integer that does not fit in 8 bits wraps round in TFLite, and saturates in the HAL."""
    whole = node.input()
    if (whole.type, node.outputs[0].type) != (INTEGERS.type, OperandType.TENSOR_QUANT8_ASYMM):
        return node.add("CAST", input=whole)
    span = node.constant([256], INTEGERS)
    excess = node.add("MUL", INTEGERS, a=node.add("DIV", INTEGERS, a=whole, b=span), b=span)
    return node.add("CAST", input=node.add("SUB", INTEGERS, a=whole, b=excess))


@importer("QUANTIZE")
def quantize(node: SourceOperator) -> Operand:
    """TFLite's also changes one quantization to another."""
    return node.add("QUANTIZE", input=node.real(node.input()))


@importer("DEQUANTIZE")
def dequantize(node: SourceOperator) -> Operand:
    """Float16 weights are only a way to store a float32 model, so they are widened here and need no operation."""
    source = node.input()
    if node.outputs[0].type is not FLOAT.type:
        raise Unreadable("LiteRT dequantizes only to FLOAT32")
    if not source.type.is_float:
        return node.add("DEQUANTIZE", input=source)
    return node.add("CAST", input=source) if source.data is None else node.constant(source.data, FLOAT)


@importer("DENSIFY")
def densify(node: SourceOperator) -> Operand:
    """Sparse weights are made dense as the file is read."""
    return node.constant(node.values(0), node.outputs[0])
