"""Bounding boxes: moving, ranking and pruning them."""

from typing import Any

import numpy as np

from cases.worked._example import LN2, eighths, floats, image, ints, nchw_image, quant8, worked

worked(
    "AXIS_ALIGNED_BBOX_TRANSFORM",
    "The box is 4 wide and 8 high, with its centre at (4, 8). The centre moves by 0.5 * 4 and 0.25 * 8 to (6, 10). "
    "The last two deltas are ln 2 and -ln 2, so the width doubles and the height halves.",
    boxes=floats([[2, 4, 6, 12]]),
    deltas=floats([[0.5, 0.25, LN2, -LN2]]),
    batch_index=ints([0]),
    image_sizes=floats([[20, 30]]),
    gives=floats([[2, 8, 10, 12]]),
)
worked(
    "AXIS_ALIGNED_BBOX_TRANSFORM",
    "The two classes move the box to [2, 8, 10, 12] and [-2, -4, 2, 4]. Both are cut to image 1, which is 11 high and "
    "9 wide.",
    boxes=floats([[2, 4, 6, 12]]),
    deltas=floats([[0.5, 0.25, LN2, -LN2, -1, -1, 0, 0]]),
    batch_index=ints([1]),
    image_sizes=floats([[50, 50], [11, 9]]),
    gives=floats([[2, 8, 9, 11, 0, 0, 2, 4]]),
)
worked(
    "AXIS_ALIGNED_BBOX_TRANSFORM",
    "The box stands for [2, 4, 6, 12] and the deltas for [0.5, 0.25, 0, 0], so it moves 2 right and 2 down.",
    boxes=eighths([[16, 32, 48, 96]]),
    deltas=quant8([[12, 11, 10, 10]], 0.25, 10),
    batch_index=ints([0]),
    image_sizes=eighths([[160, 240]]),
    gives=eighths([[32, 48, 64, 112]]),
)

# The intersection over union (IoU) is 6/10 for LEFT and MIDDLE, 4/12 for MIDDLE and RIGHT, and 2/14 for LEFT and RIGHT.
LEFT, MIDDLE, RIGHT, NOWHERE = [0, 0, 4, 2], [1, 0, 5, 2], [3, 0, 7, 2], [0, 0, 0, 0]
HALF_OF_LEFT = [0, 0, 4, 1]
HARD, LINEAR, GAUSSIAN = 0, 1, 2
NMS: dict[str, Any] = dict(
    score_threshold=0.2, max_detections=-1, method=HARD, iou_threshold=0.5, sigma=0.18, nms_score_threshold=0.05
)
THREE_BOXES: dict[str, Any] = NMS | dict(
    scores=floats([[0, 0.8], [0, 0.9], [0, 0.7]]),
    boxes=floats([NOWHERE + MIDDLE, NOWHERE + LEFT, NOWHERE + RIGHT]),
    batch_index=ints([0, 0, 0]),
)
OUTER_TWO = [floats([0.9, 0.7]), floats([LEFT, RIGHT]), ints([1, 1]), ints([0, 0])]

