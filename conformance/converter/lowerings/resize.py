"""Resizing an image."""

from conformance.converter.emitter import Emitter, lowering
from conformance.converter.graph import Tensor
from conformance.converter.layers.resize import Resize
from reference.hal import Call


@lowering("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR")
def resize(op: Call, emit: Emitter) -> Tensor:
    method = op.operator.removeprefix("RESIZE_").lower()
    is_scaled = op.height is None
    size = None if is_scaled else (op.height, op.width)
    scales = (op.scale_h, op.scale_w) if is_scaled else None
    return emit.one(Resize(method, size, scales, op.nchw, op.align_corners, op.half_pixel_centers), op.input)
