"""Short ways to write a signature's parts. A type that is newer than its operator brings its own HAL version."""

from collections.abc import Sequence
from typing import Any

from reference.hal.enums import Hal, OperandType
from reference.hal.signature import ANY_RANK, Domain, Feature, Fixed, Form, Like, Parameter, Role, Signature, Typing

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
    return Domain(f"one of {values}", values.__contains__, outside=(max(values) + 1, -1))


def types(*tensors: OperandType, since: Hal = Hal.V1_0) -> list[Typing]:
    return [Typing(tensor, since=since) for tensor in tensors]


FLOATS = types(F32, F16)
FLOATS_AND_QUANT8 = types(F32, F16, Q8, Q8_SIGNED)
FLOATS_AND_LATER_QUANT8 = FLOATS + types(Q8, Q8_SIGNED, since=Hal.V1_2)
NUMBERS = types(F32, F16, I32, Q8, Q8_SIGNED)


def tensor(
    name: str, ranks: int | Sequence[int] = ANY_RANK, type: Role | OperandType = Role.TENSOR, **traits: Any
) -> Parameter:
    return Parameter(name, type, (ranks,) if isinstance(ranks, int) else ranks, **traits)


def integer(name: str, domain: Domain | None = None, default: int | None = None) -> Parameter:
    return Parameter(name, OperandType.INT32, is_setting=True, domain=domain, default=default)


def integers(name: str, domain: Domain | None = None, rank: int = 1, **traits: Any) -> Parameter:
    return Parameter(name, I32, (rank,), is_setting=True, domain=domain, **traits)


def real(name: str, domain: Domain | None = None, **traits: Any) -> Parameter:
    return Parameter(name, Role.REAL, is_setting=True, domain=domain, **traits)


def flag(name: str) -> Parameter:
    return Parameter(name, OperandType.BOOL, is_setting=True, default=False)


def boxes(name: str, rank: int = 2, type: Role = Role.BOX, **traits: Any) -> Parameter:
    """Coordinates in an image, which are quantized to eighths of a pixel."""
    return tensor(name, rank, type, quantization=Fixed(0.125), **traits)


def output(ranks: int | Sequence[int] = ANY_RANK, like: str = "", **traits: Any) -> Parameter:
    if like:
        traits["quantization"] = Like(like)
    return tensor("output", ranks, traits.pop("type", Role.OUTPUT), **traits)


ACTIVATION = integer("activation", one_of(0, 1, 2, 3), default=0)
NCHW = flag("nchw")
STRIDES = [integer("stride_w", POSITIVE), integer("stride_h", POSITIVE)]
EXPLICIT_PADDING = [integer(f"pad_{side}", NON_NEGATIVE) for side in ("left", "right", "top", "bottom")]
IMPLICIT_PADDING = [integer("padding", one_of(0, 1, 2))]


def form(inputs: Sequence[Parameter], *outputs: Parameter, since: Hal = Hal.V1_0) -> list[Form]:
    return [Form(tuple(inputs), outputs, since)]


def extended(forms: list[Form], *tails: Sequence[Parameter], since: Hal = Hal.V1_2) -> list[Form]:
    """The forms, and each of them again with one more tail of optional parameters, then two, and so on."""
    if not tails:
        return forms
    longer = [Form((*f.inputs, *tails[0]), f.outputs, max(f.since, since)) for f in forms]
    return forms + extended(longer, *tails[1:], since=since)


def define(names: str, since: Hal, typings: Sequence[Typing], forms: Sequence[Form], *features: Feature) -> None:
    for name in names.split():
        SIGNATURES[name] = Signature(name, since, typings, forms, features)


SMALL_OUTPUT_SCALE = Feature(
    "an output scale that is not above the input's times the filter's",
    Hal.V1_2,
    lambda op: op.input.type.is_quantized and op.outputs[0].scale <= op.input.scale * op.filter.scale,
)
QUANTIZED_FILL = Feature("padding with a zero point other than 0", Hal.V1_2, lambda op: op.input.zero_point)
