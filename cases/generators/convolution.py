"""Convolutions."""

from dataclasses import replace
from typing import Any

from cases.authoring.examples import constant, tensor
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

DILATING = "CONV_2D DEPTHWISE_CONV_2D"
SLIDING = f"{DILATING} GROUPED_CONV_2D"
FORMS = [(None, False), (False, False), (True, False), (False, True), (True, True)]
"""The layout flag, which the oldest form lacks, and whether dilations are given."""


def convolution(
    draw: Draw,
    rows: Axis,
    columns: Axis,
    padding: Padding | None,
    nchw: bool | None,
    batches: int | None = None,
    depths: tuple[int, int] | None = None,
    groups: int | None = None,
) -> Arguments:
    """`depths` are the channels that a group reads and writes. Depthwise, they are the channels and the multiplier."""
    depth, filters = depths or draw.pair(1, 3)
    extra: Arguments = {}
    channels, filter = depth, [filters, rows.taps, columns.taps, depth]
    if draw.operator == "DEPTHWISE_CONV_2D":
        extra, filter = dict(multiplier=filters), [1, rows.taps, columns.taps, filters * depth]
    elif draw.operator == "GROUPED_CONV_2D":
        groups = groups or draw.randint(1, 3)
        extra, channels, filter[0] = dict(groups=groups), depth * groups, filters * groups
    if (rows.dilation, columns.dilation) != (1, 1):
        extra |= dict(dilation_h=rows.dilation, dilation_w=columns.dilation)
    return dict(
        input=tensor(
            *image(draw.randint(1, 2) if batches is None else batches, rows.size, columns.size, channels, nchw)
        ),
        filter=constant(*filter, low=-1, high=1, scale=draw.choice([2**-7, 0.0093])),
        bias=constant(filter[3 if "multiplier" in extra else 0]),
        nchw=nchw,
        **sliding(rows, columns, padding),
        **extra,
    )


@generator(DILATING, padding=PADDINGS, fit=FITS, form=FORMS)
@generator("GROUPED_CONV_2D", padding=PADDINGS, fit=FITS, form=FORMS[1:3])
def windows(draw: Draw, padding: Padding | None, fit: str, form: tuple[bool | None, bool]) -> Arguments:
    arguments = convolution(draw, *draw_axes(draw, padding, fit, dilated=form[1]), padding, form[0])
    return arguments | dict(activation=draw.choice([0, *ACTIVATIONS]))


@corner(DILATING, padding=PADDINGS[:3], nchw=OPTIONAL_LAYOUTS)
def empty_batch(draw: Draw, padding: Padding | None, nchw: bool | None) -> Arguments:
    return convolution(draw, *draw_axes(draw, padding, "roomy"), padding, nchw, batches=0)


@corner(SLIDING, along_rows=EITHER, nchw=LAYOUTS)
def empty_output(draw: Draw, along_rows: bool, nchw: bool) -> Arguments:
    return convolution(draw, *oversized(draw, along_rows, 1), draw.choice([EXPLICIT, Padding.VALID]), nchw)


@corner(SLIDING)
def padding_wider_than_the_filter(draw: Draw) -> Arguments:
    return convolution(draw, Axis(3, 1, 1, pads=(1, 2)), Axis(2, 2, 1, pads=(2, 0)), EXPLICIT, False)


@corner(SLIDING, scale=(0.1, 0.25, 0.5))
def output_scale_near_the_product(draw: Draw, scale: float) -> Arguments:
    """A multiplier above 1, of exactly 1, and of a half."""
    arguments = convolution(draw, Axis(4, 2, 1), Axis(3, 1, 1), Padding.VALID, None)
    coarse = {name: replace(arguments[name], low=-1, high=1, scale=0.5) for name in ("input", "filter")}
    if draw.typing.filter:
        coarse.pop("filter")
    return arguments | coarse | dict(output=tensor(scale=scale))


@corner(SLIDING)
def enough_to_show_bias(draw: Draw) -> Arguments:
    return convolution(draw, Axis(12, 3, 1), Axis(11, 3, 1), Padding.SAME, None, batches=2)


@flaw(SLIDING, Constraint.WINDOW_FITS, along_rows=EITHER, padding=(EXPLICIT, Padding.VALID), form=FORMS)
def filter_exceeds_input(
    draw: Draw, along_rows: bool, padding: Padding | None, form: tuple[bool | None, bool]
) -> Arguments:
    axes = oversized(draw, along_rows, draw.randint(2, 3), dilated=form[1] and draw.operator in DILATING.split())
    return convolution(draw, *axes, padding, form[0])


@flaw("GROUPED_CONV_2D", Constraint.DIVISIBLE, filters=(1, 3), nchw=LAYOUTS)
def filters_that_no_group_gets(draw: Draw, filters: int, nchw: bool) -> Arguments:
    arguments = convolution(draw, Axis(3, 2, 1), Axis(4, 1, 1), Padding.VALID, nchw, groups=2)
    filter = replace(arguments["filter"], shape=(filters, *arguments["filter"].shape[1:]))
    return arguments | dict(filter=filter, bias=constant(filters))


