"""Bounding boxes. They come in clusters, and scores differ, so that no rounding can change which survive."""

import math
from typing import Any

import numpy as np

from cases.authoring.boundaries import boundaries
from cases.authoring.examples import TensorSpec, constant, tensor
from cases.authoring.generator import EITHER, LAYOUTS, Arguments, Draw, corner, flaw, generator, image
from cases.authoring.layers import common_layer
from reference.hal import Array, Constraint


def clustered_boxes(draw: Draw, count: int) -> Array:
    """Two boxes overlap by more than 0.6, or not at all."""
    corners = [
        (32 * draw.randrange(3) + draw.randrange(2), 32 * draw.randrange(2) + draw.randrange(2)) for _ in range(count)
    ]
    return np.array([[x + 4, y + 4, x + 24, y + 20] for x, y in corners]).reshape(count, 4)


def clustered_anchors(draw: Draw, count: int) -> TensorSpec:
    """Clustered boxes, each as its centre and its size."""
    boxes = clustered_boxes(draw, count) / 16
    return constant(given=np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]]))


def distinct_scores(draw: Draw, *shape: int) -> TensorSpec:
    """Odd multiples of 1/128, so that none equals a threshold."""
    steps = np.reshape(draw.sample(range(1, 127, 2), math.prod(shape)), shape)
    return tensor(*shape, given=steps / 128, low=0, high=1, scale=1 / 128)


def batch_indices(draw: Draw, count: int, images: int) -> TensorSpec:
    return tensor(count, given=sorted(draw.choices(range(images), k=count)))


@generator("AXIS_ALIGNED_BBOX_TRANSFORM", boxes=(0, 1, 5), classes=(1, 3))
def bbox_transform(draw: Draw, boxes: int, classes: int) -> Arguments:
    images = draw.randint(1, 3)
    return dict(
        boxes=tensor(given=clustered_boxes(draw, boxes)),
        deltas=tensor(boxes, classes * 4, low=-1, high=1),
        batch_index=batch_indices(draw, boxes, images),
        image_sizes=tensor(given=[draw.pair(40, 90) for _ in range(images)]),
    )


@corner(
    "BOX_WITH_NMS_LIMIT",
    method=range(3),
    max_detections=(-1, 2),
    situation=("no boxes", "none good", "one image", "two images"),
)
def box_with_nms_limit(draw: Draw, method: int, max_detections: int, situation: str) -> Arguments:
    """A soft method leaves an overlapped box under 0.4, so it is always dropped or, with no limit, always kept."""
    boxes, classes = 0 if situation == "no boxes" else draw.randint(3, 6), draw.randint(2, 3)
    keeps_lowered = method and max_detections < 0
    return dict(
        scores=distinct_scores(draw, boxes, classes),
        boxes=tensor(given=clustered_boxes(draw, boxes * classes).reshape(boxes, classes * 4)),
        batch_index=batch_indices(draw, boxes, 2 if situation == "two images" else 1),
        score_threshold=1 if situation == "none good" else 0.25,
        max_detections=max_detections,
        method=method,
        iou_threshold=0.375,
        sigma=0.375,
        nms_score_threshold=-1 if keeps_lowered else 0.5,
    )


@corner("GENERATE_PROPOSALS", nchw=LAYOUTS, pre_nms_limit=(-1, 0, 5), post_nms_limit=(-1, 2), min_size=(1, 500))
def generate_proposals(draw: Draw, nchw: bool, **limits: int) -> Arguments:
    (height, width), (images, anchors) = draw.pair(1, 3), draw.pair(1, 2)
    return dict(
        scores=distinct_scores(draw, *image(images, height, width, anchors, nchw)),
        deltas=tensor(*image(images, height, width, anchors * 4, nchw), low=-1 / 32, high=1 / 32),
        anchors=constant(given=[[-2, 2, 18, 18], [-1, 2, 19, 19]][:anchors]),
        image_sizes=tensor(given=[[32 * height - 16, 40 * width]] * images),
        stride_h=32,
        stride_w=40,
        iou_threshold=0.25,
        nchw=nchw,
        **limits,
    )


@corner(
    "DETECTION_POSTPROCESSING",
    regular_nms=EITHER,
    background_has_label=EITHER,
    max_detections=(1, 3, 9),
    limit=(1, 2),
    deltas=(4, 6),
)
def detection_postprocessing(draw: Draw, limit: int, deltas: int, **attributes: Any) -> Arguments:
    images, anchors, classes = draw.randint(1, 2), draw.randint(3, 6), draw.randint(2, 4)
    centred = clustered_anchors(draw, anchors)
    return dict(
        scores=distinct_scores(draw, images, anchors, classes),
        deltas=tensor(images, anchors, deltas, low=-1 / 8, high=1 / 8),
        anchors=centred,
        scale_y=10, scale_x=8, scale_h=5, scale_w=4,
        max_classes_per_detection=limit,
        max_detections_per_class=limit,
        score_threshold=0.25,
        iou_threshold=0.25,
        **attributes,
    )  # fmt: skip


