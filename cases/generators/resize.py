"""Resizing an image."""

from cases.authoring.examples import tensor
from cases.authoring.generator import EITHER, LAYOUTS, OPTIONAL_LAYOUTS, Arguments, Draw, corner, flaw, generator, image
from reference.hal import Constraint

RESIZES = "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR"
ALIGNMENTS = [(None, None), (False, False), (True, None), (False, True)]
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
