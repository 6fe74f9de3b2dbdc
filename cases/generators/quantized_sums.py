"""Convolutions and dense layers at the extremes of quantization.

They sum products of stored integers in an accumulator, and scale that to the output by a multiplier. So the examples
here are laid out in steps and not in real values, and most keep the outputs spread over their range.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cases.authoring.examples import TensorSpec, tensor
from cases.authoring.generator import ACTIVATIONS, Arguments, Draw
from cases.authoring.layers import extreme, quantized_layer
from cases.generators._windows import Axis
from cases.generators.convolution import convolution, transposed
from cases.generators.dense import dense
from reference.hal import Padding

CONVOLUTIONS = "CONV_2D DEPTHWISE_CONV_2D GROUPED_CONV_2D TRANSPOSE_CONV_2D"
USUAL = "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED"
OTHERS = "GROUPED_CONV_2D TRANSPOSE_CONV_2D"
FILTERS = 10
SPREAD = 36
"""The standard deviation of outputs, in steps, with which they fill 8 bits and seldom saturate."""


class Steps(NamedTuple):
    """The range of an operand's stored values, less its zero point."""

    low: int
    high: int

    @property
    def mean(self) -> float:
        return (self.low + self.high) / 2

    @property
    def mean_square(self) -> float:
        return self.mean**2 + (self.high - self.low) ** 2 / 12

    def applied_to(self, values: TensorSpec, scale: float) -> TensorSpec:
        zero_point = -self.low if self.high - self.low == 255 else 0 if self.low > 0 else 120
        return replace(values, low=self.low * scale, high=self.high * scale, scale=scale, zero_point=zero_point)


LOWEST, CENTRED, HIGHEST = Steps(0, 255), Steps(-115, 115), Steps(-255, 0)
"""By where the zero point lies."""


