"""The same elements in another arrangement."""

import itertools
import math
from collections.abc import Sequence

from cases.authoring.boundaries import IMAGE, boundaries
from cases.authoring.examples import tensor
from cases.authoring.generator import (
    EITHER,
    EVERY_AXIS,
    OPTIONAL_LAYOUTS,
    Arguments,
    Draw,
    corner,
    flaw,
    generator,
    image,
)
from cases.authoring.layers import common_layer, quantized_layer, rare_layer
from cases.generators._signals import (
    FEATURE_MAPS,
    around,
    trimmed,
)
from cases.generators.elementwise import EMPTY_AXES
from reference.hal import Constraint

PERMUTATIONS = [each for rank in range(1, 5) for each in itertools.permutations(range(rank))]


@generator("RESHAPE", rank=range(1, 5), to=("flat", "stated", "rest first", "rest last", "rest of 1"))
def reshape(draw: Draw, rank: int, to: str) -> Arguments:
    shape = draw.shape(rank)
    stated = draw.sample([*shape[2:], math.prod(shape[:2]), 1], rank if rank > 1 else 2)
    targets = {"flat": [-1], "stated": stated, "rest first": [-1, *stated[1:]], "rest last": [*stated[:-1], -1]}
    return dict(input=tensor(*shape), shape=targets.get(to, [math.prod(shape), -1]))


@corner("RESHAPE EXPAND_DIMS TRANSPOSE")
def not_numbers(draw: Draw) -> Arguments | None:
    """What only moves elements must move these too."""
    attributes: dict[str, Arguments] = {
        "RESHAPE": dict(shape=[4]),
        "EXPAND_DIMS": dict(axis=0),
        "TRANSPOSE": dict(permutation=[1, 0]),
    }
    input = tensor(given=[[math.inf, -math.inf], [math.nan, -0.0]])
    return dict(input=input, **attributes[draw.operator]) if draw.type.is_float else None


@flaw("RESHAPE", Constraint.OUTPUT_SIZE, shape=[(-1, -1), (0, 6), (2, 0, -1), (5,), (2, 2)])
def no_such_shape(draw: Draw, shape: Sequence[int]) -> Arguments:
    return dict(input=tensor(2, 3), shape=shape)


@flaw("RESHAPE", Constraint.DIVISIBLE, shape=[(4, -1), (-1, 12)])
def ragged_rest(draw: Draw, shape: Sequence[int]) -> Arguments:
    return dict(input=tensor(2, 3), shape=shape)


@generator("SQUEEZE", rank=range(1, 5), only_ones=EITHER, axes=("omitted", "one", "all", "from the end", "repeated"))
def squeeze(draw: Draw, rank: int, only_ones: bool, axes: str) -> Arguments:
    ones = draw.sample(range(rank), rank if only_ones else draw.randint(1, max(1, rank - 1)))
    shape = [1 if axis in ones else axis + 2 for axis in range(rank)]
    listed = {"one": ones[:1], "all": ones, "from the end": [ones[0] - rank], "repeated": ones[:1] * 2}
    return dict(input=tensor(*shape), axes=listed.get(axes))


@corner("SQUEEZE", shape=[(2, 3), (2, 3, 4, 2)])
def nothing_to_squeeze(draw: Draw, shape: Sequence[int]) -> Arguments:
    return dict(input=tensor(*shape))


@flaw("SQUEEZE", Constraint.UNIT_AXIS, axes=[(1,), (0, 1), (-2,)])
def wider_than_one(draw: Draw, axes: Sequence[int]) -> Arguments:
    return dict(input=tensor(1, 3, 1), axes=axes)


@corner("EXPAND_DIMS", place=[(rank, axis) for rank in range(1, 5) for axis in range(-rank - 1, rank + 1)])
def expand_dims(draw: Draw, place: tuple[int, int]) -> Arguments:
    return dict(input=tensor(*draw.shape(place[0])), axis=place[1])


@corner("TRANSPOSE", permutation=PERMUTATIONS)
def transpose(draw: Draw, permutation: Sequence[int]) -> Arguments:
    return dict(input=tensor(*draw.shape(len(permutation))), permutation=permutation)


