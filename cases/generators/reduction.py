"""Summaries along axes."""

import math
from collections.abc import Sequence

import numpy as np

from cases.authoring.boundaries import AROUND_AN_AXIS, boundaries
from cases.authoring.examples import TensorSpec, tensor
from cases.authoring.generator import EITHER, EVERY_AXIS, Arguments, Draw, corner, generator, image
from cases.authoring.layers import common_layer, rare_layer
from cases.generators._signals import (
    around,
    levelled,
    logits,
    peaked,
)

REDUCTIONS = "REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_SUM"
SELECTIONS = ("one", "one from the end", "several", "all", "repeated", "repeated from the end")


def axes_for(draw: Draw, rank: int, selection: str) -> list[int]:
    axis = draw.randrange(rank)
    return {
        "one": [axis],
        "one from the end": [axis - rank],
        "several": [each - draw.choice([0, rank]) for each in draw.sample(range(rank), max(1, rank - 1))],
        "all": draw.sample(range(rank), rank),
        "repeated": [axis, axis],
        "repeated from the end": [axis, axis - rank],
    }[selection]


@generator(f"MEAN {REDUCTIONS}", rank=(1, 2, 4), selection=SELECTIONS, keep_dims=EITHER)
def reduce(draw: Draw, rank: int, selection: str, keep_dims: bool) -> Arguments:
    rank = draw.randint(2, 3) if rank == 2 else rank
    input = tensor(
        *draw.shape(rank, largest=4), **(dict(low=-1.25, high=1.25) if draw.operator == "REDUCE_PROD" else {})
    )
    return dict(input=input, axes=axes_for(draw, rank, selection), keep_dims=keep_dims)


@corner("MEAN", keep_dims=(-1, 0, 1, 2), axes=[(1, 2), (2, 1), (3,)])
def mean_of_an_image(draw: Draw, keep_dims: int, axes: Sequence[int]) -> Arguments:
    """Only a positive keep_dims is true."""
    return dict(input=tensor(*draw.shape(4)), axes=axes, keep_dims=keep_dims)


@corner("REDUCE_MAX REDUCE_MIN", sign=(-1, 1))
def all_of_one_sign(draw: Draw, sign: int) -> Arguments:
    return dict(input=tensor(given=sign * np.array([[1, 2, 3], [0.5, 4, 2]])), axes=[1], keep_dims=False)


@corner("ARGMAX ARGMIN", place=[*EVERY_AXIS, (5, 1)], tied=EITHER)
def arg_extreme(draw: Draw, place: tuple[int, int], tied: bool) -> Arguments:
    shape = draw.shape(place[0])
    given = draw.builder.random.randint(-1, 1, shape) if tied else None
    return dict(input=tensor(*shape, given=given), axis=place[1])


@generator("TOPK_V2", rank=(1, 2, 4), k=("one", "some", "all"), tied=EITHER)
def top_k(draw: Draw, rank: int, k: str, tied: bool) -> Arguments:
    shape = [*draw.shape(rank)[:-1], draw.randint(4, 7)]
    given = draw.builder.random.randint(-1, 2, shape) if tied else None
    return dict(input=tensor(*shape, given=given), k={"one": 1, "some": 3, "all": shape[-1]}[k])


def telling(draw: Draw, shape: Sequence[int], *axes: int) -> TensorSpec:
    """Values whose summary along long axes still depends on single ones, and differs from lane to lane."""
    if draw.operator in ("MEAN", "REDUCE_SUM"):
        return levelled(draw, shape, axes)
    if draw.operator == "REDUCE_PROD":
        random, factors = draw.builder.random, math.prod(shape[axis] for axis in axes)
        return tensor(given=random.choice([-1, 1], shape) * np.exp(random.normal(0, factors**-0.5, shape)))
    peaks = peaked(draw, shape, axes, -1 if draw.operator.endswith("MIN") else 1)
    if draw.operator in ("REDUCE_ALL", "REDUCE_ANY"):
        return tensor(given=(np.asarray(peaks.given) > 1.75) == (draw.operator == "REDUCE_ANY"))
    return peaks


@boundaries(f"MEAN {REDUCTIONS} ARGMAX ARGMIN", AROUND_AN_AXIS)
def at_boundaries(draw: Draw, **extents: int) -> Arguments:
    return summarized(draw, *around(draw, **extents))


def summarized(draw: Draw, shape: Sequence[int], axis: int) -> Arguments:
    if draw.operator.startswith("ARG"):
        return dict(input=telling(draw, shape, axis), axis=axis)
    return dict(input=telling(draw, shape, axis), axes=[axis], keep_dims=draw.choice(EITHER))


@common_layer("ARGMAX MEAN REDUCE_MAX", shape=[(2, 1001), (1, 17, 17, 21), (1, 12, 768)])
@rare_layer("ARGMIN REDUCE_MIN REDUCE_SUM", shape=[(2, 1001), (1, 17, 17, 21), (1, 12, 768)])
def of_classes_or_channels(draw: Draw, shape: Sequence[int]) -> Arguments:
    return summarized(draw, shape, len(shape) - 1)


@common_layer("MEAN", sizes=[(4, 7, 8), (14, 16), (17, 20, 28), (65, 72), (260,)], keep_dims=EITHER)
@rare_layer("REDUCE_SUM", sizes=[(7, 8), (17, 28), (65, 72)], keep_dims=EITHER)
def global_pool(draw: Draw, sizes: Sequence[int], keep_dims: bool) -> Arguments:
    size, nchw = draw.choice(sizes), draw.random() < 0.2
    channels = draw.choice([64, 136, 320] if size < 9 else [8, 19, 32] if size < 30 else [3, 4] if size < 99 else [1])
    axes = (2, 3) if nchw else (1, 2)
    input = levelled(draw, image(draw.choice([1, 1, 2]) if size < 30 else 1, size, size, channels, nchw), axes)
    return dict(input=input, axes=axes, keep_dims=keep_dims)


@boundaries("TOPK_V2", "rows columns k")
def top_k_at_boundaries(draw: Draw, rows: int, columns: int, k: int) -> Arguments:
    return dict(input=peaked(draw, [rows, columns + k if k > columns else columns], [1]), k=k)


@common_layer("TOPK_V2", k=(1, 5, 100))
def best_classes(draw: Draw, k: int) -> Arguments:
    return dict(input=logits(draw, 1, 1001), k=k)