@sweep(DILATING, **SWEPT, dilation=range(1, 4))
@sweep("GROUPED_CONV_2D", **SWEPT)
def every_window(draw: Draw, **swept: Any) -> Arguments | None:
    rows, columns, padding = swept_axes(draw, **swept)
    is_disputed = padding != Padding.SAME and (rows.is_disputed or columns.is_disputed)
    return None if is_disputed else convolution(draw, rows, columns, padding, draw.choice(OPTIONAL_LAYOUTS))


def transposed(
    draw: Draw,
    rows: Axis,
    columns: Axis,
    padding: Padding | None,
    nchw: bool,
    batches: int | None = None,
    depths: tuple[int, int] | None = None,
) -> Arguments:
    """Each axis's size is the input's."""
    arguments = convolution(draw, rows, columns, padding, nchw, batches, depths)
    if padding is EXPLICIT:
        return arguments
    # With SAME, any size that strides down to the input's will do.
    height, width = (
        (axis.size - 1) * axis.stride
        + (draw.choice([axis.stride, draw.randint(1, axis.stride)]) if padding == Padding.SAME else axis.taps)
        for axis in (rows, columns)
    )
    return arguments | dict(
        output_shape=image(arguments["input"].shape[0], height, width, arguments["filter"].shape[0], nchw)
    )


def transposed_axes(draw: Draw, padding: Padding | None, fit: str) -> list[Axis]:
    sizes = [1, 1] if fit == "snug" else draw.pair(2, 4)
    axes = [axis._replace(size=size) for axis, size in zip(draw_axes(draw, padding, fit), sizes, strict=True)]
    return [a if (a.size - 1) * a.stride + a.taps > sum(a.pads) else a._replace(pads=(a.pads[0], 0)) for a in axes]


@generator("TRANSPOSE_CONV_2D", padding=PADDINGS, fit=FITS, nchw=LAYOUTS)
def scattering(draw: Draw, padding: Padding | None, fit: str, nchw: bool) -> Arguments:
    rows, columns = transposed_axes(draw, padding, fit)
    return transposed(draw, rows, columns, padding, nchw) | dict(activation=draw.choice([0, *ACTIVATIONS]))


@corner("TRANSPOSE_CONV_2D", padding=(EXPLICIT, Padding.SAME), nchw=LAYOUTS)
def cells_that_only_bias_reaches(draw: Draw, padding: Padding | None, nchw: bool) -> Arguments:
    arguments = transposed(draw, Axis(2, 1, 3, pads=(0, -2)), Axis(3, 2, 3, pads=(1, -1)), padding, nchw, batches=1)
    return arguments | dict(output_shape=padding and image(1, 6, 9, arguments["filter"].shape[0], nchw))


@corner("TRANSPOSE_CONV_2D", taps=(1, 2, 3), spare=[(1, 0), (0, 2), (1, 1)])
def output_past_the_last_window(draw: Draw, taps: int, spare: tuple[int, int]) -> Arguments:
    """A VALID convolution leaves out the cells that no whole stride reaches, so its transpose may have them."""
    nchw = draw.choice(LAYOUTS)
    rows, columns = (Axis(size, taps, max(2, cells + 1)) for size, cells in zip(draw.pair(2, 4), spare, strict=True))
    arguments = transposed(draw, rows, columns, Padding.VALID, nchw)
    for axis, cells in enumerate(spare, 2 if nchw else 1):
        arguments["output_shape"][axis] += cells
    return arguments


@corner("TRANSPOSE_CONV_2D", padding=PADDINGS[:3], nchw=LAYOUTS)
def nothing_to_scatter(draw: Draw, padding: Padding | None, nchw: bool) -> Arguments:
    rows, columns = transposed_axes(draw, padding, "roomy")
    return transposed(draw, rows, columns, padding, nchw, batches=0)


@flaw("TRANSPOSE_CONV_2D", Constraint.OUTPUT_SIZE, axis=range(4), nchw=LAYOUTS, padding=PADDINGS[1:3])
def impossible_output_shape(draw: Draw, axis: int, nchw: bool, padding: Padding) -> Arguments:
    rows, columns = transposed_axes(draw, padding, "roomy")
    arguments = transposed(draw, rows, columns, padding, nchw)
    arguments["output_shape"][axis] += 4
    return arguments


@flaw("TRANSPOSE_CONV_2D", Constraint.OUTPUT_SIZE, axis=(1, 2), extent=(0, 2))
def output_smaller_than_the_filter(draw: Draw, axis: int, extent: int) -> Arguments:
    arguments = transposed(draw, Axis(1, 3, 1), Axis(1, 3, 2), Padding.VALID, nchw=False)
    arguments["output_shape"][axis] = extent
    return arguments


@sweep("TRANSPOSE_CONV_2D", **SWEPT)
def every_scattering(draw: Draw, **swept: Any) -> Arguments:
    return transposed(draw, *swept_axes(draw, **swept), draw.choice(LAYOUTS))
