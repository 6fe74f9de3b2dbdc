"""Changes of type."""

from conformance.tflite.exporting._common import FLOAT32, as_float, exporter
from conformance.tflite.exporting.subgraph import Subgraph, Tensor
from reference.hal import Call


@exporter("CAST")
def cast(op: Call, graph: Subgraph) -> Tensor:
    source, output = op.input, op.outputs[0]
    if output.type.is_quantized and source.type is not output.type:
        # Android saturates, where TFLite casts as C does.
        for builtin, bound in zip(("MAXIMUM", "MINIMUM"), output.type.bounds, strict=True):
            source = graph.add(builtin, source, graph.constant(bound, source))
    return graph.add("CAST", source, like=output)


@exporter("DEQUANTIZE")
def dequantize(op: Call, graph: Subgraph) -> Tensor:
    return as_float(graph, graph.add("DEQUANTIZE", op.input, like=FLOAT32), op.outputs[0])


@exporter("QUANTIZE")
def quantize(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("QUANTIZE", as_float(graph, op.input), like=op.outputs[0])
