"""Features read from regions of an image."""

from collections.abc import Sequence

from conformance.converter.emitter import Emitter, lowering
from conformance.converter.graph import Tensor
from conformance.converter.layers.regions import HeatmapPeaks, RegionPooling
from conformance.converter.lowerings._common import check_boxes, check_indices
from reference.hal import Call


@lowering("ROI_ALIGN ROI_POOLING")
def pool_regions(op: Call, emit: Emitter) -> Tensor:
    check_indices(op.batch_index, op.input.shape[0])
    check_boxes(op.boxes)
    samples = (op.samples_h, op.samples_w) if op.operator == "ROI_ALIGN" else None
    layer = RegionPooling((op.height, op.width), (op.stride_h, op.stride_w), samples, op.nchw)
    return emit.one(layer, op.input, op.boxes, op.batch_index)


@lowering("HEATMAP_MAX_KEYPOINT")
def heatmap_max_keypoint(op: Call, emit: Emitter) -> Sequence[Tensor]:
    check_boxes(op.boxes)
    return emit.several(HeatmapPeaks(op.nchw), op.input, op.boxes)
