"""Borders added to a tensor."""

from conformance.tflite.exporting._common import attribute, exporter
from conformance.tflite.exporting.subgraph import Subgraph, Tensor
from reference.hal import Call


@exporter("PAD")
def pad(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("PAD", op.input, attribute(op, "paddings"))


@exporter("PAD_V2")
def pad_v2(op: Call, graph: Subgraph) -> Tensor:
    """For a quantized input the HAL's value is an int32; TFLite's is quantized like the input."""
    value = graph.add("CAST", op.value, like=op.input) if op.input.type.is_quantized else op.value
    return graph.add("PADV2", op.input, attribute(op, "paddings"), value)


@exporter("MIRROR_PAD")
def mirror_pad(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("MIRROR_PAD", op.input, attribute(op, "paddings"), mode=op.symmetric)
