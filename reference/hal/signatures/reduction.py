"""Summaries along axes."""

from reference.hal.enums import Hal
from reference.hal.signature import Arithmetic
from reference.hal.signatures._terms import (
    AXES,
    AXIS,
    BOOL8,
    FLOATS,
    FLOATS_AND_QUANT8,
    I32,
    NUMBERS,
    POSITIVE,
    UP_TO_4,
    define,
    flag,
    form,
    integer,
    output,
    tensor,
    types,
)

INPUT = tensor("input", UP_TO_4)
REDUCE = form([INPUT, AXES, flag("keep_dims")], output(like="input"))

define(
    "MEAN",
    Hal.V1_1,
    FLOATS_AND_QUANT8,
    form([INPUT, AXES, integer("keep_dims")], output(like="input")),
    arithmetic=Arithmetic.GATHERED,
)
define("REDUCE_ALL REDUCE_ANY", Hal.V1_2, types(BOOL8), REDUCE)
define("REDUCE_MAX REDUCE_MIN", Hal.V1_2, FLOATS_AND_QUANT8, REDUCE)
define("REDUCE_PROD REDUCE_SUM", Hal.V1_2, FLOATS, REDUCE, arithmetic=Arithmetic.GATHERED)
define("ARGMAX ARGMIN", Hal.V1_2, NUMBERS, form([tensor("input"), AXIS], output(type=I32)))
define(
    "TOPK_V2",
    Hal.V1_2,
    NUMBERS,
    form([tensor("input"), integer("k", POSITIVE)], output(like="input"), tensor("indices", type=I32)),
)
