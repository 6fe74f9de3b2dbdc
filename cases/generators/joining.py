"""Tensors put together, taken apart or repeated."""

from collections.abc import Sequence
from dataclasses import replace

from cases.authoring.examples import TensorSpec, tensor
from cases.authoring.generator import EVERY_AXIS, Arguments, Draw, corner, generator
from cases.generators.elementwise import EMPTY_AXES


def pieces(shape: Sequence[int], axis: int, extents: Sequence[int]) -> list[TensorSpec]:
    at = axis % len(shape)
    return [tensor(*shape[:at], extent, *shape[at + 1 :]) for extent in extents]


@generator("CONCATENATION", place=EVERY_AXIS)
def concatenation(draw: Draw, place: tuple[int, int]) -> Arguments:
    rank, axis = place
    return dict(inputs=pieces(draw.shape(rank), axis, draw.sample(range(1, 5), draw.randint(2, 3))), axis=axis)


@corner("CONCATENATION", inputs=("one", "one twice", "one constant", "many"), place=[(2, 1), (3, 1), (4, 2)])
def unusual_inputs(draw: Draw, inputs: str, place: tuple[int, int]) -> Arguments:
    first, second, *others = pieces(draw.shape(place[0]), place[1], [2, 1, 3, 1, 1, 2])
    ways = {
        "one": [first],
        "one twice": [first, second, first],
        "one constant": [replace(first, is_constant=True), second],
    }
    return dict(inputs=ways.get(inputs, [first, second, *others]), axis=place[1])


@corner("CONCATENATION", place=EMPTY_AXES, extents=[(0, 2), (2, 0, 1), (0, 0)])
def empty_pieces(draw: Draw, place: tuple[int, int], extents: Sequence[int]) -> Arguments:
    return dict(inputs=pieces(draw.shape(place[0]), place[1], extents), axis=place[1])


@corner("CONCATENATION", place=EMPTY_AXES[1:])
def empty_on_another_axis(draw: Draw, place: tuple[int, int]) -> Arguments:
    axis = draw.choice([axis for axis in range(place[0]) if axis != place[1]])
    return dict(inputs=pieces(draw.shape(*place), axis, [1, 2]), axis=axis)


@corner("PACK", place=[(rank, axis) for rank in range(1, 5) for axis in range(rank + 1)], count=(1, 3))
def pack(draw: Draw, place: tuple[int, int], count: int) -> Arguments:
    shape = draw.shape(place[0], largest=4)
    return dict(inputs=[tensor(*shape) for _ in range(count)], axis=place[1])


@corner("SPLIT", place=[*EVERY_AXIS, (5, 3)])
def split(draw: Draw, place: tuple[int, int]) -> Arguments:
    shape, count = draw.shape(place[0], largest=4), draw.choice([1, 2, 2, 3])
    shape[place[1]] *= count
    return dict(input=tensor(*shape), axis=place[1], count=count)


@generator("TILE", rank=(1, 2, 3, 5))
def tile(draw: Draw, rank: int) -> Arguments:
    return dict(input=tensor(*draw.shape(rank, largest=3)), multiples=draw.shape(rank, largest=3))


@generator("FILL", rank=(1, 2, 4, 5))
def fill(draw: Draw, rank: int) -> Arguments:
    return dict(shape=draw.shape(rank), value=tensor(given=draw.choice([-3, 7, 2])))
