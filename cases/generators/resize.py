"""Resizing an image."""

from collections.abc import Sequence

from cases.authoring.boundaries import IMAGE, boundaries
from cases.authoring.examples import tensor
from cases.authoring.generator import EITHER, LAYOUTS, OPTIONAL_LAYOUTS, Arguments, Draw, corner, flaw, generator, image
from cases.authoring.layers import common_layer, quantized_layer, rare_layer
from reference.hal import Constraint

RESIZES = "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR"
ALIGNMENTS = [(None, None), (False, False), (True, None), (False, True)]
USUAL_ALIGNMENTS = [(None, None), (True, None), (False, True)]
USUAL_CHANGES = [(1, 16), (1, 33), (5, 15), (4, 32), (3, 48), (10, 19), (8, 12), (8, 8), (32, 16), (64, 16), (60, 28)]
"""The sides of a square image, before and after."""
# Products that come within a rounding error of a whole number, in float32 or in float16.
EDGES = [(10, 0.7), (10, 0.9), (5, 1.4), (5, 1.8), (10, 0.3), (3, 1 / 3 + 1e-3)]


@generator(RESIZES, by_scale=EITHER, change=("up", "down", "mixed", "to one", "from one"), alignment=ALIGNMENTS)
def resize(draw: Draw, by_scale: bool, change: str, alignment: tuple[bool | None, bool | None]) -> Arguments:
    small, large, ones = draw.pair(2, 4), draw.pair(5, 8), draw.sample([1, draw.randint(1, 3)], 2)
    old, new = {
        "up": (small, large),
        "down": (large, small),
        "mixed": ([small[0], large[0]], [large[1], small[1]]),
        "to one": (small, ones),
        "from one": (ones, large),
    }[change]
    nchw = draw.choice(LAYOUTS if by_scale else OPTIONAL_LAYOUTS)
    size = (
        dict(scale_h=(new[0] + 0.4) / old[0], scale_w=(new[1] + 0.6) / old[1])
        if by_scale
        else dict(height=new[0], width=new[1])
    )
    input = tensor(*image(draw.randint(1, 2), old[0], old[1], draw.randint(1, 3), nchw))
    return dict(input=input, nchw=nchw, align_corners=alignment[0], half_pixel_centers=alignment[1], **size)


@corner(RESIZES, nchw=OPTIONAL_LAYOUTS)
def oldest_form(draw: Draw, nchw: bool | None) -> Arguments:
    return dict(input=tensor(*image(1, 3, 2, 4, nchw)), height=4, width=5, nchw=nchw)


@generator(RESIZES, edge=EDGES)
def scale_on_an_edge(draw: Draw, edge: tuple[int, float]) -> Arguments:
    (height, scale_h), (width, scale_w) = draw.sample([edge, (2, 1.5)], 2)
    return dict(input=tensor(1, height, width, 1), scale_h=scale_h, scale_w=scale_w, nchw=False)


@corner(RESIZES, by_scale=EITHER, nchw=LAYOUTS)
def empty_batch(draw: Draw, by_scale: bool, nchw: bool) -> Arguments:
    size = dict(scale_h=2, scale_w=1.5) if by_scale else dict(height=5, width=4)
    return dict(input=tensor(*image(0, 2, 3, draw.randint(1, 3), nchw)), nchw=nchw, **size)


@flaw(RESIZES, Constraint.OUTPUT_SIZE, scales=[(0.25, 1), (1, 0.25)])
def scaled_to_nothing(draw: Draw, scales: tuple[float, float]) -> Arguments:
    return dict(input=tensor(1, 2, 3, 1), scale_h=scales[0], scale_w=scales[1], nchw=False)


@flaw(RESIZES, Constraint.EXCLUSIVE_OPTIONS)
def both_alignments(draw: Draw) -> Arguments:
    return dict(input=tensor(1, 2, 3, 1), height=3, width=4, align_corners=True, half_pixel_centers=True)


def resized(
    draw: Draw, shape: Sequence[int], size: Sequence[int], alignment: tuple[bool | None, bool | None]
) -> Arguments:
    """`shape` is NHWC, whichever layout is drawn."""
    (batches, height, width, channels), nchw = shape, draw.choice([None, None, False, True])
    return dict(
        input=tensor(*image(batches, height, width, channels, nchw)),
        height=size[0],
        width=size[1],
        nchw=nchw,
        align_corners=alignment[0],
        half_pixel_centers=alignment[1],
    )


@common_layer(RESIZES, factor=(2, 4), alignment=USUAL_ALIGNMENTS)
def upscaling(draw: Draw, factor: int, alignment: tuple[bool | None, bool | None]) -> Arguments:
    """With aligned corners, it is the gaps between the cells that are multiplied."""
    old, corner = draw.pair(3, 8), int(bool(alignment[0]) and draw.random() < 0.5)
    size = [(cells - corner) * factor + corner for cells in old]
    return resized(draw, [1, *old, draw.choice([3, 8, 16, 21, 32])], size, alignment)


@rare_layer(RESIZES, change=USUAL_CHANGES, alignment=USUAL_ALIGNMENTS)
def to_another_size(draw: Draw, change: tuple[int, int], alignment: tuple[bool | None, bool | None]) -> Arguments:
    old, new = change
    return resized(draw, [1, old, old, draw.choice([1, 3, 4] if max(change) > 20 else [16, 19])], [new] * 2, alignment)


@quantized_layer(RESIZES)
def to_a_whole_image(draw: Draw) -> Arguments:
    return resized(draw, [1, 64, 64, 5], [128, 128], draw.choice(USUAL_ALIGNMENTS))


@boundaries(RESIZES, IMAGE)
def at_boundaries(draw: Draw, **extents: int) -> Arguments:
    """The boundary is the input's or the output's."""
    batches, height, width, channels = extents.values()
    alignment = draw.choice(USUAL_ALIGNMENTS)
    if draw.random() < 0.5:
        return resized(draw, [batches, height, width, channels], [2 * height, 2 * width], alignment)
    return resized(draw, [batches, (height + 1) // 2, (width + 1) // 2, channels], [height, width], alignment)
