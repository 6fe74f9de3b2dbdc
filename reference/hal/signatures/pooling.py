"""Pooling over a sliding window."""

from reference.hal.enums import Hal
from reference.hal.signature import Arithmetic
from reference.hal.signatures._terms import (
    ACTIVATION,
    BATCH,
    EXPLICIT_PADDING,
    FLOATS,
    FLOATS_AND_QUANT8,
    IMPLICIT_PADDING,
    OPTIONAL_NCHW,
    POSITIVE,
    STRIDES,
    define,
    extended,
    form,
    integer,
    output,
    tensor,
)

INPUT, OUTPUT = tensor("input", 4, empty_axes=BATCH), output(4, like="input")
WINDOW = [*STRIDES, integer("filter_w", POSITIVE), integer("filter_h", POSITIVE), ACTIVATION]
FORMS = extended(
    form([INPUT, *EXPLICIT_PADDING, *WINDOW], OUTPUT) + form([INPUT, *IMPLICIT_PADDING, *WINDOW], OUTPUT),
    [OPTIONAL_NCHW],
)

define("AVERAGE_POOL_2D MAX_POOL_2D", Hal.V1_0, FLOATS_AND_QUANT8, FORMS, arithmetic=Arithmetic.GATHERED)
define("L2_POOL_2D", Hal.V1_0, FLOATS, FORMS, arithmetic=Arithmetic.GATHERED)
