"""Resizing an image, to a size or by a scale."""

from reference.hal.enums import Hal
from reference.hal.signature import Arithmetic, Feature
from reference.hal.signatures._terms import (
    BATCH,
    FLOATS_AND_LATER_QUANT8,
    FLOATS_AND_QUANT8,
    OPTIONAL_NCHW,
    POSITIVE,
    define,
    extended,
    flag,
    form,
    integer,
    output,
    real,
    tensor,
)

INPUT, OUTPUT = tensor("input", 4, empty_axes=BATCH), output(4, like="input")
BY_SIZE = [INPUT, integer("width", POSITIVE), integer("height", POSITIVE)]
BY_SCALE = [INPUT, real("scale_w", POSITIVE), real("scale_h", POSITIVE)]
WITHOUT_LAYOUT = form(BY_SIZE, OUTPUT) + form(BY_SCALE, OUTPUT, since=Hal.V1_2)
WITH_LAYOUT = extended(
    form([*BY_SIZE, OPTIONAL_NCHW], OUTPUT, since=Hal.V1_2) + form([*BY_SCALE, OPTIONAL_NCHW], OUTPUT, since=Hal.V1_2),
    [flag("align_corners", optional_in_the_text=True)],
    [flag("half_pixel_centers", optional_in_the_text=True)],
    since=Hal.V1_3,
)
BOTH_ALIGNMENTS = Feature(
    "align_corners with half_pixel_centers", None, lambda op: op.align_corners and op.half_pixel_centers
)

define(
    "RESIZE_BILINEAR",
    Hal.V1_0,
    FLOATS_AND_LATER_QUANT8,
    WITHOUT_LAYOUT + WITH_LAYOUT,
    BOTH_ALIGNMENTS,
    arithmetic=Arithmetic.GATHERED,
    shaped_by_sizes=True,
)
define(
    "RESIZE_NEAREST_NEIGHBOR",
    Hal.V1_2,
    FLOATS_AND_QUANT8,
    WITH_LAYOUT,
    BOTH_ALIGNMENTS,
    arithmetic=Arithmetic.GATHERED,
    shaped_by_sizes=True,
)
