"""Borders added to a tensor."""

from conformance.tflite.exporting._common import attribute, exporter
from conformance.tflite.exporting.subgraph import Subgraph, Tensor
from reference.hal import Call, Lifetime


@exporter("PAD")
def pad(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("PAD", op.input, attribute(op, "paddings"))


@exporter("PAD_V2")
def pad_v2(op: Call, graph: Subgraph) -> Tensor:
    """For a quantized input the HAL's value is an int32; TFLite's is quantized like the input."""
    value = op.value
    if op.input.type.is_quantized and value.lifetime is Lifetime.CONSTANT:
        value = graph.constant(graph.values(value).astype(op.input.type.dtype), op.input)
    elif op.input.type.is_quantized:
        value = graph.add("CAST", value, like=op.input)
    return graph.add("PADV2", op.input, attribute(op, "paddings"), value)


@exporter("MIRROR_PAD")
def mirror_pad(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("MIRROR_PAD", op.input, attribute(op, "paddings"), mode=op.symmetric)
