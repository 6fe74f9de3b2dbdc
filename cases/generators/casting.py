"""Changes of type."""

from dataclasses import replace

import numpy as np

from cases.authoring.boundaries import boundaries
from cases.authoring.examples import tensor
from cases.authoring.generator import Arguments, Draw, corner, generator
from cases.authoring.layers import quantized_layer
from cases.generators._signals import (
    FEATURE_MAPS,
)
from cases.generators.elementwise import EMPTY_AXES
from reference.hal import OperandType


@generator("CAST", rank=(1, 3, 5))
def cast(draw: Draw, rank: int) -> Arguments:
    """Fractions of either sign, and values that 8 bits cannot hold."""
    return dict(input=tensor(*draw.shape(rank), low=-40, high=300))


@generator("DEQUANTIZE", rank=range(1, 5))
def dequantize(draw: Draw, rank: int) -> Arguments:
    return dict(input=tensor(*draw.shape(rank)))


@generator("QUANTIZE", rank=(1, 2, 4, 5))
def quantize(draw: Draw, rank: int) -> Arguments:
    return dict(input=tensor(*draw.shape(rank)), output=tensor(low=-3, high=3))


@corner("QUANTIZE", scale=(0.5, 1, 4))
def on_the_halves(draw: Draw, scale: float) -> Arguments:
    return dict(input=tensor(given=np.arange(-9, 10) * scale / 2), output=tensor(scale=scale))


@corner("DEQUANTIZE QUANTIZE", place=EMPTY_AXES)
def empty(draw: Draw, place: tuple[int, int]) -> Arguments:
    if draw.type is OperandType.TENSOR_QUANT8_SYMM_PER_CHANNEL:  # a channel axis cannot be empty
        draw.typing = replace(draw.typing, tensor=OperandType.TENSOR_QUANT8_SYMM)
    return dict(input=tensor(*draw.shape(*place)))


@boundaries("QUANTIZE DEQUANTIZE", "height width channels")
@boundaries("CAST", "rows columns")
def at_boundaries(draw: Draw, **extents: int) -> Arguments:
    low, high = (-40, 300) if draw.operator == "CAST" else (-4, 4)
    input = tensor(*draw.choice([[], [1]]), *extents.values(), low=low, high=high)
    return dict(input=input, output=tensor(low=low, high=high))


@quantized_layer("QUANTIZE DEQUANTIZE")
def on_a_feature_map(draw: Draw) -> Arguments:
    return dict(input=tensor(*draw.choice(FEATURE_MAPS)), output=tensor())
