"""Matrix products."""

import math
from collections.abc import Sequence

from cases.authoring.examples import constant, tensor
from cases.authoring.generator import ACTIVATIONS, EITHER, Arguments, Draw, corner, flaw, generator
from reference.hal import Constraint


def dense(shape: Sequence[int], units: int, row: int) -> Arguments:
    return dict(input=tensor(*shape), filter=constant(units, row, low=-1, high=1, scale=0.0087), bias=constant(units))


@generator(
    "FULLY_CONNECTED",
    rank=range(2, 5),
    row=("last axis", "all but the batch", "everything", "part of an axis"),
    activation=ACTIVATIONS,
)
def fully_connected(draw: Draw, rank: int, row: str, activation: int) -> Arguments:
    shape = draw.shape(rank)
    lengths = {"last axis": shape[-1], "all but the batch": math.prod(shape[1:]), "everything": math.prod(shape)}
    if row not in lengths:
        lengths[row], shape[-1] = shape[-1], shape[-1] * 2
    return dense(shape, draw.randint(1, 5), lengths[row]) | dict(activation=activation)


@corner("FULLY_CONNECTED", rank=range(2, 5))
def empty_batch(draw: Draw, rank: int) -> Arguments:
    shape = draw.shape(rank, empty_axis=0)
    return dense(shape, draw.randint(1, 4), draw.choice([shape[-1], math.prod(shape[1:])]))


@corner("FULLY_CONNECTED", row=(8, 300))
def many_and_long_rows(draw: Draw, row: int) -> Arguments:
    return dense([8, row], 24, row) | dict(output=tensor(low=-(row**0.5) * 4, high=row**0.5 * 4, scale=row**0.5 / 30))


@corner("FULLY_CONNECTED", scale=(0.1, 0.25, 0.5))
def output_scale_near_the_product(draw: Draw, scale: float) -> Arguments:
    coarse = dict(low=-1, high=1, scale=0.5)
    return dict(
        input=tensor(2, 3, **coarse), filter=constant(4, 3, **coarse), bias=constant(4), output=tensor(scale=scale)
    )


@flaw("FULLY_CONNECTED", Constraint.DIVISIBLE, shape=[(1, 3), (2, 3), (1, 1, 2), (3, 1, 1, 3)])
def ragged_rows(draw: Draw, shape: Sequence[int]) -> Arguments:
    return dense(shape, 2, 4)


@generator("BATCH_MATMUL", rank=range(2, 5), adjoint_a=EITHER, adjoint_b=EITHER)
def batch_matmul(draw: Draw, rank: int, adjoint_a: bool, adjoint_b: bool) -> Arguments:
    *batches, rows, inner, columns = draw.shape(rank + 1)
    a, b = [rows, inner][:: -1 if adjoint_a else 1], [inner, columns][:: -1 if adjoint_b else 1]
    return dict(a=tensor(*batches, *a), b=tensor(*batches, *b), adjoint_a=adjoint_a, adjoint_b=adjoint_b)
