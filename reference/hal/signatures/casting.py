"""Changes of type."""

from reference.hal.enums import Hal
from reference.hal.signature import Arithmetic, Typing
from reference.hal.signatures._terms import (
    ANY_AXIS,
    BOOL8,
    F16,
    F32,
    I32,
    PER_CHANNEL,
    Q8,
    Q8_SIGNED,
    Q8_SYMM,
    Q16,
    Q16_SYMM,
    UP_TO_4,
    define,
    form,
    output,
    tensor,
    types,
)

CASTABLE = (F32, F16, I32, Q8)

define(
    "CAST",
    Hal.V1_2,
    [Typing(source, output=target) for source in CASTABLE for target in CASTABLE]
    + types(BOOL8, Q8_SIGNED, Q8_SYMM, Q16, Q16_SYMM, since=Hal.V1_3),
    form([tensor("input")], output()),
    arithmetic=Arithmetic.PER_ELEMENT,
)
define(
    "DEQUANTIZE",
    Hal.V1_0,
    [Typing(source, output=target) for source in (Q8, Q8_SIGNED, Q8_SYMM, PER_CHANNEL) for target in (F32, F16)],
    form([tensor("input", UP_TO_4, empty_axes=ANY_AXIS)], output()),
    arithmetic=Arithmetic.PER_ELEMENT,
)
define(
    "QUANTIZE",
    Hal.V1_2,
    [Typing(source, output=target) for source in (F32, F16) for target in (Q8, Q8_SIGNED)],
    form([tensor("input", empty_axes=ANY_AXIS)], output()),
    arithmetic=Arithmetic.PER_ELEMENT,
)
