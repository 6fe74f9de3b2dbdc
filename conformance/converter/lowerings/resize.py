"""Resizing an image."""

from conformance.converter.emitter import Emitter, lowering
from conformance.converter.graph import Tensor
from conformance.converter.layers.resize import Resize
from reference.hal import Call


@lowering("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR")
def resize(op: Call, emit: Emitter) -> Tensor:
    method = op.operator.removeprefix("RESIZE_").lower()
    size, scales = (None, (op.scale_h, op.scale_w)) if op.height is None else ((op.height, op.width), None)
    return emit.one(Resize(method, size, scales, op.nchw, op.align_corners, op.half_pixel_centers), op.input)
