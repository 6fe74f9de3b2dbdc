"""Functions of one tensor, element by element."""

from reference.hal.enums import Hal
from reference.hal.signature import Arithmetic, Fixed
from reference.hal.signatures._terms import (
    ANY_AXIS,
    BOOL8,
    F16,
    F32,
    FLOATS,
    FLOATS_AND_LATER_QUANT8,
    FLOATS_AND_QUANT8,
    I32,
    Q8,
    Q8_SIGNED,
    UP_TO_4,
    define,
    form,
    output,
    real,
    tensor,
    types,
)

PLAIN = form([tensor("input")], output())
SMALL = tensor("input", UP_TO_4, empty_axes=ANY_AXIS)
MAYBE_EMPTY = tensor("input", empty_axes=ANY_AXIS)

define(
    "RELU RELU1 RELU6",
    Hal.V1_0,
    FLOATS_AND_QUANT8,
    form([SMALL], output(like="input")),
    arithmetic=Arithmetic.PER_ELEMENT,
)
define(
    "LOGISTIC",
    Hal.V1_0,
    FLOATS_AND_QUANT8,
    form([SMALL], output(quantization=Fixed(1 / 256))),
    arithmetic=Arithmetic.PER_ELEMENT,
)
define(
    "TANH",
    Hal.V1_0,
    FLOATS_AND_LATER_QUANT8,
    form([SMALL], output(quantization=Fixed(1 / 128, 128))),
    arithmetic=Arithmetic.PER_ELEMENT,
)
define("FLOOR", Hal.V1_0, FLOATS, form([tensor("input", UP_TO_4)], output()), arithmetic=Arithmetic.PER_ELEMENT)
define("ABS", Hal.V1_2, FLOATS + types(I32, since=Hal.V1_3), PLAIN, arithmetic=Arithmetic.PER_ELEMENT)
define("NEG", Hal.V1_2, types(F32, F16, I32), PLAIN, arithmetic=Arithmetic.PER_ELEMENT)
define("EXP LOG SIN SQRT", Hal.V1_2, FLOATS, PLAIN, arithmetic=Arithmetic.PER_ELEMENT)
define("RSQRT", Hal.V1_2, FLOATS + types(Q8, Q8_SIGNED, since=Hal.AIDL3), PLAIN, arithmetic=Arithmetic.PER_ELEMENT)
define("LOGICAL_NOT", Hal.V1_2, types(BOOL8), PLAIN)
define("ELU", Hal.V1_3, FLOATS, form([MAYBE_EMPTY, real("alpha")], output()), arithmetic=Arithmetic.PER_ELEMENT)
define("HARD_SWISH", Hal.V1_3, FLOATS_AND_QUANT8, form([MAYBE_EMPTY], output()), arithmetic=Arithmetic.PER_ELEMENT)
