"""Normalizations."""

from typing import Any

from cases.authoring.examples import tensor
from cases.authoring.generator import EITHER, EVERY_AXIS, LAYOUTS, Arguments, Draw, corner, generator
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
