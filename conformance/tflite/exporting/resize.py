"""Resizing an image."""

import numpy as np

from conformance.tflite.exporting._common import exporter, in_either_layout
from conformance.tflite.exporting.subgraph import Subgraph, Tensor
from reference.hal import Call, Constraint, require


@exporter("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR")
@in_either_layout
def resize(op: Call, graph: Subgraph, image: Tensor) -> Tensor:
    size = graph.constant(scaled_size(op, graph, image) if op.height is None else [op.height, op.width])
    return graph.add(op.operator, image, size, align_corners=op.align_corners, half_pixel_centers=op.half_pixel_centers)


def scaled_size(op: Call, graph: Subgraph, image: Tensor) -> list[float]:
    """TFLite takes only a size. Android works it out in float32."""
    scales = np.array([op.scale_h, op.scale_w], np.float32)
    size = np.floor(np.array(graph.extents(image)[1:3], np.float32) * scales)
    detail = f"the scales give a size of {size}, but each extent must be positive and fit an int32"
    require(size.min() > 0 and size.max() < 2**31, Constraint.OUTPUT_SIZE, detail)
    return list(size)
