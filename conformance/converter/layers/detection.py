"""Bounding-box layers. How many boxes survive suppression is unknown until the model runs."""

from conformance.converter.dims import Dims, Sizes, agreed, at_least, from_layout, product, quotient
from conformance.converter.layers.base import Layer
from reference.hal import Constraint


class BoxTransform(Layer, frozen=True):
    """AXIS_ALIGNED_BBOX_TRANSFORM: moves each box by its four deltas for each class."""

    def infer(self, boxes: Dims, deltas: Dims, batch_index: Dims, image_sizes: Dims) -> Dims:
        sizes = Sizes()
        sizes.match(boxes, "boxes", 4)
        sizes.match(deltas, "boxes")
        sizes.match(batch_index, "boxes")
        sizes.match(image_sizes, "images", 2)
        quotient(deltas[1], 4, "a row of {} deltas does not divide into boxes of {}")
        return sizes["boxes"], deltas[1]


class BoxSuppression(Layer, frozen=True):
    """BOX_WITH_NMS_LIMIT: gives the scores, boxes, classes and batch indices of the boxes that survive."""

    score_threshold: float
    max_detections: int
    method: int
    iou_threshold: float
    sigma: float
    nms_score_threshold: float

    def infer(self, scores: Dims, boxes: Dims, batch_index: Dims) -> list[Dims]:
        agreed("the numbers of rows in scores, boxes and batch_index", scores[0], boxes[0], batch_index[0])
        agreed("four times the number of classes and the length of a row of boxes", product(scores[1], 4), boxes[1])
        at_least(scores[1], 2, Constraint.EXTENTS_AGREE, "the number of classes, with the background,")
        return [(None,), (None, 4), (None,), (None,)]


class Proposals(Layer, frozen=True):
    """GENERATE_PROPOSALS: gives the scores, boxes and batch indices of the proposals that survive."""

    stride_h: float
    stride_w: float
    pre_nms_limit: int
    post_nms_limit: int
    iou_threshold: float
    min_size: float
    nchw: bool

    def infer(self, scores: Dims, deltas: Dims, anchors: Dims, image_sizes: Dims) -> list[Dims]:
        sizes = Sizes()
        sizes.match(from_layout(scores, self.nchw), "images", "height", "width", "anchors")
        sizes.match(from_layout(deltas, self.nchw), "images", "height", "width", "deltas")
        sizes.match(anchors, "anchors", 4)
        sizes.match(image_sizes, "images", 2)
        sizes.match((product(sizes["anchors"], 4),), "deltas")
        return [(None,), (None, 4), (None,)]


class DetectionPostprocess(Layer, frozen=True):
    """DETECTION_POSTPROCESSING: gives scores, boxes and classes in a fixed number of rows, and how many are used."""

    scale_y: float
    scale_x: float
    scale_h: float
    scale_w: float
    regular_nms: bool
    max_detections: int
    max_classes_per_detection: int
    max_detections_per_class: int
    score_threshold: float
    iou_threshold: float
    background_has_label: bool

    def infer(self, scores: Dims, deltas: Dims, anchors: Dims) -> list[Dims]:
        sizes = Sizes()
        sizes.match(scores, "images", "anchors")
        sizes.match(deltas, "images", "anchors")
        sizes.match(anchors, "anchors", 4)
        at_least(scores[2], 2, Constraint.EXTENTS_AGREE, "the number of classes, with the background,")
        at_least(deltas[2], 4, Constraint.EXTENTS_AGREE, "the number of deltas for each box")
        if self.regular_nms:
            at_least(self.max_detections_per_class, 1, Constraint.PARAMETER_RANGE, "max_detections_per_class")
            rows = self.max_detections
        else:
            at_least(self.max_classes_per_detection, 1, Constraint.PARAMETER_RANGE, "max_classes_per_detection")
            rows = self.max_detections * self.max_classes_per_detection
        images = sizes["images"]
        return [(images, rows), (images, rows, 4), (images, rows), (images,)]