worked(
    "BOX_WITH_NMS_LIMIT",
    "The box with score 0.9 is kept first. The one with 0.8 overlaps it with an IoU of 6/10 and goes, and the one "
    "with 0.7 has an IoU of 2/14 and stays. Android's CPU code skips class 0 as the background, and puts the best "
    "score first.",
    **THREE_BOXES,
    gives=OUTER_TWO,
)
worked(
    "BOX_WITH_NMS_LIMIT",
    "The linear kernel keeps the overlapping box, with its score lowered to 0.8 * (1 - 6/10). The order is that of "
    "Android's CPU code.",
    **THREE_BOXES | dict(method=LINEAR),
    gives=[floats([0.9, 0.7, 0.32]), floats([LEFT, RIGHT, MIDDLE]), ints([1, 1, 1]), ints([0, 0, 0])],
)
worked(
    "BOX_WITH_NMS_LIMIT",
    "The linear kernel lowers 0.8 to 0.32, which is under nms_score_threshold. The order is that of Android's CPU "
    "code.",
    **THREE_BOXES | dict(method=LINEAR, nms_score_threshold=0.4),
    gives=OUTER_TWO,
)
worked(
    "BOX_WITH_NMS_LIMIT",
    "The IoU is 0.6, so the Gaussian kernel multiplies 0.8 by exp(-0.36 / 0.18). The order is that of Android's CPU "
    "code.",
    **NMS | dict(method=GAUSSIAN),
    scores=floats([[0, 0.9], [0, 0.8]]),
    boxes=floats([NOWHERE + LEFT, NOWHERE + MIDDLE]),
    batch_index=ints([0, 0]),
    gives=[floats([0.9, 0.1082682]), floats([LEFT, MIDDLE]), ints([1, 1]), ints([0, 0])],
)
worked(
    "BOX_WITH_NMS_LIMIT",
    "The second box is half of the first. An IoU of 0.5 is not below the threshold, so it goes.",
    **NMS,
    scores=floats([[0, 0.9], [0, 0.8]]),
    boxes=floats([NOWHERE + LEFT, NOWHERE + HALF_OF_LEFT]),
    batch_index=ints([0, 0]),
    gives=[floats([0.9]), floats([LEFT]), ints([1]), ints([0])],
)
worked(
    "BOX_WITH_NMS_LIMIT",
    "The IoU is 0.5, so the linear kernel lowers 0.5 to 0.25. That is not under nms_score_threshold, so the box "
    "stays. The order is that of Android's CPU code.",
    **NMS | dict(method=LINEAR, nms_score_threshold=0.25),
    scores=floats([[0, 0.9], [0, 0.5]]),
    boxes=floats([NOWHERE + LEFT, NOWHERE + HALF_OF_LEFT]),
    batch_index=ints([0, 0]),
    gives=[floats([0.9, 0.25]), floats([LEFT, HALF_OF_LEFT]), ints([1, 1]), ints([0, 0])],
)
worked(
    "BOX_WITH_NMS_LIMIT",
    "No two boxes of one class and image overlap. Image 0 loses 0.3 to max_detections, and image 1 loses 0.1 to "
    "score_threshold. Android's CPU code skips class 0, and sorts an image's boxes by class and then by score.",
    **NMS | dict(max_detections=3),
    scores=floats([[0.99, 0.3, 0.9], [0, 0.6, 0.8], [0, 0.7, 0.1]]),
    boxes=floats(
        [[*NOWHERE, 0, 0, 1, 1, 0, 0, 2, 2], [*NOWHERE, 5, 5, 7, 8, 5, 5, 7, 7], [*NOWHERE, 5, 5, 7, 9, 1, 2, 3, 4]]
    ),
    batch_index=ints([0, 0, 1]),
    gives=[
        floats([0.6, 0.9, 0.8, 0.7]),
        floats([[5, 5, 7, 8], [0, 0, 2, 2], [5, 5, 7, 7], [5, 5, 7, 9]]),
        ints([1, 2, 2, 1]),
        ints([0, 0, 0, 1]),
    ],
)

PROPOSALS: dict[str, Any] = dict(
    anchors=floats([LEFT]),
    image_sizes=floats([[40, 30]]),
    stride_h=20.0,
    stride_w=10.0,
    pre_nms_limit=-1,
    post_nms_limit=2,
    iou_threshold=0.5,
    min_size=1.0,
)
SCORES = [[0.1, 0.9], [0.7, 0.3]]
DELTAS = [[[0, 0.25], [0, 0]], [[0, 0.5], [0, 0]], [[0, 0], [0, 0]], [[0, LN2], [0, 0]]]
for nchw, layout in [(False, image), (True, nchw_image)]:
    worked(
        "GENERATE_PROPOSALS",
        "As in Android's CPU code, each cell shifts the anchor by its position times the strides, and the best score "
        "comes first. The two best cells give [10, 0, 14, 2] and [0, 20, 4, 22]. The first one's deltas move its "
        "centre by (1, 1) and double its height.",
        scores=layout(SCORES),
        deltas=layout(*DELTAS),
        **PROPOSALS,
        nchw=nchw,
        gives=[floats([0.9, 0.7]), floats([[11, 0, 15, 4], [0, 20, 4, 22]]), ints([0, 0])],
    )
