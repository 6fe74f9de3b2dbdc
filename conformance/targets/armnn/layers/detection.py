"""Arm NN's one detection layer, which follows TFLite's conventions."""

import msgspec

from conformance.converter import Unsupported
from conformance.converter.layers.detection import DetectionPostprocess
from conformance.targets.armnn.layers.registry import translates
from conformance.targets.armnn.network import NodeBuilder, Slot
from reference.hal import OperandType


@translates(DetectionPostprocess)
def detection_postprocess(layer: DetectionPostprocess, builder: NodeBuilder) -> list[Slot]:
    scores, deltas, anchors = builder.input(0), builder.input(1), builder.constant(2)
    if scores.shape[0] != 1 or deltas.shape[2] != 4 or layer.background_has_label:
        raise Unsupported("Arm NN takes one image and four deltas for each box, and gives the background no label")
    attributes = msgspec.structs.asdict(layer) | dict(anchors=anchors, classes=scores.shape[2] - 1)
    # Each method ignores the other's limit, but Arm NN sizes its outputs by the fast method's.
    unused_limit = "max_classes_per_detection" if layer.regular_nms else "max_detections_per_class"
    attributes[unused_limit] = 1
    # It gives the outputs in another order, and all as floats.
    outputs = [builder.outputs[at].replace(type=OperandType.TENSOR_FLOAT32) for at in (1, 2, 0, 3)]
    boxes, classes, kept_scores, counts = builder.network.add(
        "DetectionPostProcess", [deltas, scores], outputs, **attributes
    )
    return [kept_scores, boxes, classes, counts]
