"""The vocabulary in which an operator's signature is written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from reference.hal import limits
from reference.hal.constraints import Constraint
from reference.hal.enums import Hal, OperandType
from reference.hal.model import Operand

ANY_RANK = range(1, limits.RANK + 1)


class Role(Enum):
    """A type that follows from the operator's typing."""

    TENSOR = "tensor"
    FILTER = "filter"
    OUTPUT = "output"
    BIAS = "bias"
    BOX = "box"
    REAL = "real"
    ELEMENT = "element"
    ANY = "any"


class Content(Enum):
    """What an operand's values stand for. It tells the suite how they may be changed."""

    NUMBERS = "any values will do, so shrinking may replace them"
    AXES = "axes of the first tensor"
    INDICES = "places along an axis of another tensor"
    BOXES = "corners of boxes, each of which must not end before it starts"
    DECISIVE = "numbers on which a discrete choice turns, such as scores, so that new ones could make a tie"


class Arithmetic(Enum):
    """How much an operator computes for one result. Android's random tests choose their tolerances by it."""

    NONE = "it only moves, picks or compares elements"
    PER_ELEMENT = "each result comes from a few steps on one or two elements"
    GATHERED = "each result gathers many elements"
    CONVOLVED = "each result is a convolution"


@dataclass(frozen=True)
class Typing:
    """One combination of types that an operator takes. The filter's and the output's default to the tensor's."""

    tensor: OperandType
    filter: OperandType | None = None
    output: OperandType | None = None
    since: Hal = Hal.V1_0

    def type_of(self, role: Role | OperandType) -> OperandType:
        """The operand type that a parameter of this role has under this typing."""
        real = OperandType.FLOAT16 if self.tensor is OperandType.TENSOR_FLOAT16 else OperandType.FLOAT32
        match role:
            case OperandType():
                return role
            case Role.FILTER:
                return self.filter or self.tensor
            case Role.OUTPUT:
                return self.output or self.tensor
            case Role.BIAS if self.tensor.is_quantized:
                return OperandType.TENSOR_INT32
            case Role.BOX if self.tensor.is_quantized:
                return OperandType.TENSOR_QUANT16_ASYMM
            case Role.REAL:
                return real
            case Role.ELEMENT:
                return real if self.tensor.is_float else OperandType.INT32
        return self.tensor

    @property
    def first_hal(self) -> Hal:
        """The first version that has both this combination and each of its types."""
        types = [type for type in (self.tensor, self.filter, self.output) if type]
        return max(self.since, *(type.since for type in types))


@dataclass(frozen=True)
class Domain:
    """The values that an attribute may take, with examples of those it may not."""

    description: str
    contains: Callable[[Any], bool]
    outside: tuple[int, ...]


class QuantizationRule(Protocol):
    """What an operator demands of one operand's scale and zero point."""

    def demands(self, type: OperandType, operands: Mapping[str, Operand]) -> tuple[float, int] | None:
        """The scale and zero point that an operand of this type must have, if the rule applies to it."""


@dataclass(frozen=True)
class Like:
    """Quantized exactly as the parameter named `other` is."""

    other: str
    is_required: bool = True
    """Otherwise it is only usual: the HAL's text does not ask for it, and a model without it is optional."""

    def demands(self, type: OperandType, operands: Mapping[str, Operand]) -> tuple[float, int] | None:
        return operands[self.other].quantization if type.is_quantized else None


@dataclass(frozen=True)
class Fixed:
    """One scale and zero point. The zero point given is the unsigned type's; the signed type's is 128 less."""

    scale: float
    zero_point: int = 0

    def demands(self, type: OperandType, operands: Mapping[str, Operand]) -> tuple[float, int] | None:
        shift = 128 if type is OperandType.TENSOR_QUANT8_ASYMM_SIGNED else 0
        return (self.scale, self.zero_point - shift) if type.is_quantized else None


