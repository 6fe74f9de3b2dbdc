"""Matrix products."""

from conformance.tflite.exporting._common import exporter, requantized
from conformance.tflite.exporting.convolution import in_tflite_types
from conformance.tflite.exporting.subgraph import Subgraph, Tensor
from reference.hal import Call, Constraint, require


@exporter("FULLY_CONNECTED")
def fully_connected(op: Call, graph: Subgraph) -> Tensor:
    rows, filter, bias, output = in_tflite_types(op, graph, op.input)
    result = graph.add("FULLY_CONNECTED", rows, filter, bias, like=output, fused_activation_function=op.activation)
    return requantized(graph, result, op.outputs[0])


@exporter("BATCH_MATMUL")
def batch_matmul(op: Call, graph: Subgraph) -> Tensor:
    # TFLite would broadcast the batch extents.
    require(op.a.shape[:-2] == op.b.shape[:-2], Constraint.EXTENTS_AGREE, "the batch extents of a and b differ")
    return graph.add("BATCH_MATMUL", op.a, op.b, like=op.outputs[0], adj_x=op.adjoint_a, adj_y=op.adjoint_b)
