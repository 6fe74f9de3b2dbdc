"""A regular part of a tensor."""

from reference.hal.enums import Hal
from reference.hal.signatures._terms import (
    ANY_AXIS,
    FLOATS_AND_QUANT8,
    NON_NEGATIVE,
    NON_ZERO,
    NUMBERS,
    UP_TO_4,
    define,
    form,
    integer,
    integers,
    output,
    tensor,
)

define(
    "SLICE",
    Hal.V1_2,
    NUMBERS,
    form(
        [tensor("input", empty_axes=ANY_AXIS), integers("begin", NON_NEGATIVE), integers("size")], output(like="input")
    ),
)
define(
    "STRIDED_SLICE",
    Hal.V1_1,
    FLOATS_AND_QUANT8,
    form(
        [
            tensor("input", UP_TO_4),
            integers("begin"),
            integers("end"),
            integers("strides", NON_ZERO),
            integer("begin_mask"),
            integer("end_mask"),
            integer("shrink_mask"),
        ],
        output(like="input"),
    ),
    shaped_by_sizes=True,
)
