"""Tensors put together, taken apart or repeated."""

from conformance.tflite.exporting._common import UNSIGNED, exporter, requantized, setting
from conformance.tflite.exporting.graph import Graph, Tensor
from reference.hal import Call


@exporter("CONCATENATION")
def concatenation(op: Call, graph: Graph) -> Tensor:
    output = op.outputs[0]
    # Only the unsigned kernel rescales its inputs.
    pieces = op.inputs if output.type is UNSIGNED else [requantized(graph, piece, output) for piece in op.inputs]
    return graph.add("CONCATENATION", *pieces, like=output, axis=op.axis)


@exporter("PACK")
def pack(op: Call, graph: Graph) -> Tensor:
    return graph.add("PACK", *op.inputs, values_count=len(op.inputs), axis=op.axis)


@exporter("SPLIT")
def split(op: Call, graph: Graph) -> list[Tensor]:
    return graph.add_several("SPLIT", [setting(op, "axis"), op.input], op.outputs, num_splits=op.count)


@exporter("TILE")
def tile(op: Call, graph: Graph) -> Tensor:
    return graph.add("TILE", op.input, setting(op, "multiples"))


@exporter("FILL")
def fill(op: Call, graph: Graph) -> Tensor:
    return graph.add("FILL", setting(op, "shape"), op.value, like=op.outputs[0])
