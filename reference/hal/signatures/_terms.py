"""Short ways to write a signature's parts. A type that is newer than its operator brings its own HAL version."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reference.hal.enums import Hal, OperandType
from reference.hal.model import Operand
from reference.hal.signature import (
    ANY_RANK,
    Content,
    Domain,
    Feature,
    Fixed,
    Form,
    Like,
    Parameter,
    Role,
    Signature,
    Typing,
)

SIGNATURES: dict[str, Signature] = {}

F32, F16 = OperandType.TENSOR_FLOAT32, OperandType.TENSOR_FLOAT16
I32, BOOL8 = OperandType.TENSOR_INT32, OperandType.TENSOR_BOOL8
Q8, Q8_SIGNED = OperandType.TENSOR_QUANT8_ASYMM, OperandType.TENSOR_QUANT8_ASYMM_SIGNED
Q8_SYMM, PER_CHANNEL = OperandType.TENSOR_QUANT8_SYMM, OperandType.TENSOR_QUANT8_SYMM_PER_CHANNEL
Q16, Q16_SYMM = OperandType.TENSOR_QUANT16_ASYMM, OperandType.TENSOR_QUANT16_SYMM

UP_TO_4 = range(1, 5)
ANY_AXIS, BATCH = range(len(ANY_RANK)), (0,)

POSITIVE = Domain("positive", lambda value: value > 0, outside=(0, -1))
NON_NEGATIVE = Domain("0 or more", lambda value: value >= 0, outside=(-1,))
NON_ZERO = Domain("non-zero", lambda value: value != 0, outside=(0,))


def one_of(*values: int) -> Domain:
    """The domain of an enumeration."""
    return Domain(f"one of {values}", values.__contains__, outside=(max(values) + 1, -1))


def types(*tensors: OperandType, since: Hal = Hal.V1_0) -> list[Typing]:
    """One typing for each of these types, in which every tensor has that type."""
    return [Typing(tensor, since=since) for tensor in tensors]


FLOATS = types(F32, F16)
FLOATS_AND_QUANT8 = types(F32, F16, Q8, Q8_SIGNED)
FLOATS_AND_LATER_QUANT8 = FLOATS + types(Q8, Q8_SIGNED, since=Hal.V1_2)
NUMBERS = types(F32, F16, I32, Q8, Q8_SIGNED)


def tensor(
    name: str, ranks: int | Sequence[int] = ANY_RANK, type: Role | OperandType = Role.TENSOR, **traits: Any
) -> Parameter:
    """An operand that holds data, of one of these ranks. `traits` are further fields of Parameter."""
    return Parameter(name, type, (ranks,) if isinstance(ranks, int) else ranks, **traits)


def integer(name: str, domain: Domain | None = None, default: int | None = None, **traits: Any) -> Parameter:
    """An attribute that is an INT32 scalar."""
    return Parameter(name, OperandType.INT32, is_attribute=True, domain=domain, default=default, **traits)


def integers(name: str, domain: Domain | None = None, rank: int = 1, **traits: Any) -> Parameter:
    """An attribute that is a TENSOR_INT32, such as a list of paddings."""
    return Parameter(name, I32, (rank,), is_attribute=True, domain=domain, **traits)


def real(name: str, domain: Domain | None = None, **traits: Any) -> Parameter:
    """An attribute that is a FLOAT32 scalar, or a FLOAT16 one beside float16 tensors."""
    return Parameter(name, Role.REAL, is_attribute=True, domain=domain, **traits)


def flag(name: str, **traits: Any) -> Parameter:
    """An attribute that is a BOOL scalar, and false in the forms that lack it."""
    return Parameter(name, OperandType.BOOL, is_attribute=True, default=False, **traits)


def coordinates(name: str, rank: int = 2, type: Role = Role.BOX, **traits: Any) -> Parameter:
    """Places in an image, which are quantized to eighths of a pixel."""
    traits.setdefault("content", Content.DECISIVE)
    return tensor(name, rank, type, quantization=Fixed(0.125), **traits)


def boxes(name: str, **traits: Any) -> Parameter:
    """Coordinates that are the corners of boxes."""
    return coordinates(name, content=Content.BOXES, **traits)


def indices(name: str, ranks: int | Sequence[int] = 1, **traits: Any) -> Parameter:
    """A TENSOR_INT32 that selects from another tensor."""
    return tensor(name, ranks, I32, content=Content.INDICES, **traits)


def output(ranks: int | Sequence[int] = ANY_RANK, like: str = "", **traits: Any) -> Parameter:
    """The operator's main output. `like` names the input whose scale and zero point it must have."""
    if like:
        traits["quantization"] = Like(like)
    return tensor("output", ranks, traits.pop("type", Role.OUTPUT), **traits)


ACTIVATION = integer("activation", one_of(0, 1, 2, 3), default=0)
NCHW, OPTIONAL_NCHW = flag("nchw"), flag("nchw", optional_in_the_text=True)
AXIS, AXES = integer("axis", content=Content.AXES), integers("axes", content=Content.AXES)
STRIDES = [integer("stride_w", POSITIVE), integer("stride_h", POSITIVE)]
EXPLICIT_PADDING = [integer(f"pad_{side}", NON_NEGATIVE) for side in ("left", "right", "top", "bottom")]
IMPLICIT_PADDING = [integer("padding", one_of(0, 1, 2))]


def form(inputs: Sequence[Parameter], *outputs: Parameter, since: Hal = Hal.V1_0) -> list[Form]:
    """One form, in a list so that `+` joins it to others."""
    return [Form(tuple(inputs), outputs, since)]


def extended(forms: list[Form], *tails: Sequence[Parameter], since: Hal = Hal.V1_2) -> list[Form]:
    """The forms, and each of them again with one more tail of optional parameters, then two, and so on."""
    if not tails:
        return forms
    longer = [Form((*f.inputs, *tails[0]), f.outputs, max(f.since, since)) for f in forms]
    return forms + extended(longer, *tails[1:], since=since)


def define(
    names: str, since: Hal, typings: Sequence[Typing], forms: Sequence[Form], *features: Feature, **traits: Any
) -> None:
    """Give each of the operators in `names` this signature. `traits` are further fields of Signature."""
    for name in names.split():
        SIGNATURES[name] = Signature(name, since, typings, forms, features, **traits)


def is_within_product(output: Operand, a: Operand, b: Operand) -> bool:
    """Whether a quantized output's scale is at most the product of two others. Android multiplies in float32."""
    with np.errstate(over="ignore"):
        return a.type.is_quantized and output.scale <= float(np.float32(a.scale * b.scale))


SMALL_OUTPUT_SCALE = Feature(
    "an output scale that is not above the input's times the filter's",
    Hal.V1_2,
    lambda op: is_within_product(op.outputs[0], op.input, op.filter),
)
QUANTIZED_FILL = Feature(
    "padding with a zero point other than 0", Hal.V1_2, lambda op: op.input.zero_point, was_undefined=True
)
