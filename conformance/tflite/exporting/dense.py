"""Matrix products."""

from conformance.tflite.exporting._common import exporter
from conformance.tflite.exporting.subgraph import Subgraph, Tensor
from reference.hal import Call, Constraint, require


@exporter("FULLY_CONNECTED")
def fully_connected(op: Call, graph: Subgraph) -> Tensor:
    return graph.add(
        "FULLY_CONNECTED", op.input, op.filter, op.bias, like=op.outputs[0], fused_activation_function=op.activation
    )


@exporter("BATCH_MATMUL")
def batch_matmul(op: Call, graph: Subgraph) -> Tensor:
    # TFLite would broadcast the batch extents.
    require(op.a.shape[:-2] == op.b.shape[:-2], Constraint.EXTENTS_AGREE, "the batch extents of a and b differ")
    return graph.add("BATCH_MATMUL", op.a, op.b, like=op.outputs[0], adj_x=op.adjoint_a, adj_y=op.adjoint_b)