@corner("TRANSPOSE", rank=range(1, 5))
def reversed_axes(draw: Draw, rank: int) -> Arguments:
    return dict(input=tensor(*draw.shape(rank)))


@corner("TRANSPOSE", place=EMPTY_AXES)
def empty(draw: Draw, place: tuple[int, int]) -> Arguments:
    return dict(input=tensor(*draw.shape(*place)), permutation=draw.sample(range(place[0]), place[0]))


@flaw("TRANSPOSE", Constraint.PERMUTATION, permutation=[(0, 0, 1), (0, 1, 3), (0, 1, -1), (1, 0)])
def no_permutation(draw: Draw, permutation: Sequence[int]) -> Arguments:
    return dict(input=tensor(2, 2, 3), permutation=permutation)


@corner("REVERSE", place=[*EMPTY_AXES, (6, 4), (8, 7)])
def reverse(draw: Draw, place: tuple[int, int]) -> Arguments:
    return dict(input=tensor(*draw.shape(place[0], largest=4)), axes=[place[1]])


@corner("CHANNEL_SHUFFLE", place=EVERY_AXIS)
def channel_shuffle(draw: Draw, place: tuple[int, int]) -> Arguments:
    shape, (groups, size) = draw.shape(place[0]), draw.choice([(2, 3), (3, 2), (2, 4), (1, 3), (3, 1)])
    shape[place[1]] = groups * size
    return dict(input=tensor(*shape), groups=groups, axis=place[1])


@generator("DEPTH_TO_SPACE SPACE_TO_DEPTH", block=range(1, 4), nchw=OPTIONAL_LAYOUTS)
def blocks_and_depth(draw: Draw, block: int, nchw: bool | None) -> Arguments:
    (height, width), (batches, channels) = draw.pair(1, 3), draw.pair(1, 2)
    spread, deep = (block, 1) if draw.operator == "SPACE_TO_DEPTH" else (1, block**2)
    return dict(
        input=tensor(*image(batches, height * spread, width * spread, channels * deep, nchw)), block=block, nchw=nchw
    )


BLOCKS = [(1, 1), (2, 2), (1, 2), (3, 2)]


@generator("BATCH_TO_SPACE_ND", block=BLOCKS, nchw=OPTIONAL_LAYOUTS)
def batch_to_space(draw: Draw, block: tuple[int, int], nchw: bool | None) -> Arguments:
    (height, width), (batches, channels) = draw.pair(1, 3), draw.pair(1, 2)
    return dict(input=tensor(*image(batches * math.prod(block), height, width, channels, nchw)), block=block, nchw=nchw)


@generator("SPACE_TO_BATCH_ND", block=BLOCKS, padded=EITHER, nchw=OPTIONAL_LAYOUTS)
def space_to_batch(draw: Draw, block: tuple[int, int], padded: bool, nchw: bool | None) -> Arguments:
    paddings = [draw.pair(0, 2) if padded else [0, 0] for _ in block]
    height, width = (
        cells * (count + sum(pad)) - sum(pad)
        for cells, count, pad in zip(block, draw.pair(1, 3), paddings, strict=True)
    )
    batches, channels = draw.pair(1, 2)
    return dict(input=tensor(*image(batches, height, width, channels, nchw)), block=block, paddings=paddings, nchw=nchw)


@corner("RANK", rank=range(1, 7))
def rank(draw: Draw, rank: int) -> Arguments:
    return dict(input=tensor(*draw.shape(rank, largest=3)))


@boundaries("RESHAPE TRANSPOSE", IMAGE)
def rearranged_at_boundaries(draw: Draw, **extents: int) -> Arguments:
    shape = trimmed(draw, extents)
    order = draw.sample(range(len(shape)), len(shape))
    if draw.operator == "TRANSPOSE":
        return dict(input=tensor(*shape), permutation=order[::-1] if order == sorted(order) else order)
    targets = [[shape[axis] for axis in order], [shape[0], -1], [1, -1, shape[-1]]]
    return dict(input=tensor(*shape), shape=draw.choice(targets))


