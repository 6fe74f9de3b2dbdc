"""Functions of several tensors, element by element."""

import math

from conformance.tflite.exporting._common import exporter, requantized
from conformance.tflite.exporting.subgraph import Subgraph, Tensor
from reference.hal import Call, Constraint, require


@exporter("ADD SUB MUL DIV")
def arithmetic(op: Call, graph: Subgraph) -> Tensor:
    if op.operator == "DIV" and not op.a.type.is_float:
        return graph.add("FLOOR_DIV", op.a, op.b)
    return graph.add(op.operator, op.a, op.b, like=op.outputs[0], fused_activation_function=op.activation)


@exporter("POW LOGICAL_AND LOGICAL_OR EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL")
def of_each_pair(op: Call, graph: Subgraph) -> Tensor:
    return graph.add(op.operator, op.a, op.b, like=op.outputs[0])


@exporter("MAXIMUM MINIMUM")
def extreme(op: Call, graph: Subgraph) -> Tensor:
    return graph.add(op.operator, *encoded_like_the_output(op, graph))


@exporter("SELECT")
def select(op: Call, graph: Subgraph) -> Tensor:
    # TFLite also takes a condition of lower rank, and single elements of any ranks.
    is_single = math.prod(op.a.shape) == 1
    agree = op.condition.shape == op.a.shape and (op.b.shape == op.a.shape or not is_single)
    require(agree, Constraint.EXTENTS_AGREE, "the shapes of the condition and the inputs differ")
    result = graph.add("SELECT", op.condition, *encoded_like_the_output(op, graph), like=op.outputs[0])
    # For a single element LiteRT infers nothing, and keeps the shape that the file has.
    return graph.revise(result, shape=op.a.shape) if is_single else result


@exporter("PRELU")
def prelu(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("PRELU", op.input, op.alpha, like=op.outputs[0])


def encoded_like_the_output(op: Call, graph: Subgraph) -> list[Tensor]:
    """Both inputs in the output's quantization, for the builtins that pick stored values without rescaling them."""
    return [requantized(graph, tensor, op.outputs[0]) for tensor in (op.a, op.b)]
