"""Pooling."""

from typing import Any

from cases.authoring.examples import tensor
from cases.authoring.generator import (
    ACTIVATIONS,
    EITHER,
    LAYOUTS,
    OPTIONAL_LAYOUTS,
    Arguments,
    Draw,
    corner,
    flaw,
    generator,
    image,
    sweep,
)
from cases.generators._windows import EXPLICIT, FITS, PADDINGS, SWEPT, Axis, draw_axes, oversized, sliding, swept_axes
from reference.hal import Constraint, Padding

POOLS = "AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D"


def pool(
    draw: Draw, rows: Axis, columns: Axis, padding: Padding | None, nchw: bool | None, batches: int | None = None
) -> Arguments:
    shape = image(draw.randint(1, 2) if batches is None else batches, rows.size, columns.size, draw.randint(1, 3), nchw)
    # Now and then all negative, so that padding taken for zeros shows in a maximum.
    input = tensor(*shape, low=-8, high=draw.choice([8, 8, -1]))
    return dict(input=input, filter_h=rows.taps, filter_w=columns.taps, nchw=nchw, **sliding(rows, columns, padding))


@generator(POOLS, padding=PADDINGS, fit=FITS, nchw=OPTIONAL_LAYOUTS)
def windows(draw: Draw, padding: Padding | None, fit: str, nchw: bool | None) -> Arguments:
    return pool(draw, *draw_axes(draw, padding, fit), padding, nchw) | dict(activation=draw.choice([0, *ACTIVATIONS]))


@corner(POOLS, padding=PADDINGS[:3], nchw=OPTIONAL_LAYOUTS)
def empty_batch(draw: Draw, padding: Padding | None, nchw: bool | None) -> Arguments:
    return pool(draw, *draw_axes(draw, padding, "roomy"), padding, nchw, batches=0)


@corner(POOLS, along_rows=EITHER, nchw=LAYOUTS)
def empty_output(draw: Draw, along_rows: bool, nchw: bool) -> Arguments:
    return pool(draw, *oversized(draw, along_rows, 1), draw.choice([EXPLICIT, Padding.VALID]), nchw)


@corner("AVERAGE_POOL_2D")
def enough_to_show_bias(draw: Draw) -> Arguments:
    return pool(draw, Axis(16, 3, 1), Axis(15, 1, 1), Padding.VALID, None, batches=2)


@flaw(POOLS, Constraint.WINDOW_FITS, along_rows=EITHER, padding=(EXPLICIT, Padding.VALID), nchw=OPTIONAL_LAYOUTS)
def window_exceeds_input(draw: Draw, along_rows: bool, padding: Padding | None, nchw: bool | None) -> Arguments:
    return pool(draw, *oversized(draw, along_rows, draw.randint(2, 3)), padding, nchw)


@flaw(POOLS, Constraint.PADDING_FITS, pads=[(2, 0), (0, 2)])
def window_of_only_padding(draw: Draw, pads: tuple[int, int]) -> Arguments:
    rows, columns = draw.sample([Axis(3, 2, 1, pads=pads), Axis(4, 3, 1)], 2)
    return pool(draw, rows, columns, EXPLICIT, None)


@sweep(POOLS, **SWEPT)
def every_window(draw: Draw, **swept: Any) -> Arguments | None:
    rows, columns, padding = swept_axes(draw, **swept)
    is_disputed = padding != Padding.SAME and (rows.is_disputed or columns.is_disputed)
    return None if is_disputed else pool(draw, rows, columns, padding, draw.choice(OPTIONAL_LAYOUTS))