def layer_of(draw: Draw, terms: int, padding: Padding = Padding.VALID) -> Arguments:
    """The operator on a small image, with at least this many products in a sum where its window allows that."""
    if draw.operator == "FULLY_CONNECTED":
        return dense([6, terms], FILTERS, terms)
    if draw.operator == "DEPTHWISE_CONV_2D":
        taps = min(math.isqrt(terms - 1) + 1, 33)
        return convolution(draw, Axis(taps + 2, taps, 1), Axis(taps + 3, taps, 1), padding, None, 1, (FILTERS, 1))
    taps = 1 if terms < 9 else 3
    depth = math.ceil(terms / taps**2)
    rows, columns = Axis(4, taps, 1), Axis(5, taps, 1)
    if draw.operator == "TRANSPOSE_CONV_2D":
        return transposed(draw, rows, columns, Padding.SAME, False, 1, (depth, FILTERS))
    groups = 2 if draw.operator == "GROUPED_CONV_2D" else 1
    return convolution(draw, rows, columns, padding, None, 1, (depth, FILTERS // groups), groups)


def requantized(
    draw: Draw,
    arguments: Arguments,
    input: Steps = CENTRED,
    filter: Steps = CENTRED,
    output: Steps = CENTRED,
    multiplier: float | None = None,
    gains: Sequence[float] = (1,) * FILTERS,
) -> Arguments:
    """The bias centres the sums on the output's range, and without a multiplier their spread decides one.

    A filter that is quantized per channel has no zero point, and `gains` multiply its scales.
    """
    filter = Steps(*np.clip(filter, -127, 127).tolist()) if draw.typing.filter else filter
    terms = math.prod(arguments["filter"].shape) / FILTERS
    mean = terms * input.mean * filter.mean
    deviation = math.sqrt(terms * (input.mean_square * filter.mean_square - (input.mean * filter.mean) ** 2))
    multiplier = multiplier or SPREAD / deviation
    input_scale, filter_scale = draw.uniform(0.01, 0.05), draw.uniform(0.002, 0.02)
    product = input_scale * filter_scale
    # Where the sums hardly move the output, the bias alone spreads it.
    reach = SPREAD * (1 if deviation * multiplier > SPREAD / 2 else 3)
    low, high = (((output.mean + side) / multiplier - mean) * product for side in (-reach, reach))
    weights = filter.applied_to(arguments["filter"], filter_scale)
    if not filter.mean and draw.typing.tensor.bounds[0] < 0:
        weights = replace(weights, zero_point=128)  # symmetric, as converters make signed weights
    return arguments | dict(
        input=input.applied_to(arguments["input"], input_scale),
        filter=replace(weights, channel_scales=[filter_scale * gain for gain in gains]),
        bias=replace(arguments["bias"], low=low, high=high),
        output=output.applied_to(tensor(), product / multiplier),
    )


@extreme(USUAL, multiplier=(2**-21, 2**-16, 1, 12))
@quantized_layer(OTHERS, multiplier=(2**-21, 2**-16, 1, 12))
def far_multiplier(draw: Draw, multiplier: float) -> Arguments:
    """It lies within a factor of 4 above the one named. A large one gets few terms of few steps."""
    multiplier *= draw.uniform(1, 4)
    terms = 4 if multiplier > 1 else 144
    steps = min(CENTRED.high, math.ceil(math.sqrt(2 * SPREAD / multiplier / math.sqrt(terms))))
    narrow = Steps(-steps, steps)
    return requantized(draw, layer_of(draw, terms), narrow, narrow, multiplier=multiplier)


@quantized_layer(USUAL, multiplier=(2**-10, 2**-8 * (1 - 2**-22), 1 - 2**-22, 2, 256, 300))
def multiplier_on_an_edge(draw: Draw, multiplier: float) -> Arguments:
    """Its fraction is all but 1/2 or 1, where a fixed-point one overflows, or it takes more than a byte's shift."""
    steps = min(CENTRED.high, math.ceil(math.sqrt(SPREAD / multiplier)))
    return requantized(draw, layer_of(draw, 4), Steps(-steps, steps), Steps(-steps, steps), multiplier=multiplier)


@extreme(USUAL, input=(LOWEST, HIGHEST), filter=(LOWEST, CENTRED, HIGHEST))
@quantized_layer(OTHERS, input=(LOWEST, HIGHEST), filter=(LOWEST, CENTRED, HIGHEST))
def zero_points_at_the_ends(draw: Draw, input: Steps, filter: Steps) -> Arguments:
    """It is padded, so that padding with anything but the zero point shows."""
    return requantized(draw, layer_of(draw, 9, Padding.SAME), input, filter, draw.choice([LOWEST, HIGHEST]))


@extreme(USUAL, terms=(36, 1080))
@quantized_layer("GROUPED_CONV_2D", terms=(36, 1080))
def large_accumulator(draw: Draw, terms: int) -> Arguments:
    """Every product is large and of one sign. The shorter sums pass 2^16, and the longer ones 2^24."""
    filter = Steps(110, 127) if draw.typing.filter else Steps(160, 255)
    return requantized(draw, layer_of(draw, terms), Steps(100, 255), filter)


@quantized_layer(f"{USUAL} {OTHERS}", activation=ACTIVATIONS)
def saturating(draw: Draw, activation: int) -> Arguments:
    """Many results are past the output's range. With the largest multiplier, 16 bits cannot hold them."""
    multiplier = draw.choice([0.004, 0.02, 3])
    return requantized(draw, layer_of(draw, 36), multiplier=multiplier) | dict(activation=activation)


@extreme(CONVOLUTIONS, decades=(2, 5))
def unequal_channels(draw: Draw, decades: int) -> Arguments | None:
    """The coarsest channel's weights are a few steps. The finest one's are all but 0, as those of a dead filter are."""
    gains = draw.sample(np.logspace(1.5, 1.5 - decades, FILTERS).tolist(), FILTERS)
    return requantized(draw, layer_of(draw, 18), gains=gains) if draw.typing.filter else None


@extreme(f"{USUAL} {OTHERS}", error=(-1, 1))
def bias_scale_off_by_rounding(draw: Draw, error: int) -> Arguments | None:
    """Android takes a bias's scale for the product of the other two if it is within a millionth of it."""
    arguments = requantized(draw, layer_of(draw, 18))
    bias = replace(arguments["bias"], scale_error=error * draw.choice([1, 1, 3]))
    return None if draw.typing.filter else arguments | dict(bias=bias)
