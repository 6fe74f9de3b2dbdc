"""Tensors put together, taken apart or repeated."""

from reference.hal.enums import Hal
from reference.hal.signature import Content, Feature, Like, Role
from reference.hal.signatures._terms import (
    ANY_AXIS,
    AXIS,
    F16,
    F32,
    FLOATS_AND_QUANT8,
    I32,
    NON_NEGATIVE,
    NUMBERS,
    POSITIVE,
    UP_TO_4,
    define,
    form,
    integer,
    integers,
    output,
    tensor,
    types,
)

MIXED_QUANTIZATION = Feature(
    "inputs quantized unlike the output",
    Hal.V1_2,
    lambda op: any(piece.type.is_quantized and piece.quantization != op.outputs[0].quantization for piece in op.inputs),
)

define(
    "CONCATENATION",
    Hal.V1_0,
    FLOATS_AND_QUANT8,
    form([tensor("inputs", UP_TO_4, repeated=True, empty_axes=ANY_AXIS), AXIS], output()),
    MIXED_QUANTIZATION,
)
define(
    "PACK",
    Hal.AIDL2,
    NUMBERS,
    form(
        [
            integer("axis", NON_NEGATIVE, content=Content.AXES),
            tensor("inputs", repeated=True, quantization=Like("inputs")),
        ],
        output(like="inputs"),
    ),
)
define(
    "SPLIT",
    Hal.V1_2,
    NUMBERS,
    form([tensor("input"), AXIS, integer("count", POSITIVE)], output(like="input", repeated=True)),
)
define("TILE", Hal.V1_2, NUMBERS, form([tensor("input"), integers("multiples", NON_NEGATIVE)], output(like="input")))
define(
    "FILL",
    Hal.V1_3,
    types(F32, F16, I32),
    form([integers("shape", NON_NEGATIVE), tensor("value", 0, Role.ELEMENT)], output()),
)
