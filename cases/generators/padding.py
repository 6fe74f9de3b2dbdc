"""Borders added to a tensor."""

from collections.abc import Sequence

from cases.authoring.examples import tensor
from cases.authoring.generator import EITHER, Arguments, Draw, flaw, generator
from reference.hal import Constraint

BORDERS = ("none", "one side", "uneven", "every axis")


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