@boundaries("SQUEEZE EXPAND_DIMS REVERSE RANK", "rows columns")
def at_boundaries(draw: Draw, rows: int, columns: int) -> Arguments:
    attributes: dict[str, Arguments] = {
        "SQUEEZE": dict(axes=[1]),
        "EXPAND_DIMS": dict(axis=draw.randrange(4)),
        "REVERSE": dict(axes=[draw.choice([0, 2])]),
    }
    return dict(input=tensor(rows, 1, columns), **attributes.get(draw.operator, {}))


@common_layer(
    "RESHAPE",
    shapes=[
        ([1, 1, 1, 1001], [1, 1001]),
        ([1, 256, 1, 1], [1, -1]),
        ([1, 10, 10, 24], [1, -1, 4]),
        ([1, 136], [1, 1, 1, 136]),
        ([1, 20, 96], [1, 20, 4, 24]),
    ],
)
def between_layers(draw: Draw, shapes: tuple[list[int], list[int]]) -> Arguments:
    return dict(input=tensor(*shapes[0]), shape=shapes[1])


@common_layer("SQUEEZE", axes=[(1, 2), (2, 3)])
def after_a_global_pool(draw: Draw, axes: tuple[int, int]) -> Arguments:
    return dict(input=tensor(*image(1, 1, 1, 1001, nchw=axes == (2, 3))), axes=axes)


@common_layer("TRANSPOSE", permutation=[(0, 3, 1, 2), (0, 2, 3, 1), (0, 2, 1, 3), (0, 1, 3, 2), (0, 2, 1), (1, 0)])
def of_layouts_or_heads(draw: Draw, permutation: Sequence[int]) -> Arguments:
    """Both of the last extents pass a vector's, as a transpose in blocks needs."""
    shape = [1, draw.choice([3, 4, 8]), *draw.sample([16, 19, 24, 33], 2)]
    return dict(input=tensor(*shape[-len(permutation) :]), permutation=permutation)


@quantized_layer("RESHAPE TRANSPOSE")
def of_a_feature_map(draw: Draw) -> Arguments:
    attributes = dict(shape=[1, -1]) if draw.operator == "RESHAPE" else dict(permutation=[0, 3, 1, 2])
    return dict(input=tensor(*draw.choice(FEATURE_MAPS)), **attributes)


@boundaries("CHANNEL_SHUFFLE", "outer groups size inner")
def shuffle_at_boundaries(draw: Draw, outer: int, groups: int, size: int, inner: int) -> Arguments:
    shape, axis = around(draw, outer, groups * size, inner)
    return dict(input=tensor(*shape), groups=groups, axis=axis)


def in_blocks(draw: Draw, block: int, batches: int, height: int, width: int, channels: int) -> Arguments:
    """The extents are those that are left when the blocks are taken out, whichever way the operator moves them."""
    nchw = draw.choice([None, None, False, True])
    if draw.operator == "DEPTH_TO_SPACE":
        channels *= block**2
    elif draw.operator == "BATCH_TO_SPACE_ND":
        batches *= block**2
    else:
        height, width = height * block, width * block
    arguments: Arguments = dict(block=[block] * 2 if draw.operator.endswith("ND") else block, nchw=nchw)
    if draw.operator == "SPACE_TO_BATCH_ND":
        arguments["paddings"] = [draw.choice([(0, 0), (block, block), (1, block - 1)]) for _ in range(2)]
    return arguments | dict(input=tensor(*image(batches, height, width, channels, nchw)))


@boundaries("DEPTH_TO_SPACE SPACE_TO_DEPTH BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND", IMAGE)
def blocks_at_boundaries(draw: Draw, **extents: int) -> Arguments:
    return in_blocks(draw, 2, **extents)


@common_layer("DEPTH_TO_SPACE SPACE_TO_DEPTH", block=(2, 3, 4, 8))
@rare_layer("BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND", block=(2, 4, 6, 12))
def blocks_of_an_image(draw: Draw, block: int) -> Arguments:
    """Super-resolution moves blocks out of the depth, and a dilated convolution may move them into the batch."""
    return in_blocks(draw, block, 1, draw.randint(2, 4), draw.randint(3, 6), draw.choice([3, 8, 16][: 24 // block]))
