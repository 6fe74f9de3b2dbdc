"""The extremes of quantization for operators that have no accumulator of products.

An operator's examples here have the same shapes and attributes where they can, so that one compiled kernel serves all.
"""

from dataclasses import replace

import numpy as np

from cases.authoring.examples import TensorSpec, calibrated, tensor
from cases.authoring.generator import Arguments, Draw
from cases.authoring.layers import extreme, quantized_layer
from cases.generators.broadcast import COMPARISONS
from reference.hal import Padding

IMAGE = (1, 4, 6, 11)
ENDS = {"lowest": (0, 1), "highest": (-1, 0)}
RANGES = ENDS | {"central": (-0.45, 0.55)}
"""A range of width 1, by where it puts the zero point."""

WINDOW = dict(padding=Padding.SAME, filter_h=3, filter_w=3, stride_h=1, stride_w=1)
ATTRIBUTES: dict[str, Arguments] = {
    "AVERAGE_POOL_2D": WINDOW,
    "MAX_POOL_2D": WINDOW,
    "MEAN": dict(axes=[1, 2], keep_dims=1),
    "REDUCE_MAX": dict(axes=[1], keep_dims=False),
    "REDUCE_MIN": dict(axes=[1], keep_dims=False),
    "ARGMAX": dict(axis=3),
    "ARGMIN": dict(axis=3),
    "PAD": dict(paddings=[[0, 0], [1, 1], [1, 2], [0, 5]]),
    "SPACE_TO_BATCH_ND": dict(block=[2, 2], paddings=[[1, 1], [0, 2]]),
    "RESIZE_BILINEAR": dict(height=7, width=13),
    "SOFTMAX": dict(beta=1),
}
CURVES = "LOGISTIC TANH HARD_SWISH SOFTMAX RELU1 RELU6"


def ranging(zero_point: str, width: float, shape: tuple[int, ...] = IMAGE) -> TensorSpec:
    low, high = RANGES[zero_point]
    return calibrated(*shape, low=low * width, high=high * width)


def covering(*results: float) -> TensorSpec:
    """An output whose range just holds these results, and 0."""
    return calibrated(low=min(0, *results), high=max(0, *results))


@extreme(f"{' '.join(ATTRIBUTES)} LOGISTIC TANH HARD_SWISH RELU RELU1 RELU6 L2_NORMALIZATION", zero_point=list(ENDS))
@extreme("DEQUANTIZE QUANTIZE", zero_point=list(ENDS))
def zero_point_at_an_end(draw: Draw, zero_point: str) -> Arguments:
    input = ranging(zero_point, draw.uniform(4, 8))
    output = covering(-0.4, input.high) if draw.operator == "HARD_SWISH" else input
    return dict(input=input, output=output, **ATTRIBUTES.get(draw.operator, {}))


@extreme(CURVES, width=(2**-4, 2, 64, 1024))
@quantized_layer("DEQUANTIZE QUANTIZE L2_NORMALIZATION AVERAGE_POOL_2D MEAN", width=(2**-12, 2**-6, 256, 2**14))
def fine_or_coarse(draw: Draw, width: float) -> Arguments:
    """The whole input lies where a curve is straight, or a few steps cross all of its bend."""
    input = ranging("central", width * draw.uniform(1, 2))
    return dict(input=input, output=input, **ATTRIBUTES.get(draw.operator, {}))


@extreme("LOGISTIC TANH HARD_SWISH RELU1 RELU6", width=(8, 20))
@extreme("DEQUANTIZE RELU", width=(8,))
def every_stored_value(draw: Draw, width: float) -> Arguments:
    """Hardware has a table for these, any entry of which may be wrong."""
    input = ranging("central", width * draw.uniform(1, 1.5), (1, 4, 4, 16))
    values = np.linspace(input.low, input.high, 256).reshape(input.shape)
    return dict(input=replace(input, given=values), output=covering(-0.4, input.high))


@extreme("QUANTIZE HARD_SWISH", excess=(4, 1000))
def saturating(draw: Draw, excess: float) -> Arguments:
    return dict(input=ranging("central", 12), output=ranging(draw.choice(list(RANGES)), 12 / excess))


