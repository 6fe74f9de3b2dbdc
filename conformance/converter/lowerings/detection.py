"""Bounding boxes."""

from collections.abc import Sequence

from conformance.converter.emitter import Emitter, lowering
from conformance.converter.graph import Tensor
from conformance.converter.layers.detection import BoxSuppression, BoxTransform, DetectionPostprocess, Proposals
from conformance.converter.lowerings._common import check_boxes, check_indices, from_attributes
from reference.hal import Call


@lowering("AXIS_ALIGNED_BBOX_TRANSFORM")
def axis_aligned_bbox_transform(op: Call, emit: Emitter) -> Tensor:
    check_indices(op.batch_index, op.image_sizes.shape[0])
    check_boxes(op.boxes)
    return emit.one(BoxTransform(), op.boxes, op.deltas, op.batch_index, op.image_sizes)


@lowering("BOX_WITH_NMS_LIMIT")
def box_with_nms_limit(op: Call, emit: Emitter) -> Sequence[Tensor]:
    check_boxes(op.boxes)
    return emit.several(from_attributes(BoxSuppression, op), op.scores, op.boxes, op.batch_index)


@lowering("GENERATE_PROPOSALS")
def generate_proposals(op: Call, emit: Emitter) -> Sequence[Tensor]:
    check_boxes(op.anchors)
    return emit.several(from_attributes(Proposals, op), op.scores, op.deltas, op.anchors, op.image_sizes)


@lowering("DETECTION_POSTPROCESSING")
def detection_postprocessing(op: Call, emit: Emitter) -> Sequence[Tensor]:
    return emit.several(from_attributes(DetectionPostprocess, op), op.scores, op.deltas, op.anchors)
