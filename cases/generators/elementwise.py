"""Functions of one tensor, element by element."""

from collections.abc import Sequence

from cases.authoring.boundaries import IMAGE, boundaries
from cases.authoring.examples import tensor
from cases.authoring.generator import EVERY_AXIS, Arguments, Draw, corner, generator
from cases.authoring.layers import quantized_layer
from cases.generators._signals import (
    FEATURE_MAPS,
    trimmed,
)

USUAL, POSITIVE = "RELU RELU6 LOGISTIC TANH HARD_SWISH", "LOG SQRT RSQRT"
EMPTY_AXES = [(rank, axis) for rank, axis in EVERY_AXIS if axis >= 0]


@generator("RELU RELU1 RELU6 LOGISTIC TANH FLOOR", rank=range(1, 5))
@generator("ABS NEG EXP SIN LOGICAL_NOT HARD_SWISH", rank=(1, 2, 4, 5))
def any_value(draw: Draw, rank: int) -> Arguments:
    return dict(input=tensor(*draw.shape(rank), low=-8, high=8))


@generator(POSITIVE, rank=(1, 2, 4, 5))
def positive(draw: Draw, rank: int) -> Arguments:
    return dict(input=tensor(*draw.shape(rank), low=0.25, high=16), output=tensor(low=0, high=2))


@generator("ELU", rank=(1, 3, 5), alpha=(1, 0.25, 0, -2))
def elu(draw: Draw, rank: int, alpha: float) -> Arguments:
    return dict(input=tensor(*draw.shape(rank)), alpha=alpha)


@corner("RELU RELU1 RELU6 LOGISTIC TANH FLOOR ABS NEG HARD_SWISH")
def at_the_bends(draw: Draw) -> Arguments:
    bends = [0.0, -0.0, 1, -1, 3, -3, 6, 0.5, -0.5, 1.5, -1.5, 2**-10, -(2**-10), 30, -30, 100, -100]
    return dict(input=tensor(given=bends, low=-32, high=32))


@corner("RELU RELU1 RELU6 LOGISTIC TANH HARD_SWISH ELU", place=EMPTY_AXES)
def empty(draw: Draw, place: tuple[int, int]) -> Arguments:
    return dict(input=tensor(*draw.shape(*place)), alpha=1 if draw.operator == "ELU" else None)


def of_shape(draw: Draw, shape: Sequence[int]) -> Arguments:
    if draw.operator in POSITIVE.split():
        return dict(input=tensor(*shape, low=0.25, high=16), output=tensor(low=0, high=2))
    return dict(input=tensor(*shape, low=-8, high=8), alpha=1 if draw.operator == "ELU" else None)


@boundaries(USUAL, IMAGE)
@boundaries(f"RELU1 ELU FLOOR ABS NEG EXP SIN LOGICAL_NOT {POSITIVE}", "rows columns")
def at_boundaries(draw: Draw, **extents: int) -> Arguments:
    return of_shape(draw, trimmed(draw, extents))


@quantized_layer(USUAL)
def on_a_feature_map(draw: Draw) -> Arguments:
    return of_shape(draw, draw.choice(FEATURE_MAPS))