def combined(draw: Draw, a: TensorSpec, b: TensorSpec, excess: float = 1) -> Arguments:
    """The output's range holds every result, or is that range over `excess`."""
    x, y = np.meshgrid([a.low, 0, a.high], [b.low, 0, b.high])
    results = {"ADD": x + y, "SUB": x - y, "MUL": x * y, "PRELU": np.where(x < 0, x * y, x)}
    results |= {"MAXIMUM": np.maximum(x, y), "MINIMUM": np.minimum(x, y)}
    ends = results.get(draw.operator, np.array([x, y]))
    output = covering(*(ends.ravel() / excess if ends.any() else [1]))
    operands: dict[str, Arguments] = {
        "PRELU": dict(input=a, alpha=b),
        "CONCATENATION": dict(inputs=[a, b], axis=3),
        "SELECT": dict(condition=tensor(*IMAGE), a=a, b=b),
    }
    return operands.get(draw.operator, dict(a=a, b=b)) | dict(output=output)


@extreme("ADD SUB MUL CONCATENATION", a=list(RANGES), b=list(ENDS))
@quantized_layer("MAXIMUM MINIMUM PRELU SELECT", a=list(RANGES), b=list(RANGES))
def zero_points_at_the_ends(draw: Draw, a: str, b: str) -> Arguments:
    return combined(draw, ranging(a, draw.uniform(4, 8)), ranging(b, draw.uniform(4, 8)))


@extreme("ADD SUB MUL CONCATENATION PRELU", ratio=(2**-12, 2**-5, 2**5, 2**12))
@quantized_layer("MAXIMUM MINIMUM SELECT", ratio=(2**-12, 2**-5, 2**5, 2**12))
def unequal_scales(draw: Draw, ratio: float) -> Arguments:
    return combined(draw, ranging("central", 6), ranging("central", 6 * ratio * draw.uniform(1, 2)))


@extreme("ADD SUB CONCATENATION PRELU", excess=(2**-4, 4, 500))
@extreme("MUL", excess=(2**-4, 4, 60))
@quantized_layer("MAXIMUM MINIMUM SELECT", excess=(2**-4, 4, 500))
def unfitting_output(draw: Draw, excess: float) -> Arguments:
    """The results take a few of the output's steps, or most of them saturate."""
    return combined(draw, ranging("central", 5), ranging("central", 7), excess * draw.uniform(1, 2))


@extreme("ADD SUB PRELU", multiplier=(1, 8))
@extreme("MUL", multiplier=(0.49,))
def few_steps_magnified(draw: Draw, multiplier: float) -> Arguments:
    """The inputs use so few of their steps that a large multiplier does not saturate. MUL's must be below 1."""
    multiplier *= draw.uniform(1.5, 2)
    is_product = draw.operator in ("MUL", "PRELU")
    steps = (120 / multiplier) ** 0.5 if is_product else 60 / multiplier
    a, b = (tensor(*IMAGE, low=-steps * scale, high=steps * scale, scale=scale) for scale in (0.3, 0.27))
    return combined(draw, a, b) | dict(output=tensor(scale=0.3 * (0.27 if is_product else 1) / multiplier))


@extreme("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", widths=[(10, 150), (301, 224)])
def step_that_few_bits_cannot_hold(draw: Draw, widths: tuple[int, int]) -> Arguments:
    """Fixed-point code rounds the step from one output cell to the next, and the error grows along a row."""
    return dict(input=tensor(1, 2, widths[0], 3), height=2, width=widths[1], nchw=False)


@quantized_layer(COMPARISONS, zero_point=(0, 255))
def compared_across_zero_points(draw: Draw, zero_point: int) -> Arguments:
    """One operand's zero point is at an end, and the scales are powers of two, which keeps equal values equal."""
    low, high = (0, 1) if zero_point == 0 else (-1, 0)
    a = tensor(*IMAGE, low=low, high=high, scale=2**-4, zero_point=zero_point)
    return dict(a=a, b=tensor(*IMAGE, low=low, high=high, scale=2**-3, zero_point=abs(235 - zero_point)))


@extreme("BATCH_MATMUL", a=list(RANGES), inner=(8, 1080))
def long_products(draw: Draw, a: str, inner: int) -> Arguments:
    """Each column has a level of its own, so that sums of one sign are still spread."""
    left = ranging(a, 4, (2, 5, inner))
    columns = draw.builder.random.uniform(0.6, 1, (2, inner, 9)) * np.linspace(0.1, 1, 9)
    mean, deviation = 0.8 * inner * (left.low + left.high) / 2, inner**0.5
    right = calibrated(given=columns, low=0, high=1)
    return dict(a=left, b=right, output=covering(-2 * deviation, mean - 2 * deviation, mean + 2 * deviation))
