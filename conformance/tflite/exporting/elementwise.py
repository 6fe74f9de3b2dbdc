"""Functions of one tensor, element by element."""

from conformance.tflite.exporting._common import builtin_of, exporter
from conformance.tflite.exporting.graph import Graph, Tensor
from reference.hal import Call


@exporter("RELU RELU1 RELU6 LOGISTIC TANH FLOOR ABS NEG EXP LOG SIN SQRT RSQRT LOGICAL_NOT HARD_SWISH")
def of_each_element(op: Call, graph: Graph) -> Tensor:
    return graph.add(builtin_of(op), op.input, like=op.outputs[0])


@exporter("ELU")
def elu(op: Call, graph: Graph) -> Tensor:
    """TFLite's alpha is 1, and PRELU scales just the negative half."""
    result = graph.add("ELU", op.input)
    return result if op.alpha == 1 else graph.add("PRELU", result, graph.constant([op.alpha], op.input))
