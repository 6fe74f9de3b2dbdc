"""Tensors put together, taken apart or repeated."""

from collections.abc import Sequence
from dataclasses import replace

from cases.authoring.boundaries import AROUND_AN_AXIS, boundaries
from cases.authoring.examples import TensorSpec, tensor
from cases.authoring.generator import EITHER, EVERY_AXIS, Arguments, Draw, corner, generator
from cases.authoring.layers import common_layer, quantized_layer, rare_layer
from cases.generators._signals import (
    FEATURE_MAPS,
    around,
    trimmed,
)
from cases.generators.elementwise import EMPTY_AXES

BRANCHES = {
    "inception": ([1, 5, 5, 0], 3, [64, 128, 32, 32]),
    "ragged channels": ([2, 4, 5, 0], 3, [3, 19, 10]),
    "channels first": ([1, 0, 7, 7], 1, [16, 24]),
    "rows": ([1, 0, 9, 16], 1, [4, 7]),
    "columns": ([1, 9, 0, 16], 2, [7, 4]),
    "boxes of six heads": ([1, 0, 4], 1, [1083, 600, 150, 54, 24, 6]),
    "a dense block": ([1, 3, 3, 0], 3, [16] + [12] * 11),
    "unrolled steps": ([0, 20], 0, [1] * 33),
}
"""What real networks concatenate: the shape, the axis, and each piece's extent along it."""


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


@boundaries("CONCATENATION", AROUND_AN_AXIS)
def concatenation_at_boundaries(draw: Draw, outer: int, along: int, inner: int) -> Arguments:
    """The piece at a boundary may come first, and so decide where the next one starts."""
    shape, axis = around(draw, outer, along, inner)
    return joined(draw, shape, axis, draw.sample([along, draw.choice([1, 3, along])], 2), draw.choice(EITHER))


def joined(
    draw: Draw, shape: Sequence[int], axis: int, extents: Sequence[int], is_rescaled: bool, constant: int | None = None
) -> Arguments:
    """Converters mostly give every piece the output's quantization, which lets a driver merely copy them."""
    shared: Arguments = {} if is_rescaled else dict(scale=draw.uniform(0.03, 0.05), zero_point=draw.randint(100, 155))
    made = enumerate(pieces(shape, axis, extents))
    inputs = [replace(piece, is_constant=number == constant, **shared) for number, piece in made]
    return dict(inputs=inputs, axis=axis, output=tensor(**shared))


@common_layer("CONCATENATION", branches=list(BRANCHES), is_rescaled=EITHER)
def of_branches(draw: Draw, branches: str, is_rescaled: bool) -> Arguments:
    return joined(draw, *BRANCHES[branches], is_rescaled)


@quantized_layer("CONCATENATION")
def of_feature_maps(draw: Draw) -> Arguments:
    shape = draw.choice(FEATURE_MAPS)
    return joined(draw, shape, 3, [shape[3], 8], draw.choice(EITHER))


@boundaries("PACK", "count rows columns")
def pack_at_boundaries(draw: Draw, count: int, rows: int, columns: int) -> Arguments:
    return dict(inputs=[tensor(rows, columns) for _ in range(count)], axis=draw.randrange(3))


@boundaries("SPLIT", AROUND_AN_AXIS)
def split_at_boundaries(draw: Draw, outer: int, along: int, inner: int) -> Arguments:
    """`along` is the extent of each part."""
    count = draw.randint(2, 4)
    shape, axis = around(draw, outer, along * count, inner)
    return dict(input=tensor(*shape), axis=axis, count=count)


@rare_layer("SPLIT", count=(5, 8, 12, 17, 33), axis=range(4))
def into_many(draw: Draw, count: int, axis: int) -> Arguments:
    """Attention heads, or the steps of an unrolled sequence."""
    shape = [1, 3, 2, 16]
    shape[axis] *= count
    return dict(input=tensor(*shape), axis=axis, count=count)


@boundaries("TILE", "rows columns copies")
def tile_at_boundaries(draw: Draw, rows: int, columns: int, copies: int) -> Arguments:
    return dict(input=tensor(rows, columns), multiples=draw.sample([copies, draw.randint(1, 2)], 2))


@boundaries("FILL", "rows columns")
def fill_at_boundaries(draw: Draw, **extents: int) -> Arguments:
    return dict(shape=trimmed(draw, extents), value=tensor(given=draw.choice([-3, 7, 2])))
