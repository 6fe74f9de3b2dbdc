"""The same elements in another arrangement."""

from reference.hal.enums import Hal, OperandType
from reference.hal.signature import Content, Domain
from reference.hal.signatures._terms import (
    ANY_AXIS,
    AXIS,
    BOOL8,
    FLOATS_AND_QUANT8,
    I32,
    NON_NEGATIVE,
    NUMBERS,
    OPTIONAL_NCHW,
    PER_CHANNEL,
    POSITIVE,
    Q8_SYMM,
    Q16,
    Q16_SYMM,
    QUANTIZED_FILL,
    UP_TO_4,
    define,
    extended,
    form,
    integer,
    integers,
    output,
    tensor,
    types,
)

INPUT, IMAGE = tensor("input", UP_TO_4), tensor("input", 4)
OUTPUT, IMAGE_OUTPUT = output(like="input"), output(4, like="input")
BLOCK = integers("block", POSITIVE)
EXTENT_OR_REST = Domain("-1 or more", lambda value: value >= -1, outside=(-2,))

define(
    "RESHAPE",
    Hal.V1_0,
    FLOATS_AND_QUANT8 + types(I32, since=Hal.AIDL2),
    form([INPUT, integers("shape", EXTENT_OR_REST)], OUTPUT),
    shaped_by_sizes=True,
)
define(
    "SQUEEZE",
    Hal.V1_1,
    FLOATS_AND_QUANT8,
    form([INPUT, integers("axes", optional=True, content=Content.AXES)], OUTPUT),
    shaped_by_sizes=True,
)
define("EXPAND_DIMS", Hal.V1_2, NUMBERS, form([tensor("input"), AXIS], OUTPUT))
define(
    "TRANSPOSE",
    Hal.V1_1,
    FLOATS_AND_QUANT8,
    form([tensor("input", UP_TO_4, empty_axes=ANY_AXIS), integers("permutation", optional=True)], OUTPUT),
)
define(
    "REVERSE",
    Hal.AIDL3,
    NUMBERS,
    form([tensor("input", range(1, 9)), integers("axes", NON_NEGATIVE, content=Content.AXES)], OUTPUT),
)
define("CHANNEL_SHUFFLE", Hal.V1_2, FLOATS_AND_QUANT8, form([INPUT, integer("groups", POSITIVE), AXIS], OUTPUT))
define(
    "DEPTH_TO_SPACE SPACE_TO_DEPTH",
    Hal.V1_0,
    FLOATS_AND_QUANT8,
    extended(form([IMAGE, integer("block", POSITIVE)], IMAGE_OUTPUT), [OPTIONAL_NCHW]),
)
define("BATCH_TO_SPACE_ND", Hal.V1_1, FLOATS_AND_QUANT8, extended(form([IMAGE, BLOCK], IMAGE_OUTPUT), [OPTIONAL_NCHW]))
define(
    "SPACE_TO_BATCH_ND",
    Hal.V1_1,
    FLOATS_AND_QUANT8,
    extended(form([IMAGE, BLOCK, integers("paddings", NON_NEGATIVE, rank=2)], IMAGE_OUTPUT), [OPTIONAL_NCHW]),
    QUANTIZED_FILL,
)
define(
    "RANK",
    Hal.V1_3,
    NUMBERS + types(BOOL8, Q8_SYMM, PER_CHANNEL, Q16, Q16_SYMM),
    form([tensor("input")], output(0, type=OperandType.INT32)),
)