@flaw("BOX_WITH_NMS_LIMIT", Constraint.EXTENTS_AGREE)
def only_the_background(draw: Draw) -> Arguments:
    boxes = dict(scores=distinct_scores(draw, 3, 1), boxes=tensor(given=clustered_boxes(draw, 3)))
    return box_with_nms_limit(draw, 0, -1, "") | boxes | dict(batch_index=batch_indices(draw, 3, 1))


@flaw("DETECTION_POSTPROCESSING", Constraint.EXTENTS_AGREE, shortened=[("scores", 1), ("deltas", 3)])
def too_few_for_a_box(draw: Draw, shortened: tuple[str, int]) -> Arguments:
    arguments = detection_postprocessing(draw, 1, 4, regular_nms=False, background_has_label=False, max_detections=2)
    name, length = shortened
    return arguments | {name: tensor(*arguments[name].shape[:2], length)}


@flaw("DETECTION_POSTPROCESSING", Constraint.PARAMETER_RANGE, regular_nms=EITHER)
def no_detections_allowed(draw: Draw, regular_nms: bool) -> Arguments:
    return detection_postprocessing(draw, 0, 4, regular_nms=regular_nms, background_has_label=False, max_detections=2)


def few_good_scores(draw: Draw, *shape: int) -> TensorSpec:
    """Eight bits cannot tell many scores apart, so only a few are above a quarter. The very last is one of them."""
    steps = np.ones(math.prod(shape))
    places = [-1, *draw.sample(range(len(steps) - 1), min(len(steps) - 1, 23))]
    steps[places] = draw.sample(range(65, 127, 2), len(places))
    return tensor(given=steps.reshape(shape) / 128, low=0, high=1, scale=1 / 128)


def only_the_longer(first: int, second: int) -> tuple[int, int]:
    """Suppression takes time by the square of the two extents' product, so the shorter one is cut to 2."""
    return (first, 2) if first > second else (2, second)


@boundaries("AXIS_ALIGNED_BBOX_TRANSFORM", "boxes classes")
def transform_at_boundaries(draw: Draw, boxes: int, classes: int) -> Arguments:
    return bbox_transform(draw, boxes, classes)


@boundaries("BOX_WITH_NMS_LIMIT", "boxes classes")
def suppression_at_boundaries(draw: Draw, boxes: int, classes: int) -> Arguments:
    boxes, classes = only_the_longer(boxes, classes)
    return box_with_nms_limit(draw, 0, -1, "one image") | dict(
        scores=few_good_scores(draw, boxes, classes),
        boxes=tensor(given=clustered_boxes(draw, boxes * classes).reshape(boxes, classes * 4)),
        batch_index=batch_indices(draw, boxes, 2),
    )


@boundaries("GENERATE_PROPOSALS", "height width")
def proposals_at_boundaries(draw: Draw, height: int, width: int) -> Arguments:
    """The limit lets only the good scores through, and the strides keep every coordinate within 16 bits."""
    (height, width), nchw = only_the_longer(height, width), draw.choice(LAYOUTS)
    return generate_proposals(draw, nchw, pre_nms_limit=24, post_nms_limit=-1, min_size=1) | dict(
        scores=few_good_scores(draw, *image(1, height, width, 1, nchw)),
        deltas=tensor(*image(1, height, width, 4, nchw), low=-1 / 32, high=1 / 32),
        anchors=constant(given=[[0, 2, 22, 22]]),
        image_sizes=tensor(given=[[24 * height, 28 * width]]),
        stride_h=24,
        stride_w=28,
    )


@boundaries("DETECTION_POSTPROCESSING", "anchors classes")
def postprocessing_at_boundaries(draw: Draw, anchors: int, classes: int) -> Arguments:
    anchors, classes = only_the_longer(anchors, classes)
    attributes = dict(regular_nms=draw.choice(EITHER), background_has_label=False, max_detections=10)
    arguments = detection_postprocessing(draw, 1, 4, **attributes)
    return arguments | dict(
        scores=few_good_scores(draw, 1, anchors, classes),
        deltas=tensor(1, anchors, 4, low=-1 / 8, high=1 / 8),
        anchors=clustered_anchors(draw, anchors),
    )


@common_layer("GENERATE_PROPOSALS")
def enough_proposals_to_show_a_bias(draw: Draw) -> Arguments:
    return proposals_at_boundaries(draw, height=60, width=1) | dict(
        scores=distinct_scores(draw, 1, 60, 1, 1),
        deltas=tensor(1, 60, 1, 4, low=-1 / 32, high=1 / 32),
        pre_nms_limit=-1,
        nchw=False,
    )
