"""Matrix products."""

import math
from collections.abc import Sequence

from cases.authoring.boundaries import boundaries
from cases.authoring.examples import constant, tensor
from cases.authoring.generator import ACTIVATIONS, EITHER, Arguments, Draw, corner, flaw, generator
from cases.authoring.layers import common_layer, layer, quantized_layer, rare_layer
from cases.generators._signals import balanced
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


@layer("FULLY_CONNECTED", size=[(10, 64), (63, 672), (1, 1024), (1001, 32), (12, 4096)], batches=(1, 5))
def classifier(draw: Draw, size: tuple[int, int], batches: int) -> Arguments:
    units, row = size
    return balanced(draw, dense([batches, row], units, row))


@common_layer("FULLY_CONNECTED", input=("[N,C,1,1]", "[N,1,1,C]", "[N,H,W,C]", "[N,T,C]"))
def after_other_layers(draw: Draw, input: str) -> Arguments:
    """Its input is a pooled image in either layout, a whole image, or a sequence."""
    batches, channels = draw.choice([1, 1, 2]), draw.choice([32, 48, 100, 256])
    shape, row = {
        "[N,C,1,1]": ([batches, channels, 1, 1], channels),
        "[N,1,1,C]": ([batches, 1, 1, channels], channels),
        "[N,H,W,C]": ([batches, 3, 3, channels], 9 * channels),
        "[N,T,C]": ([batches, 10, channels], channels),
    }[input]
    return balanced(draw, dense(shape, draw.choice([7, 16, 40]), row))


@rare_layer("FULLY_CONNECTED", size=[(4, 25088), (2, 66000), (30522, 4), (512, 512)])
def long_or_wide(draw: Draw, size: tuple[int, int]) -> Arguments:
    return classifier(draw, size, 2)


@quantized_layer("FULLY_CONNECTED", sizes=[[(1001, 1280), (3072, 768)], [(4100, 1024), (1025, 4096), (2049, 2048)]])
def millions_of_weights(draw: Draw, sizes: Sequence[tuple[int, int]]) -> Arguments:
    return classifier(draw, draw.choice(sizes), 1)


@boundaries("FULLY_CONNECTED", "batches row units")
def at_boundaries(draw: Draw, batches: int, row: int, units: int) -> Arguments:
    return classifier(draw, (units, row), batches)


@boundaries("BATCH_MATMUL", "batches rows inner columns")
def matmul_at_boundaries(draw: Draw, batches: int, rows: int, inner: int, columns: int) -> Arguments:
    adjoint_a, adjoint_b = draw.choices(EITHER, k=2)
    a, b = [rows, inner][:: -1 if adjoint_a else 1], [inner, columns][:: -1 if adjoint_b else 1]
    reach = 16 * math.sqrt(inner)
    return dict(
        a=tensor(batches, *a),
        b=tensor(batches, *b, is_constant=draw.random() < 0.3),
        adjoint_a=adjoint_a,
        adjoint_b=adjoint_b,
        output=tensor(low=-reach, high=reach),
    )


@common_layer("BATCH_MATMUL", size=[(24, 64, 24), (49, 49, 32), (1, 768, 12)])
def attention_product(draw: Draw, size: tuple[int, int, int]) -> Arguments:
    return matmul_at_boundaries(draw, draw.choice([2, 4]), *size)
