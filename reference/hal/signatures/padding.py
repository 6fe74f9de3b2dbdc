"""Borders added to a tensor."""

from reference.hal.enums import Hal
from reference.hal.signature import Role
from reference.hal.signatures._terms import (
    FLOATS_AND_QUANT8,
    NON_NEGATIVE,
    NUMBERS,
    QUANTIZED_FILL,
    UP_TO_4,
    define,
    form,
    integer,
    integers,
    one_of,
    output,
    tensor,
)

INPUT, OUTPUT = tensor("input", UP_TO_4), output(like="input")
PADDINGS = integers("paddings", NON_NEGATIVE, rank=2)

define("PAD", Hal.V1_1, FLOATS_AND_QUANT8, form([INPUT, PADDINGS], OUTPUT), QUANTIZED_FILL)
define("PAD_V2", Hal.V1_2, FLOATS_AND_QUANT8, form([INPUT, PADDINGS, tensor("value", 0, Role.ELEMENT)], OUTPUT))
define("MIRROR_PAD", Hal.AIDL3, NUMBERS, form([tensor("input"), PADDINGS, integer("symmetric", one_of(0, 1))], OUTPUT))
