"""Summaries along axes."""

from collections.abc import Sequence

import numpy as np

from cases.authoring.examples import tensor
from cases.authoring.generator import EITHER, EVERY_AXIS, Arguments, Draw, corner, generator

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
