"""Bounding boxes: moving, ranking and pruning them."""

from functools import partial

from reference.hal.enums import Hal
from reference.hal.signature import Arithmetic, Content, Like, Role, Typing
from reference.hal.signatures._terms import (
    BATCH,
    FLOATS,
    FLOATS_AND_QUANT8,
    I32,
    NCHW,
    NON_NEGATIVE,
    POSITIVE,
    Q8,
    Q8_SIGNED,
    Q16,
    Q16_SYMM,
    boxes,
    coordinates,
    define,
    flag,
    form,
    indices,
    integer,
    one_of,
    real,
    tensor,
)

decisive = partial(tensor, content=Content.DECISIVE)

BATCH_INDEX = indices("batch_index", empty_axes=BATCH)
KEPT = [tensor("kept_scores", 1, quantization=Like("scores")), boxes("kept_boxes")]
KEPT_BATCH_INDEX = tensor("kept_batch_index", 1, I32)

define(
    "AXIS_ALIGNED_BBOX_TRANSFORM",
    Hal.V1_2,
    [*FLOATS, Typing(Q16, filter=Q8), Typing(Q16, filter=Q8_SIGNED)],
    form(
        [
            boxes("boxes", empty_axes=BATCH),
            decisive("deltas", 2, Role.FILTER, empty_axes=BATCH),
            BATCH_INDEX,
            coordinates("image_sizes"),
        ],
        boxes("output"),
    ),
    arithmetic=Arithmetic.GATHERED,
)
define(
    "BOX_WITH_NMS_LIMIT",
    Hal.V1_2,
    FLOATS_AND_QUANT8,
    form(
        [
            decisive("scores", 2, empty_axes=BATCH),
            boxes("boxes", empty_axes=BATCH),
            BATCH_INDEX,
            real("score_threshold"),
            integer("max_detections"),
            integer("method", one_of(0, 1, 2)),
            real("iou_threshold"),
            real("sigma"),
            real("nms_score_threshold"),
        ],
        *KEPT,
        tensor("kept_classes", 1, I32),
        KEPT_BATCH_INDEX,
    ),
    shaped_by_values=True,
    unordered_rows=True,
    arithmetic=Arithmetic.GATHERED,
)
define(
    "GENERATE_PROPOSALS",
    Hal.V1_2,
    [*FLOATS, Typing(Q8, filter=Q16_SYMM), Typing(Q8_SIGNED, filter=Q16_SYMM)],
    form(
        [
            decisive("scores", 4),
            decisive("deltas", 4),
            coordinates("anchors", type=Role.FILTER),
            coordinates("image_sizes"),
            real("stride_h", POSITIVE),
            real("stride_w", POSITIVE),
            integer("pre_nms_limit"),
            integer("post_nms_limit"),
            real("iou_threshold"),
            real("min_size"),
            NCHW,
        ],
        *KEPT,
        KEPT_BATCH_INDEX,
    ),
    shaped_by_values=True,
    unordered_rows=True,
    arithmetic=Arithmetic.GATHERED,
)
define(
    "DETECTION_POSTPROCESSING",
    Hal.V1_2,
    FLOATS,
    form(
        [
            decisive("scores", 3),
            decisive("deltas", 3),
            decisive("anchors", 2),
            *(real(f"scale_{part}", POSITIVE) for part in "yxhw"),
            flag("regular_nms"),
            integer("max_detections", POSITIVE),
            integer("max_classes_per_detection"),
            integer("max_detections_per_class"),
            real("score_threshold", NON_NEGATIVE),
            real("iou_threshold", NON_NEGATIVE),
            flag("background_has_label"),
        ],
        tensor("kept_scores", 2),
        tensor("kept_boxes", 3),
        tensor("kept_classes", 2, I32),
        tensor("counts", 1, I32),
    ),
    arithmetic=Arithmetic.GATHERED,
)
