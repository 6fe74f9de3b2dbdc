"""Normalizations."""

from collections.abc import Sequence
from typing import Any

from cases.authoring.boundaries import AROUND_AN_AXIS, IMAGE, boundaries
from cases.authoring.examples import tensor
from cases.authoring.generator import EITHER, EVERY_AXIS, LAYOUTS, Arguments, Draw, corner, generator, image
from cases.authoring.layers import common_layer, rare_layer
from cases.generators._signals import (
    around,
    levelled,
    logits,
)
from cases.generators.elementwise import EMPTY_AXES

Place = tuple[int, int | None]
DEFAULT_AXES = [(rank, None) for rank in range(1, 5)]


def along(draw: Draw, place: Place, **arguments: Any) -> Arguments:
    return dict(input=tensor(*draw.shape(place[0])), axis=place[1], **arguments)


@corner("SOFTMAX", place=EVERY_AXIS)
@corner("LOG_SOFTMAX", place=[*EVERY_AXIS, (5, 2)])
def softmax(draw: Draw, place: Place) -> Arguments:
    return along(draw, place, beta=draw.choice([1, 0.25, 2]))


@generator("SOFTMAX", place=DEFAULT_AXES)
def softmax_of_the_last_axis(draw: Draw, place: Place) -> Arguments:
    return softmax(draw, place)


@corner("SOFTMAX LOG_SOFTMAX")
def overflows_unless_shifted(draw: Draw) -> Arguments:
    return dict(input=tensor(2, 5, low=96, high=104), beta=1, axis=1)


@corner("SOFTMAX", place=EMPTY_AXES, on_it=EITHER)
def empty(draw: Draw, place: tuple[int, int], on_it: bool) -> Arguments:
    return dict(input=tensor(*draw.shape(*place)), beta=1, axis=place[1] if on_it else None)


@corner("L2_NORMALIZATION", place=EVERY_AXIS)
def l2(draw: Draw, place: Place) -> Arguments:
    return along(draw, place)


@generator("L2_NORMALIZATION", place=DEFAULT_AXES)
def l2_of_the_last_axis(draw: Draw, place: Place) -> Arguments:
    return along(draw, place)


@corner("L2_NORMALIZATION", axis=(None, 2))
def all_zeros(draw: Draw, axis: int | None) -> Arguments:
    return dict(input=tensor(given=[[[[0, 0, 0], [3, 0, -4]]]]), axis=axis)


@corner("LOCAL_RESPONSE_NORMALIZATION", place=EVERY_AXIS)
def local_response(draw: Draw, place: Place, radius: int | None = None) -> Arguments:
    radius = draw.choice([0, 1, 2, 9]) if radius is None else radius
    return along(
        draw,
        place,
        radius=radius,
        bias=draw.choice([1, 2.5]),
        alpha=draw.choice([0.25, 1]),
        beta=draw.choice([0.5, 0.75, 1]),
    )


@generator("LOCAL_RESPONSE_NORMALIZATION", place=DEFAULT_AXES[1::2], radius=(0, 1, 2, 9))
def local_response_of_the_last_axis(draw: Draw, place: Place, radius: int) -> Arguments:
    return local_response(draw, place, radius)


@generator("INSTANCE_NORMALIZATION", nchw=LAYOUTS, epsilon=(2**-10, 0.5), affine=[(1, 0), (-2, 1.5)])
def instance(draw: Draw, nchw: bool, epsilon: float, affine: tuple[float, float]) -> Arguments:
    return dict(input=tensor(*draw.shape(4)), gamma=affine[0], beta=affine[1], epsilon=epsilon, nchw=nchw)


@boundaries("SOFTMAX LOG_SOFTMAX L2_NORMALIZATION LOCAL_RESPONSE_NORMALIZATION", AROUND_AN_AXIS)
def at_boundaries(draw: Draw, **extents: int) -> Arguments:
    return normalized(draw, *around(draw, **extents))


def normalized(draw: Draw, shape: Sequence[int], axis: int) -> Arguments:
    """The last axis is left unsaid where the operator allows that, as in the oldest form."""
    named_axis = None if axis == len(shape) - 1 and draw.operator != "LOG_SOFTMAX" else axis
    if draw.operator == "L2_NORMALIZATION":
        return dict(input=tensor(*shape), axis=named_axis)
    if draw.operator == "LOCAL_RESPONSE_NORMALIZATION":
        attributes = dict(radius=draw.choice([2, 4, 5]), bias=2, alpha=2**-6, beta=draw.choice([0.5, 0.75]))
        return dict(input=tensor(*shape), axis=named_axis, **attributes)
    return dict(input=logits(draw, *shape), axis=named_axis, beta=draw.choice([1, 1, 0.75, 2]))


@common_layer("SOFTMAX", shape=[(1, 10), (1, 1001), (1, 1, 1, 1001), (1, 200, 91), (1, 20, 20, 2), (1, 4, 24, 24)])
@common_layer("L2_NORMALIZATION", shape=[(1, 128), (1, 1, 1, 512), (1, 6, 6, 64)])
@rare_layer("LOG_SOFTMAX", shape=[(50, 29), (1, 1001), (1, 30522)])
@rare_layer("LOCAL_RESPONSE_NORMALIZATION", shape=[(1, 7, 7, 64), (1, 5, 5, 96), (1, 3, 3, 192)])
def of_classes_or_channels(draw: Draw, shape: Sequence[int]) -> Arguments:
    return normalized(draw, shape, len(shape) - 1)


@common_layer("SOFTMAX")
def of_a_vocabulary(draw: Draw) -> Arguments:
    return normalized(draw, [1, draw.choice([8200, 30522])], 1)


@common_layer("SOFTMAX LOG_SOFTMAX", beta=(2**-7, 0.125, 10, 100))
def with_a_temperature(draw: Draw, beta: float) -> Arguments:
    return dict(input=tensor(6, 20, low=-4 / beta, high=4 / beta), beta=beta, axis=1)


@boundaries("INSTANCE_NORMALIZATION", IMAGE)
def instance_at_boundaries(draw: Draw, batches: int, height: int, width: int, channels: int) -> Arguments:
    nchw = draw.choice(LAYOUTS)
    input = levelled(draw, image(batches, height, width, channels, nchw), (2, 3) if nchw else (1, 2))
    return dict(input=input, gamma=1.5, beta=-0.5, epsilon=2**-4, nchw=nchw)
