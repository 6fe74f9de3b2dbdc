"""The custom operator that ends an SSD detector."""

import numpy as np

from conformance.tflite.importing.flatbuffer import DETECTION, Unreadable
from conformance.tflite.importing.registry import importer
from conformance.tflite.importing.source_operator import FLOAT, SourceOperator
from reference.hal import Operand, OperandType

REQUIRED = (
    "max_detections",
    "num_classes",
    "nms_score_threshold",
    "nms_iou_threshold",
    *(f"{p}_scale" for p in "yxhw"),
)


@importer(DETECTION)
def detection(node: SourceOperator) -> list[Operand]:
    """Gives the boxes, classes, scores and count, all as floats."""
    options = node.options
    if lacking := [name for name in REQUIRED if name not in options]:
        raise Unreadable(f"it lacks the option {lacking[0]}")
    if options.get("max_classes_per_detection") != 1:
        raise Unreadable("NNAPI counts and lays out several classes for each detection otherwise")
    if options["nms_score_threshold"] == 0 and node.input(1).type.is_quantized:
        raise Unreadable("it keeps scores of 0, which no threshold of NNAPI's does")
    deltas, scores, anchors = (node.real(node.input(number)) for number in range(3))
    if node.extent(1, 2, rank=3) == options["num_classes"]:  # the HAL always has a background class
        scores = node.add("PAD", FLOAT, input=scores, paddings=[[0, 0], [0, 0], [1, 0]])
    integers = Operand(OperandType.TENSOR_INT32)
    kept_scores, boxes, classes, count = node.add_several(
        "DETECTION_POSTPROCESSING",
        [FLOAT, FLOAT, integers, integers],
        scores=scores,
        deltas=deltas,
        anchors=anchors,
        **{f"scale_{part}": options[f"{part}_scale"] for part in "yxhw"},
        regular_nms=bool(options.get("use_regular_nms")),
        max_detections=options["max_detections"],
        max_classes_per_detection=1,
        max_detections_per_class=options.get("detections_per_class", 100),
        # TFLite keeps a score and an overlap that equal their thresholds, and the HAL drops them.
        score_threshold=np.nextafter(np.float32(options["nms_score_threshold"]), np.float32(0)),
        iou_threshold=np.nextafter(np.float32(options["nms_iou_threshold"]), np.float32(2)),
        background_has_label=False,
    )
    return [boxes, node.add("CAST", FLOAT, input=classes), kept_scores, node.add("CAST", FLOAT, input=count)]
