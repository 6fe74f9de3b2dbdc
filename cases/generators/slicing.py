"""A regular part of a tensor."""

from collections.abc import Sequence

import numpy as np

from cases.authoring.boundaries import IMAGE, boundaries
from cases.authoring.examples import tensor
from cases.authoring.generator import Arguments, Draw, corner, flaw, generator
from cases.authoring.layers import common_layer, rare_layer
from cases.generators.elementwise import EMPTY_AXES
from reference.hal import Constraint

USUAL_PARTS = {
    "the first channels": {3: (0, 32, 1)},
    "the last channels": {3: (24, 48, 1)},
    "ragged channels": {3: (5, 24, 1)},
    "a crop": {1: (1, 9, 1), 2: (2, 11, 1)},
    "every other cell": {1: (0, 10, 2), 2: (1, 12, 2)},
    "the last step": {1: (9, 10, 1)},
}
"""What real networks take of an image: a range for each axis that they do not take whole."""


def inner_slice(draw: Draw, shape: Sequence[int]) -> Arguments:
    begin = [draw.randrange(extent or 1) for extent in shape]
    size = [draw.randint(min(1, extent), extent - start) for extent, start in zip(shape, begin, strict=True)]
    return dict(input=tensor(*shape), begin=begin, size=size)


@generator("SLICE", rank=(1, 2, 4, 5), size=("inner", "to the end", "all to the end", "nothing", "nothing left"))
def slice_(draw: Draw, rank: int, size: str) -> Arguments:
    shape, axis = draw.shape(rank), draw.randrange(rank)
    arguments = inner_slice(draw, shape)
    if size == "nothing left":
        arguments["begin"][axis] = shape[axis]
    if size != "inner":
        arguments["size"][axis] = 0 if size == "nothing" else -1
    return arguments | dict(size=[-1] * rank) if size == "all to the end" else arguments


@corner("SLICE", place=EMPTY_AXES, size=(0, -1))
def empty(draw: Draw, place: tuple[int, int], size: int) -> Arguments:
    arguments = inner_slice(draw, draw.shape(*place))
    arguments["size"][place[1]] = size
    return arguments


def strided(shape: Sequence[int], axes: Sequence[tuple[int, int, int]], **masked_axes: Sequence[int]) -> Arguments:
    masks = {
        f"{name}_mask": sum(1 << axis for axis in masked_axes.get(name, ())) for name in ("begin", "end", "shrink")
    }
    begin, end, strides = zip(*axes, strict=True)
    return dict(input=tensor(*shape), begin=begin, end=end, strides=strides, **masks)


def bounds_for(draw: Draw, extent: int, stride: int, bounds: str) -> tuple[int, int, int]:
    """A range of at least one cell."""
    first, last = sorted(draw.choices(range(extent), k=2), reverse=stride < 0)
    past = last + (1 if stride > 0 else -1)
    if bounds == "beyond":
        return (-extent - 2, extent + 3, stride) if stride > 0 else (extent + 3, -extent - 2, stride)
    if bounds == "from the end":
        return first - extent, past - extent or extent, stride
    return first, past if past >= 0 else -extent - 1, stride


@generator(
    "STRIDED_SLICE",
    stride=(1, 2, 3, -1, -2),
    bounds=("inside", "from the end", "beyond"),
    masked=("", "begin", "end", "begin end"),
)
def strided_slice(draw: Draw, stride: int, bounds: str, masked: str) -> Arguments:
    shape = draw.shape(draw.randint(1, 4), largest=7)
    axis = shape.index(max(shape))
    axes = [
        bounds_for(draw, extent, stride if at == axis else draw.choice([1, stride]), bounds)
        for at, extent in enumerate(shape)
    ]
    return strided(shape, axes, **{name: [axis] for name in masked.split()})


@corner(
    "STRIDED_SLICE",
    rank=range(1, 5),
    shrunk=("one", "all"),
    index=("plain", "from the end", "mixed", "strided", "masked"),
)
def shrinking(draw: Draw, rank: int, shrunk: str, index: str) -> Arguments:
    shape = [draw.randint(3, 4) for _ in range(rank)]
    chosen = range(rank) if shrunk == "all" else [draw.randrange(rank)]
    axes = [bounds_for(draw, extent, 1, "inside") for extent in shape]
    for axis in chosen:
        cell = {
            "plain": (2, 3, 1),
            "from the end": (-2, -1, 1),
            "mixed": (-2, shape[axis] - 1, 1),
            "strided": (0, 2, 2),
        }
        axes[axis] = cell.get(index, (2, 1, 1))
    return strided(shape, axes, shrink=chosen, begin=chosen if index == "masked" else ())


@corner("STRIDED_SLICE", cells=[(1, 1, 1), (2, 1, 1), (0, 2, -1), (5, 7, 2)])
def empty_range(draw: Draw, cells: tuple[int, int, int]) -> Arguments:
    return strided([2, 3], [(0, 2, 1), cells])


@corner("STRIDED_SLICE", cells=[(0, 1, 1), (0, 2, 1), (-1, -3, -1), (0, 3, 2)])
def from_an_end(draw: Draw, cells: tuple[int, int, int]) -> Arguments:
    """Where the extent is unknown, only the shortest axis may give fewer cells."""
    return strided([4], [cells])


@flaw("STRIDED_SLICE", Constraint.UNIT_AXIS, cells=[(1, 0, -1), (0, 2, 1), (1, 1, 1), (3, 4, 1)])
def cannot_shrink(draw: Draw, cells: tuple[int, int, int]) -> Arguments:
    return strided([2, 3], [(0, 2, 1), cells], shrink=[1])


def cut(draw: Draw, shape: Sequence[int], ranges: Sequence[tuple[int, int, int]]) -> Arguments:
    """The ranges with either operator. SLICE has no strides, and takes every cell."""
    if draw.operator == "STRIDED_SLICE":
        return strided(shape, ranges)
    begin, end, _ = zip(*ranges, strict=True)
    return dict(input=tensor(*shape), begin=begin, size=np.subtract(end, begin).tolist())


@boundaries("SLICE STRIDED_SLICE", IMAGE)
def at_boundaries(draw: Draw, **extents: int) -> Arguments:
    """The extents are the output's. The input has a margin around some of them."""
    shape, ranges = [], []
    for extent in extents.values():
        before, after, stride = draw.choice([(0, 0, 1), (0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 1, 1), (0, 0, 2)])
        end = before + extent * (stride if draw.operator == "STRIDED_SLICE" else 1)
        shape.append(end + after)
        ranges.append((before, end, stride))
    return cut(draw, shape, ranges)


@common_layer("STRIDED_SLICE", part=list(USUAL_PARTS))
@rare_layer("SLICE", part=list(USUAL_PARTS))
def of_an_image(draw: Draw, part: str) -> Arguments:
    shape = [1, 10, 12, 48]
    return cut(draw, shape, [USUAL_PARTS[part].get(axis, (0, extent, 1)) for axis, extent in enumerate(shape)])
