"""Scaling each element by a statistic of its neighbours."""

from dataclasses import replace

from reference.hal.enums import Hal
from reference.hal.signature import Arithmetic, Content, Feature, Fixed
from reference.hal.signatures._terms import (
    ANY_AXIS,
    FLOATS,
    FLOATS_AND_LATER_QUANT8,
    FLOATS_AND_QUANT8,
    NCHW,
    NON_NEGATIVE,
    POSITIVE,
    UP_TO_4,
    define,
    extended,
    form,
    integer,
    output,
    real,
    tensor,
)

AXIS = integer("axis", default=-1, content=Content.AXES)
OPTIONAL_AXIS = replace(AXIS, optional_in_the_text=True)
INPUT = tensor("input", UP_TO_4)


def other_ranks_than(*ranks: int) -> Feature:
    """HAL 1.2 brought the ranks other than these."""
    return Feature("an input of this rank", Hal.V1_2, lambda op: op.input.shape and len(op.input.shape) not in ranks)


define(
    "SOFTMAX",
    Hal.V1_0,
    FLOATS_AND_QUANT8,
    extended(
        form(
            [tensor("input", UP_TO_4, empty_axes=ANY_AXIS), real("beta", POSITIVE)], output(quantization=Fixed(1 / 256))
        ),
        [OPTIONAL_AXIS],
    ),
    other_ranks_than(2, 4),
    arithmetic=Arithmetic.GATHERED,
)
define(
    "LOG_SOFTMAX",
    Hal.V1_2,
    FLOATS,
    form([tensor("input"), real("beta", POSITIVE), AXIS], output()),
    arithmetic=Arithmetic.GATHERED,
)
define(
    "L2_NORMALIZATION",
    Hal.V1_0,
    FLOATS_AND_LATER_QUANT8,
    extended(form([INPUT], output(quantization=Fixed(1 / 128, 128))), [OPTIONAL_AXIS]),
    other_ranks_than(4),
    arithmetic=Arithmetic.GATHERED,
)
define(
    "LOCAL_RESPONSE_NORMALIZATION",
    Hal.V1_0,
    FLOATS,
    extended(
        form([INPUT, integer("radius", NON_NEGATIVE), real("bias"), real("alpha"), real("beta")], output()),
        [OPTIONAL_AXIS],
    ),
    other_ranks_than(4),
    arithmetic=Arithmetic.GATHERED,
)
define(
    "INSTANCE_NORMALIZATION",
    Hal.V1_2,
    FLOATS,
    form([tensor("input", 4), real("gamma"), real("beta"), real("epsilon"), NCHW], output(4)),
    arithmetic=Arithmetic.GATHERED,
)
