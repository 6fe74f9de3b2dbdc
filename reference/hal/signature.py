"""The vocabulary in which an operator's signature is written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from reference.hal import limits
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


@dataclass(frozen=True)
class Typing:
    """One combination of types that an operator takes. The filter's and the output's default to the tensor's."""

    tensor: OperandType
    filter: OperandType | None = None
    output: OperandType | None = None
    since: Hal = Hal.V1_0

    def type_of(self, role: Role | OperandType) -> OperandType:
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
        return max(self.since, *(type.since for type in (self.tensor, self.filter, self.output) if type))


@dataclass(frozen=True)
class Domain:
    """The values that a setting may take, with examples of those it may not."""

    description: str
    contains: Callable[[Any], bool]
    outside: tuple[int, ...]


class QuantizationRule(Protocol):
    def demands(self, type: OperandType, operands: Mapping[str, Operand]) -> tuple[float, int] | None:
        """The scale and zero point that an operand of this type must have, if the rule applies to it."""


@dataclass(frozen=True)
class Like:
    other: str

    def demands(self, type: OperandType, operands: Mapping[str, Operand]) -> tuple[float, int] | None:
        return operands[self.other].quantization if type.is_quantized else None


@dataclass(frozen=True)
class Fixed:
    """The zero point is the unsigned type's; the signed type's is 128 less."""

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
    name: str
    type: Role | OperandType
    ranks: Sequence[int] = ANY_RANK
    is_setting: bool = False
    """Read as a plain Python value, because it steers the operator. Anything else is data."""
    optional: bool = False
    default: Any = None
    """A setting's value in the forms that lack it."""
    repeated: bool = False
    domain: Domain | None = None
    quantization: QuantizationRule | None = None
    channel_axis: int | None = None
    empty_axes: Sequence[int] = ()
    specified: bool = True
    """False for an output whose shape is defined, but not its contents."""


@dataclass(frozen=True, eq=False)
class Form:
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    since: Hal = Hal.V1_0


@dataclass(frozen=True)
class Feature:
    """A use of an operator that came later than its types and its form, or that no version allows."""

    description: str
    since: Hal | None
    is_used: Callable[[Any], object]


@dataclass(frozen=True, eq=False)
class Signature:
    name: str
    since: Hal
    typings: Sequence[Typing]
    forms: Sequence[Form]
    features: Sequence[Feature] = field(default=())

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return {parameter.name: parameter for form in self.forms for parameter in form.inputs}

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {name: () if p.repeated else p.default for name, p in self.parameters.items()}
