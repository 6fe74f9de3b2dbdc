"""Functions of one tensor, element by element."""

from conformance.tflite.exporting._common import (
    SIGNED,
    UNSIGNED,
    converted,
    exporter,
    requantized,
    with_sign,
)
from conformance.tflite.exporting.subgraph import Inexpressible, Subgraph, Tensor
from conformance.tflite.names import builtin_name
from reference.hal import Call


@exporter("RELU RELU1 RELU6 LOGISTIC TANH FLOOR ABS NEG EXP LOG SIN SQRT LOGICAL_NOT HARD_SWISH")
def of_each_element(op: Call, graph: Subgraph) -> Tensor:
    return graph.add(builtin_name(op.operator), op.input, like=op.outputs[0])


@exporter("RSQRT")
def rsqrt(op: Call, graph: Subgraph) -> Tensor:
    output = op.outputs[0]
    if output.type is not UNSIGNED:
        return of_each_element(op, graph)
    signed = graph.add("RSQRT", converted(graph, op.input, SIGNED), like=with_sign(output, SIGNED))
    return requantized(graph, signed, output)


@exporter("ELU")
def elu(op: Call, graph: Subgraph) -> Tensor:
    """TFLite's alpha is 1, and PRELU scales just the negative half."""
    if op.alpha < 0:
        raise Inexpressible("TFLite's ELU has no alpha, and a PRELU after it cannot supply a negative one")
    result = graph.add("ELU", op.input)
    return result if op.alpha == 1 else graph.add("PRELU", result, graph.constant([op.alpha], op.input))
