"""Features read from regions of an image."""

from reference.hal.enums import Hal
from reference.hal.signature import Arithmetic, Content, Parameter
from reference.hal.signatures._terms import (
    BATCH,
    FLOATS_AND_QUANT8,
    NCHW,
    NON_NEGATIVE,
    POSITIVE,
    boxes,
    coordinates,
    define,
    form,
    indices,
    integer,
    output,
    real,
    tensor,
)


def regions(empty_axes: tuple[int, ...] = ()) -> list[Parameter]:
    """The inputs with which both operators start."""
    return [
        tensor("input", 4),
        boxes("boxes", empty_axes=empty_axes),
        indices("batch_index", empty_axes=empty_axes),
        integer("height", POSITIVE),
        integer("width", POSITIVE),
        real("stride_h", POSITIVE),
        real("stride_w", POSITIVE),
    ]


define(
    "ROI_ALIGN",
    Hal.V1_2,
    FLOATS_AND_QUANT8,
    form([*regions(BATCH), integer("samples_h", NON_NEGATIVE), integer("samples_w", NON_NEGATIVE), NCHW], output(4)),
    arithmetic=Arithmetic.GATHERED,
)
define(
    "ROI_POOLING",
    Hal.V1_2,
    FLOATS_AND_QUANT8,
    form([*regions(), NCHW], output(4, like="input")),
    arithmetic=Arithmetic.GATHERED,
)
define(
    "HEATMAP_MAX_KEYPOINT",
    Hal.V1_2,
    FLOATS_AND_QUANT8,
    form(
        [tensor("input", 4, content=Content.DECISIVE), boxes("boxes"), NCHW],
        tensor("scores", 2),
        coordinates("keypoints", 3),
    ),
    arithmetic=Arithmetic.GATHERED,
)
