"""Functions of one tensor or of several, element by element."""

from functools import reduce

from conformance.tflite.importing.registry import hal_name, importer
from conformance.tflite.importing.source_operator import FLOAT, SourceOperator, real_like
from reference.hal import Operand


@importer("ABS EXP FLOOR HARD_SWISH LOG LOGICAL_NOT LOGISTIC NEG RELU RELU6 RELU_N1_TO_1 RSQRT SIN SQRT TANH")
def unary(node: SourceOperator) -> Operand:
    return node.add(hal_name(node), input=node.input())


@importer("ELU")
def elu(node: SourceOperator) -> Operand:
    return node.add("ELU", input=node.input(), alpha=1.0)


@importer("ADD SUB MUL DIV")
def arithmetic(node: SourceOperator) -> Operand:
    return node.add(node.builtin, a=node.input(0), b=node.input(1), activation=node.activation)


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


@importer("SELECT SELECT_V2")
def select(node: SourceOperator) -> Operand:
    return node.add("SELECT", condition=node.input(0), a=node.input(1), b=node.input(2))


@importer("CAST")
def cast(node: SourceOperator) -> Operand:
    return node.add("CAST", input=node.input())


@importer("QUANTIZE")
def quantize(node: SourceOperator) -> Operand:
    """TFLite's also changes one quantization to another."""
    return node.add("QUANTIZE", input=node.real(node.input()))


@importer("DEQUANTIZE")
def dequantize(node: SourceOperator) -> Operand:
    """Float16 weights are only a way to store a float32 model, so they are widened here and need no operation."""
    source = node.input()
    if not source.type.is_float:
        return node.add("DEQUANTIZE", input=source)
    return node.add("CAST", input=source) if source.data is None else node.constant(source.data, FLOAT)
