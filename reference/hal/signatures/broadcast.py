"""Functions of several tensors, element by element."""

from reference.hal.enums import Hal
from reference.hal.signature import Arithmetic, Feature
from reference.hal.signatures._terms import (
    ACTIVATION,
    ANY_AXIS,
    BOOL8,
    FLOATS,
    FLOATS_AND_LATER_QUANT8,
    FLOATS_AND_QUANT8,
    I32,
    NUMBERS,
    UP_TO_4,
    define,
    form,
    is_within_product,
    output,
    tensor,
    types,
)

PAIR = [tensor("a"), tensor("b")]
FUSED = form([*(tensor(name, UP_TO_4, empty_axes=ANY_AXIS) for name in "ab"), ACTIVATION], output())
LATER_INT32 = types(I32, since=Hal.V1_3)
INTEGER_ACTIVATION = Feature("an activation on int32", None, lambda op: op.a.type is I32 and op.activation)
SMALL_PRODUCT_SCALE = Feature(
    "an output scale that is not above the product of the inputs' scales",
    None,
    lambda op: is_within_product(op.outputs[0], op.a, op.b),
)

define("ADD", Hal.V1_0, FLOATS_AND_QUANT8 + LATER_INT32, FUSED, INTEGER_ACTIVATION, arithmetic=Arithmetic.PER_ELEMENT)
define(
    "MUL",
    Hal.V1_0,
    FLOATS_AND_QUANT8 + LATER_INT32,
    FUSED,
    INTEGER_ACTIVATION,
    SMALL_PRODUCT_SCALE,
    arithmetic=Arithmetic.PER_ELEMENT,
)
define(
    "SUB", Hal.V1_1, FLOATS_AND_LATER_QUANT8 + LATER_INT32, FUSED, INTEGER_ACTIVATION, arithmetic=Arithmetic.PER_ELEMENT
)
define("DIV", Hal.V1_1, FLOATS + LATER_INT32, FUSED, INTEGER_ACTIVATION, arithmetic=Arithmetic.PER_ELEMENT)
define("MAXIMUM MINIMUM", Hal.V1_2, NUMBERS, form(PAIR, output()), arithmetic=Arithmetic.PER_ELEMENT)
define("POW", Hal.V1_2, FLOATS, form(PAIR, output()), arithmetic=Arithmetic.PER_ELEMENT)
define(
    "PRELU",
    Hal.V1_2,
    FLOATS_AND_QUANT8,
    form([tensor("input"), tensor("alpha")], output()),
    arithmetic=Arithmetic.PER_ELEMENT,
)
define("LOGICAL_AND LOGICAL_OR", Hal.V1_2, types(BOOL8), form(PAIR, output()))
define(
    "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL",
    Hal.V1_2,
    NUMBERS + types(BOOL8),
    form(PAIR, output(type=BOOL8)),
)
define("SELECT", Hal.V1_2, NUMBERS, form([tensor("condition", type=BOOL8), *PAIR], output()))
