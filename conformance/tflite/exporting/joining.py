"""Tensors put together, taken apart or repeated."""

from conformance.tflite.exporting._common import UNSIGNED, attribute, exporter, requantized
from conformance.tflite.exporting.subgraph import Subgraph, Tensor
from reference.hal import Call


@exporter("CONCATENATION")
def concatenation(op: Call, graph: Subgraph) -> Tensor:
    output = op.outputs[0]
    # Only the unsigned kernel rescales its inputs.
    pieces = op.inputs if output.type is UNSIGNED else [requantized(graph, piece, output) for piece in op.inputs]
    return graph.add("CONCATENATION", *pieces, like=output, axis=op.axis)


@exporter("PACK")
def pack(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("PACK", *op.inputs, values_count=len(op.inputs), axis=op.axis)


@exporter("SPLIT")
def split(op: Call, graph: Subgraph) -> list[Tensor]:
    return graph.add_several("SPLIT", [attribute(op, "axis"), op.input], op.outputs, num_splits=op.count)


@exporter("TILE")
def tile(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("TILE", op.input, attribute(op, "multiples"))


@exporter("FILL")
def fill(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("FILL", attribute(op, "shape"), op.value, like=op.outputs[0])
