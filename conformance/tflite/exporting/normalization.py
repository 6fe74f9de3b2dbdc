"""Scaling each element by a statistic of its neighbours."""

from conformance.tflite.exporting._common import along_last_axis, exporter
from conformance.tflite.exporting.subgraph import Subgraph, Tensor, rank_of
from reference.hal import Call, Constraint, require


@exporter("SOFTMAX")
def softmax(op: Call, graph: Subgraph) -> Tensor:
    return along_last_axis(op, graph, lambda rows: graph.add("SOFTMAX", rows, like=op.outputs[0], beta=op.beta))


@exporter("LOG_SOFTMAX")
def log_softmax(op: Call, graph: Subgraph) -> Tensor:
    def apply(rows: Tensor) -> Tensor:
        scaled = rows if op.beta == 1 else graph.add("MUL", rows, graph.constant([op.beta], rows))
        return graph.add("LOG_SOFTMAX", scaled)

    return along_last_axis(op, graph, apply)


@exporter("L2_NORMALIZATION")
def l2_normalization(op: Call, graph: Subgraph) -> Tensor:
    return along_last_axis(op, graph, lambda rows: graph.add("L2_NORMALIZATION", rows, like=op.outputs[0]))


@exporter("LOCAL_RESPONSE_NORMALIZATION")
def local_response_normalization(op: Call, graph: Subgraph) -> Tensor:
    """The builtin takes only rank 4, and any bias."""
    require(op.bias != 0, Constraint.PARAMETER_RANGE, "the bias is 0, which the HAL forbids")
    added = list(range(4 - rank_of(op.input)))

    def apply(rows: Tensor) -> Tensor:
        for _ in added:
            rows = graph.add("EXPAND_DIMS", rows, graph.constant(0))
        result = graph.add(op.operator, rows, radius=op.radius, bias=op.bias, alpha=op.alpha, beta=op.beta)
        return graph.add("SQUEEZE", result, squeeze_dims=added) if added else result

    return along_last_axis(op, graph, apply)