worked(
    "GENERATE_PROPOSALS",
    "The boxes lie one pixel apart, and pre_nms_limit lets the best three through. The one with 0.8 overlaps the best "
    "with an IoU of 6/10 and goes. The order is that of Android's CPU code.",
    scores=image([[0.9, 0.8, 0.7, 0.1, 0.6]]),
    deltas=floats(np.zeros((1, 1, 5, 4))),
    **PROPOSALS | dict(stride_w=1.0, pre_nms_limit=3, post_nms_limit=4),
    gives=[floats([0.9, 0.7]), floats([LEFT, [2, 0, 6, 2]]), ints([0, 0])],
)
worked(
    "GENERATE_PROPOSALS",
    "The second anchor is narrower than min_size and the third is lower. Each image keeps the first, which is cut to "
    "fit the second image, 5 high and 7 wide.",
    scores=floats([[[[0.5, 0.9, 0.8]]], [[[0.6, 0.9, 0.8]]]]),
    deltas=floats(np.zeros((2, 1, 1, 12))),
    **PROPOSALS
    | dict(
        anchors=floats([[0, 0, 8, 6], [10, 0, 12, 9], [0, 10, 9, 11]]),
        image_sizes=floats([[20, 30], [5, 7]]),
        min_size=3.0,
    ),
    gives=[floats([0.5, 0.6]), floats([[0, 0, 8, 6], [0, 0, 7, 5]]), ints([0, 1])],
)
worked(
    "GENERATE_PROPOSALS",
    "The second anchor is half of the first. As with BOX_WITH_NMS_LIMIT's hard kernel, an IoU at the threshold drops "
    "it.",
    scores=floats([[[[0.9, 0.8]]]]),
    deltas=floats(np.zeros((1, 1, 1, 8))),
    **PROPOSALS | dict(anchors=floats([LEFT, HALF_OF_LEFT]), min_size=0.5),
    gives=[floats([0.9]), floats([LEFT]), ints([0])],
)

DETECTION: dict[str, Any] = dict(
    scale_y=10.0,
    scale_x=5.0,
    scale_h=2.0,
    scale_w=4.0,
    max_classes_per_detection=1,
    score_threshold=0.2,
    iou_threshold=0.5,
)
worked(
    "DETECTION_POSTPROCESSING",
    "Android's CPU code divides the deltas by their scales, which gives 0.5, 0.25, ln 2 and -ln 2. So the centre "
    "moves to y = 12 and x = 22, the height doubles to 8 and the width halves to 4. The best class but the background "
    "has score 0.8, and its label is 1 since the background has none.",
    scores=floats([[[0.9, 0.3, 0.8]]]),
    deltas=floats([[[5, 1.25, 2 * LN2, -4 * LN2]]]),
    anchors=floats([[10, 20, 4, 8]]),
    **DETECTION,
    max_detections=1,
    max_detections_per_class=1,
    gives=[floats([[0.8]]), floats([[[8, 20, 16, 24]]]), ints([[1]]), ints([1])],
)
# The anchors are LEFT, MIDDLE and RIGHT again, though this operator writes y before x.
ANCHORED: dict[str, Any] = DETECTION | dict(
    scores=floats([[[0, 0.9, 0.5], [0, 0.8, 0.6], [0, 0.7, 0.1]]]),
    deltas=floats(np.zeros((1, 3, 4))),
    anchors=floats([[1, 2, 2, 4], [1, 3, 2, 4], [1, 5, 2, 4]]),
)
worked(
    "DETECTION_POSTPROCESSING",
    "The fast algorithm ranks the anchors by their best scores, 0.9, 0.8 and 0.7. The second overlaps the first with "
    "an IoU of 6/10 and goes.",
    **ANCHORED,
    max_detections=2,
    max_detections_per_class=1,
    gives=[floats([[0.9, 0.7]]), floats([[[0, 0, 2, 4], [0, 3, 2, 7]]]), ints([[0, 0]]), ints([2])],
)
worked(
    "DETECTION_POSTPROCESSING",
    "Each class is pruned on its own: class 1 keeps 0.9 and 0.7, and class 2 keeps 0.6, since 0.1 is under the "
    "threshold. Android's CPU code sorts them by score and fills the unused place with zeros.",
    **ANCHORED,
    regular_nms=True,
    max_detections=4,
    max_detections_per_class=2,
    background_has_label=True,
    gives=[
        floats([[0.9, 0.7, 0.6, 0]]),
        floats([[[0, 0, 2, 4], [0, 3, 2, 7], [0, 1, 2, 5], NOWHERE]]),
        ints([[1, 1, 2, 0]]),
        ints([3]),
    ],
)
worked(
    "DETECTION_POSTPROCESSING",
    "Each class may keep one box, so 0.7 gives way to the best of class 2.",
    **ANCHORED,
    regular_nms=True,
    max_detections=2,
    max_detections_per_class=1,
    gives=[floats([[0.9, 0.6]]), floats([[[0, 0, 2, 4], [0, 1, 2, 5]]]), ints([[0, 1]]), ints([2])],
)
worked(
    "DETECTION_POSTPROCESSING",
    "The score 0.8 goes for its overlap, and 0.7 is under the threshold. Android's CPU code fills the unused place "
    "with zeros.",
    **ANCHORED | dict(score_threshold=0.75),
    max_detections=2,
    max_detections_per_class=1,
    gives=[floats([[0.9, 0]]), floats([[[0, 0, 2, 4], NOWHERE]]), ints([[0, 0]]), ints([1])],
)
