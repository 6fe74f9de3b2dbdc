"""Faults of real libraries that random cases find only on some seeds, or on none."""

import numpy as np

from cases import constant, example, tensor
from cases.authoring.examples import Example, ExampleBuilder
from cases.authoring.generator import Arguments
from reference.hal import Padding, signature_of

UNITS = 8

abs_beyond_float32 = example("ABS", "INT32", input=tensor(given=[2**24 + 1, -(2**24) - 1]))

equal_beyond_float32 = example("EQUAL", "INT32", a=tensor(given=[2**24 + 1]), b=tensor(given=[2**24]))


def _pad_then_convolve() -> Example:
    builder, float32 = ExampleBuilder("pad then convolve"), signature_of("CONV_2D").typings[0]
    (padded,) = builder.add("PAD", float32, input=tensor(1, 2, 2, 1), paddings=[[0, 0], [1, 0], [0, 0], [0, 0]])
    weights: Arguments = dict(filter=constant(1, 3, 3, 1), bias=constant(1))
    return builder.finish(
        builder.add("CONV_2D", float32, input=padded, **weights, padding=Padding.SAME, stride_w=1, stride_h=1)
    )


pad_before_a_padded_convolution = _pad_then_convolve()

OPEN_GATES: Arguments = {
    name: value
    for gate in ("input", "forget", "cell", "output")
    for name, value in {
        f"input_to_{gate}": constant(given=np.linspace(0, 0.5, UNITS)[:, None], scale=2**-7),
        f"recurrent_to_{gate}": constant(given=np.zeros((UNITS, 1)), scale=2**-7),
        f"{gate}_bias": constant(given=[25000] * UNITS),
        f"{gate}_norm": constant(given=[0] * UNITS, scale=2**-12),
        f"{gate}_gate_scale": 2**-12,
    }.items()
}

# Each product of the projection is under half a step, and their sum is three steps.
projection_of_small_products = example(
    "QUANTIZED_LSTM",
    input=tensor(given=[[0.5]], scale=2**-7),
    output_state=tensor(given=[[0]], scale=2**-7),
    cell_state=tensor(given=np.zeros((1, UNITS)), scale=2**-11),
    projection_weights=constant(given=np.full((1, UNITS), 2**-8), scale=2**-8),
    projection_bias=constant(given=[0]),
    hidden_zero_point=0,
    hidden_scale=2**-7,
    **OPEN_GATES,
)

TWO_UNITS: Arguments = {
    name: value
    for gate in ("input", "forget", "cell", "output")
    for name, value in {
        f"input_to_{gate}": constant(given=[[2], [0]], scale=2**-5),
        f"recurrent_to_{gate}": constant(given=np.zeros((2, 2)), scale=2**-5),
        f"{gate}_bias": constant(given=[0, 0]),
        f"{gate}_norm": constant(given=[2**-5] * 2, scale=2**-19),
        f"{gate}_gate_scale": 2**-12,
    }.items()
}

# The gates normalize to 1 and -1, which 16 bits cannot hold at a scale that is made from these two.
normalization_at_fine_scales = example(
    "QUANTIZED_LSTM",
    input=tensor(given=[[0.25]], scale=2**-8),
    output_state=tensor(given=[[0, 0]], scale=2**-7),
    cell_state=tensor(given=[[0, 0]], scale=2**-12),
    hidden_zero_point=0,
    hidden_scale=2**-7,
    **TWO_UNITS,
)

two_classes_for_each_detection = example(
    "DETECTION_POSTPROCESSING",
    "FLOAT32",
    scores=tensor(given=[[[0, 0.5, 0.25], [0, 0.75, 0.125]]]),
    deltas=tensor(given=np.zeros((1, 2, 4))),
    anchors=tensor(given=[[0, 0, 1, 1], [5, 5, 1, 1]]),
    scale_y=1.0,
    scale_x=1.0,
    scale_h=1.0,
    scale_w=1.0,
    regular_nms=False,
    max_detections=2,
    max_classes_per_detection=2,
    max_detections_per_class=1,
    score_threshold=0.1,
    iou_threshold=0.5,
    background_has_label=False,
)