@dataclass(frozen=True)
class Product:
    """A bias, which is added to products of two other operands. A per-channel filter makes its scale 0."""

    first: str
    second: str

    def demands(self, type: OperandType, operands: Mapping[str, Operand]) -> tuple[float, int] | None:
        scale = float(np.float32(operands[self.first].scale * operands[self.second].scale))
        return (scale, 0) if type is OperandType.TENSOR_INT32 else None


@dataclass(frozen=True)
class Parameter:
    """One input or output of an operator: its name, its type, and what the HAL demands of it."""

    name: str
    type: Role | OperandType
    ranks: Sequence[int] = ANY_RANK
    is_attribute: bool = False
    """An attribute, such as a stride, steers the operator and is read as a Python value. Anything else is data."""
    optional: bool = False
    optional_in_the_text: bool = False
    """The HAL's text calls it optional, but Android wants a value. A model that omits it is valid, and optional."""
    default: Any = None
    """An attribute's value in the forms that lack it."""
    repeated: bool = False
    """It stands for one or more operands in a row, as the inputs of CONCATENATION do."""
    domain: Domain | None = None
    quantization: QuantizationRule | None = None
    channel_axis: int | None = None
    """The axis along which it has its scales, if it is quantized per channel."""
    empty_axes: Sequence[int] = ()
    """The axes that may have no elements."""
    content: Content = Content.NUMBERS
    specified: bool = True
    """False for an output whose shape is defined, but not its contents."""
    sampled_from: str = ""
    """For an output of random classes, the parameter whose logits give their distribution."""


@dataclass(frozen=True, eq=False)
class Form:
    """One list of inputs and outputs that an operator takes, such as the one with explicit padding."""

    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    since: Hal = Hal.V1_0


@dataclass(frozen=True)
class Feature:
    """A use of an operator that came later than its types and its form, or that no version allows."""

    description: str
    since: Hal | None
    is_used: Callable[[Any], object]
    """Given a Call, whether it uses the feature."""
    was_undefined: bool = False
    """Earlier versions leave its result undefined, which is no reason for a target to refuse it."""
    breaks: Constraint = Constraint.EXCLUSIVE_OPTIONS
    """What it breaks if no version allows it."""


@dataclass(frozen=True, eq=False)
class Signature:
    """All that the suite knows of an operator, apart from what it computes."""

    name: str
    since: Hal
    typings: Sequence[Typing]
    forms: Sequence[Form]
    features: Sequence[Feature] = ()
    arithmetic: Arithmetic = Arithmetic.NONE
    shaped_by_values: bool = False
    """The shapes of its outputs depend on its inputs' values, so only running it gives them."""
    shaped_by_sizes: bool = False
    """Its shapes depend on the very size of an extent. No formula covers an unknown one, so several sizes are tried."""
    unordered_rows: bool = False
    """Its outputs are the columns of one table, whose last is the image. One image's rows may come in any order."""
    vendor: str = ""
    """Who defines it, if the HAL does not."""

    def __post_init__(self) -> None:
        """A mistyped name in a rule would otherwise surface only with the first quantized model."""
        for form in self.forms:
            for parameter in form.inputs + form.outputs:
                for name in _names_used_by(parameter):
                    if name not in self.parameters:
                        raise ValueError(f"{self.name}'s {parameter.name} refers to {name}, which is no input of it")

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """The inputs of all its forms, by name."""
        return {parameter.name: parameter for form in self.forms for parameter in form.inputs}

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """What each input reads as where an operation omits it."""
        return {name: () if p.repeated else p.default for name, p in self.parameters.items()}

    @cached_property
    def runs_subgraphs(self) -> bool:
        """Whether it is control flow, which has no kernel of its own."""
        return any(parameter.type is OperandType.SUBGRAPH for parameter in self.parameters.values())


def _names_used_by(parameter: Parameter) -> list[str]:
    match parameter.quantization:
        case Like(other):
            return [other]
        case Product(first, second):
            return [first, second]
    return [parameter.sampled_from] if parameter.sampled_from else []
