"""Summaries along axes."""

from conformance.tflite.exporting._common import at_least_1d, attribute, exporter
from conformance.tflite.exporting.subgraph import Subgraph, Tensor, rank_of
from conformance.tflite.names import builtin_name
from reference.hal import Call

INT32_CODE = 2  # in TFLite's TensorType


@exporter("MEAN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_SUM")
def reduce(op: Call, graph: Subgraph) -> Tensor:
    rank = rank_of(op.input)
    keep_dims = op.keep_dims > 0
    result = graph.add(builtin_name(op.operator), op.input, attribute(op, "axes"), keep_dims=keep_dims)
    if keep_dims:
        return result
    reduced = {axis % rank for axis in op.axes}
    return at_least_1d(graph, result, rank - len(reduced))


@exporter("ARGMAX ARGMIN")
def arg_extreme(op: Call, graph: Subgraph) -> Tensor:
    result = graph.add(
        builtin_name(op.operator), op.input, attribute(op, "axis"), like=op.outputs[0], output_type=INT32_CODE
    )
    return at_least_1d(graph, result, rank_of(op.input) - 1)


@exporter("TOPK_V2")
def topk_v2(op: Call, graph: Subgraph) -> list[Tensor]:
    """Of equal values TFLite puts the earlier first and the HAL the later, so each row is searched backwards."""
    *outer, length = graph.extents(op.input)
    backwards = graph.add("REVERSE_V2", op.input, graph.constant([len(outer)]))
    values, indices = graph.add_several("TOPK_V2", [backwards, attribute(op, "k")], op.outputs)
    return [values, graph.add("SUB", graph.constant(length - 1), indices)]
