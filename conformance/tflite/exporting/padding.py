"""Borders added to a tensor."""

from conformance.tflite.exporting._common import exporter, setting
from conformance.tflite.exporting.graph import Graph, Tensor
from reference.hal import Call


@exporter("PAD")
def pad(op: Call, graph: Graph) -> Tensor:
    return graph.add("PAD", op.input, setting(op, "paddings"))


@exporter("PAD_V2")
def pad_v2(op: Call, graph: Graph) -> Tensor:
    """For a quantized input the HAL's value is an int32; TFLite's is quantized like the input."""
    value = graph.add("CAST", op.value, like=op.input) if op.input.type.is_quantized else op.value
    return graph.add("PADV2", op.input, setting(op, "paddings"), value)


@exporter("MIRROR_PAD")
def mirror_pad(op: Call, graph: Graph) -> Tensor:
    return graph.add("MIRROR_PAD", op.input, setting(op, "paddings"), mode=op.symmetric)
