"""Pooling over a sliding window, which never counts its padding."""

import math

import numpy as np

from conformance.tflite.exporting._common import exporter, in_either_layout
from conformance.tflite.exporting._window import VALID, explicit_pads, padded, scheme_of, strides
from conformance.tflite.exporting.subgraph import Inexpressible, Subgraph, Tensor
from reference.hal import Activation, Call, Constraint, require


@exporter("AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D")
@in_either_layout
def pool_2d(op: Call, graph: Subgraph, image: Tensor) -> Tensor:
    window = op.filter_h, op.filter_w
    scheme = scheme_of(op, graph, image, window)
    if scheme is not None:
        return pooled(op, graph, image, scheme, op.activation)
    fits = all(max(pads) < span for pads, span in zip(explicit_pads(op), window, strict=True))
    detail = f"a window of {window} could lie wholly within the padding {explicit_pads(op)}"
    require(fits, Constraint.PADDING_FITS, detail)
    if op.operator == "MAX_POOL_2D":
        lowest = -math.inf if image.type.is_float else image.type.bounds[0]
        return pooled(op, graph, padded(op, graph, image, lowest), VALID, op.activation)
    if image.type.is_quantized:
        raise Inexpressible("a quantized average would count padding that is neither SAME nor VALID")
    # Zeros dilute each window's mean by as much as they dilute that of an image of ones.
    ones = graph.constant(np.ones((1, *graph.extents(image)[1:3], 1)), image)
    diluted = pooled(op, graph, padded(op, graph, image), VALID, Activation.NONE)
    dilution = pooled(op, graph, padded(op, graph, ones), VALID, Activation.NONE)
    return graph.add("DIV", diluted, dilution, fused_activation_function=op.activation)


def pooled(op: Call, graph: Subgraph, image: Tensor, scheme: int, activation: int) -> Tensor:
    """Add the operation's pool over this image, with one of TFLite's padding schemes."""
    return graph.add(
        op.operator,
        image,
        padding=scheme,
        filter_width=op.filter_w,
        filter_height=op.filter_h,
        fused_activation_function=activation,
        **strides(op),
    )
