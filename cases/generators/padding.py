"""Borders added to a tensor."""

from collections.abc import Sequence

import numpy as np

from cases.authoring.boundaries import IMAGE, boundaries
from cases.authoring.examples import tensor
from cases.authoring.generator import EITHER, Arguments, Draw, flaw, generator
from cases.authoring.layers import common_layer, quantized_layer, rare_layer
from cases.generators._signals import (
    FEATURE_MAPS,
)
from reference.hal import Constraint

BORDERS = ("none", "one side", "uneven", "every axis")
NONE = (0, 0)
USUAL_BORDERS = {
    "before a stride of 2": [NONE, (0, 1), (0, 1), NONE],
    "before a 3x3 window": [NONE, (1, 1), (1, 1), NONE],
    "before a 7x7 window": [NONE, (3, 3), (3, 3), NONE],
    "more channels for a residual": [NONE, NONE, NONE, (0, 16)],
    "channels on both sides": [NONE, NONE, NONE, (5, 6)],
    "causal": [NONE, NONE, (40, 0), NONE],
}


def paddings_for(draw: Draw, limits: Sequence[int], border: str) -> list[list[int]]:
    paddings = [[0, 0] for _ in limits]
    axes = {"none": [], "every axis": range(len(limits))}.get(border, [draw.randrange(len(limits))])
    for axis in axes:
        paddings[axis] = draw.sample(
            [limits[axis], 0 if border == "one side" else draw.randint(0, max(0, limits[axis] - 1))], 2
        )
    return paddings


@generator("PAD PAD_V2", rank=range(1, 5), border=BORDERS)
def pad(draw: Draw, rank: int, border: str) -> Arguments:
    arguments = dict(
        input=tensor(*draw.shape(rank, largest=4)), paddings=paddings_for(draw, draw.shape(rank, largest=3), border)
    )
    if draw.operator == "PAD":
        return arguments
    return arguments | dict(
        value=draw.randint(*draw.type.bounds) if draw.type.is_quantized else draw.choice([-2.5, 9.25])
    )


@generator("MIRROR_PAD", rank=(1, 2, 3, 5), border=BORDERS, symmetric=(0, 1))
def mirror_pad(draw: Draw, rank: int, border: str, symmetric: int) -> Arguments:
    """The widest border is as wide as the mode allows."""
    shape = draw.shape(rank, largest=3 if rank > 3 else 5)
    return dict(
        input=tensor(*shape),
        paddings=paddings_for(draw, [n - 1 + symmetric for n in shape], border),
        symmetric=symmetric,
    )


@flaw("MIRROR_PAD", Constraint.PADDING_FITS, symmetric=(0, 1), after=EITHER)
def one_cell_too_wide(draw: Draw, symmetric: int, after: bool) -> Arguments:
    return dict(input=tensor(2, 3), paddings=[[0, 0], [3 + symmetric, 0][:: -1 if after else 1]], symmetric=symmetric)


def padded(draw: Draw, shape: Sequence[int], paddings: Sequence[Sequence[int]]) -> Arguments:
    if draw.operator == "MIRROR_PAD":
        symmetric = draw.randint(0, 1)
        fitting = np.minimum(paddings, np.array(shape)[:, None] - 1 + symmetric)
        return dict(input=tensor(*shape), paddings=fitting.tolist(), symmetric=symmetric)
    value = draw.randint(*draw.type.bounds) if draw.type.is_quantized else -2.5
    return dict(input=tensor(*shape), paddings=paddings, value=value if draw.operator == "PAD_V2" else None)


@boundaries("PAD PAD_V2 MIRROR_PAD", IMAGE)
def at_boundaries(draw: Draw, **extents: int) -> Arguments:
    """The longest axis always gets a border."""
    shape = list(extents.values())
    is_padded = [extent == max(shape) or draw.random() < 0.3 for extent in shape]
    return padded(draw, shape, [draw.pair(0, 2) if chosen else [0, 0] for chosen in is_padded])


@common_layer("PAD", border=list(USUAL_BORDERS))
@rare_layer("PAD_V2 MIRROR_PAD", border=list(USUAL_BORDERS))
def of_an_image(draw: Draw, border: str) -> Arguments:
    return padded(draw, [1, *draw.pair(5, 9), draw.choice([3, 8, 16, 24, 42])], USUAL_BORDERS[border])


@quantized_layer("PAD")
def of_a_feature_map(draw: Draw) -> Arguments:
    return padded(draw, draw.choice(FEATURE_MAPS), draw.choice(list(USUAL_BORDERS.values())[:3]))
