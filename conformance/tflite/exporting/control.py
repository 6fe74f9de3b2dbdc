"""Operators that run a subgraph."""

from conformance.tflite.exporting._common import exporter
from conformance.tflite.exporting.subgraph import Subgraph, Tensor
from reference.hal import Call


@exporter("IF")
def if_(op: Call, graph: Subgraph) -> list[Tensor]:
    assert graph.subgraph
    return graph.add_several(
        "IF",
        [op.condition, *op.inputs],
        op.outputs,
        then_subgraph_index=graph.subgraph(op.then_branch, op.inputs, False),
        else_subgraph_index=graph.subgraph(op.else_branch, op.inputs, False),
    )


@exporter("WHILE")
def while_(op: Call, graph: Subgraph) -> list[Tensor]:
    """TFLite carries every input through the loop and out of it; NNAPI only the first few."""
    assert graph.subgraph
    condition, body = (graph.subgraph(index, op.inputs, True) for index in (op.condition, op.body))
    body.outputs += body.inputs[len(body.outputs) :]
    results = graph.add_several("WHILE", op.inputs, op.inputs, cond_subgraph_index=condition, body_subgraph_index=body)
    return results[: len(op.outputs)]
