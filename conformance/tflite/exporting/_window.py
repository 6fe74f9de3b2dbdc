"""Padding for a sliding window. TFLite has SAME and VALID, but nothing explicit."""

from collections.abc import Sequence
from typing import Any

from conformance.tflite.exporting.subgraph import Subgraph, Tensor
from reference.hal import Call, Padding

SAME, VALID = 0, 1


def explicit_pads(op: Call) -> list[tuple[int, int]]:
    """The operation's padding as [(top, bottom), (left, right)]."""
    return [(op.pad_top, op.pad_bottom), (op.pad_left, op.pad_right)]


def scheme_of(op: Call, graph: Subgraph, image: Tensor, spans: Sequence[int]) -> int | None:
    """TFLite's padding scheme for a window of these spans, or None if neither pads as the operation does."""
    if op.padding is not None:
        return SAME if op.padding == Padding.SAME else VALID
    pads = explicit_pads(op)
    if not any(map(any, pads)):
        return VALID
    axes = zip(graph.extents(image)[1:3], spans, (op.stride_h, op.stride_w), strict=True)
    totals = [max(0, span - 1 - (size - 1) % stride) for size, span, stride in axes]
    return SAME if pads == [(total // 2, total - total // 2) for total in totals] else None


def padded(op: Call, graph: Subgraph, image: Tensor, value: float | None = None) -> Tensor:
    """The explicit padding as a node of its own. It holds real zeros, unless a stored value is given."""
    amounts = graph.constant([(0, 0), *explicit_pads(op), (0, 0)])
    if value is None:
        return graph.add("PAD", image, amounts)
    return graph.add("PADV2", image, amounts, graph.constant(value, image))


def strides(op: Call) -> dict[str, Any]:
    """The operation's strides, as a builtin's options."""
    return dict(stride_w=op.stride_w, stride_h=op.stride_h)
