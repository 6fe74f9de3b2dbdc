"""An operation matched to its signature, and read by parameter name."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from reference.hal.constraints import Constraint, InvalidModel, require
from reference.hal.enums import Hal, Lifetime, OperandType
from reference.hal.model import Operand, Operation, format_shape
from reference.hal.signature import Parameter, Role, Signature

Parameters = tuple[Parameter, ...]


@dataclass(frozen=True)
class Step:
    """An operation whose form and types are known to be valid, with a parameter for each of its operands."""

    position: int
    operation: Operation
    signature: Signature
    inputs: Parameters
    outputs: Parameters
    since: Hal

    def named_inputs(self) -> Iterator[tuple[Parameter, int]]:
        """Each input's parameter, and the index of its operand."""
        return zip(self.inputs, self.operation.inputs, strict=True)

    def named_outputs(self) -> Iterator[tuple[Parameter, int]]:
        """Each output's parameter, and the index of its operand."""
        return zip(self.outputs, self.operation.outputs, strict=True)

    def __str__(self) -> str:
        return f"operation {self.position} ({self.operation.type})"


class Call:
    """A step with all that is known of its operands, checked against the signature and the HAL version.

    An attribute reads as its value (`op.stride_w`), a tensor as its operand, and an omitted input as None.
    """

    def __init__(self, step: Step, operands: Sequence[Operand], hal: Hal = Hal.AIDL3) -> None:
        self.__dict__.update(step.signature.defaults)
        self.step = step
        self.operator = step.operation.type
        self.since = step.since
        """The first HAL version that has this use of the operator."""
        self.outputs = [operands[index] for index in step.operation.outputs]
        self.given: list[tuple[Parameter, Operand]] = []
        self.has_all_attributes = True
        for parameter, index in step.named_inputs():
            self._bind(parameter, operands[index], hal)
        for feature in step.signature.features if self.has_all_attributes else ():
            if feature.is_used(self):
                if feature.since is None:
                    raise InvalidModel(Constraint.EXCLUSIVE_OPTIONS, feature.description)
                self._needs(feature.since, hal, feature.description)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __getitem__(self, name: str) -> Any:
        return self.__dict__[name]

    def tensors(self) -> Iterator[tuple[Parameter, Operand]]:
        """The inputs that are data rather than attributes, without the omitted ones."""
        return ((parameter, operand) for parameter, operand in self.given if not parameter.is_attribute)

    def _bind(self, parameter: Parameter, operand: Operand, hal: Hal) -> None:
        if operand.lifetime is Lifetime.NO_VALUE:
            if not parameter.optional:
                raise InvalidModel(Constraint.REQUIRED_INPUT, f"{parameter.name} has no value")
            return
        if operand.shape is not None and operand.type.is_tensor:
            self._check_shape(parameter, operand.shape, hal)
        self.given.append((parameter, operand))
        if parameter.repeated:
            self.__dict__[parameter.name] += (operand,)
        elif not parameter.is_attribute:
            self.__dict__[parameter.name] = operand
        elif operand.data is None:
            self.has_all_attributes = False
        else:
            values = operand.data.ravel().tolist()
            self.__dict__[parameter.name] = _frozen(operand.data.tolist()) if operand.data.ndim else values[0]
            if parameter.domain:
                for value in values:
                    if not parameter.domain.contains(value):
                        detail = f"{parameter.name} is {value}, not {parameter.domain.description}"
                        raise InvalidModel(Constraint.PARAMETER_RANGE, detail)

    def _check_shape(self, parameter: Parameter, shape: tuple[int | None, ...], hal: Hal) -> None:
        if len(shape) not in parameter.ranks:
            raise InvalidModel(Constraint.RANK, f"{parameter.name} is {format_shape(shape)}, of rank {len(shape)}")
        if 0 in shape:
            allowed = all(axis in parameter.empty_axes for axis, extent in enumerate(shape) if extent == 0)
            if not allowed:
                raise InvalidModel(Constraint.EMPTY_AXIS, f"{parameter.name} is {format_shape(shape)}")
            self._needs(Hal.V1_2, hal, "an empty tensor")

    def _needs(self, since: Hal, hal: Hal, what: str) -> None:
        require(since <= hal, Constraint.HAL_VERSION, f"{what} needs HAL {since}, not {hal}")
        self.since = max(self.since, since)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def match(position: int, operation: Operation, signature: Signature, operands: Sequence[Operand]) -> Step:
    """Find the form and the typing that an operation uses, and check its quantization against them."""
    used = [operands[index] for index in operation.inputs + operation.outputs]
    inputs, outputs, since = _match_types(signature, tuple(operand.type for operand in used), len(operation.inputs))
    _check_quantization(inputs + outputs, used)
    return Step(position, operation, signature, inputs, outputs, since)


@lru_cache(maxsize=4096)
def _match_types(
    signature: Signature, types: tuple[OperandType, ...], count: int
) -> tuple[Parameters, Parameters, Hal]:
    constraint = Constraint.OPERAND_COUNT
    for form in signature.forms:
        inputs, outputs = _spread(form.inputs, count), _spread(form.outputs, len(types) - count)
        if inputs is None or outputs is None:
            continue
        constraint = Constraint.OPERAND_TYPE
        for typing in signature.typings:
            pairs = zip(inputs + outputs, types, strict=True)
            if all(p.type is Role.ANY or typing.type_of(p.type) is type for p, type in pairs):
                return inputs, outputs, max(signature.since, form.since, typing.first_hal)
    raise InvalidModel(constraint, f"it takes ({', '.join(types[:count])}) to ({', '.join(types[count:])})")


def _spread(parameters: Parameters, count: int) -> Parameters | None:
    """One parameter per operand, a repeated one standing for as many as needed; None if the count cannot be met."""
    repeats = count - len(parameters) + 1
    spread = tuple(p for p in parameters for _ in range(repeats if p.repeated else 1))
    return spread if len(spread) == count and repeats > 0 else None


def _check_quantization(parameters: Parameters, operands: Sequence[Operand]) -> None:
    pairs = list(zip(parameters, operands, strict=True))
    named = {parameter.name: operand for parameter, operand in reversed(pairs)}
    for parameter, operand in pairs:
        if parameter.quantization and (demanded := parameter.quantization.demands(operand.type, named)):
            # Android allows a bias this much for the rounding of a product of scales.
            agrees = math.isclose(operand.scale, demanded[0], rel_tol=1e-6) and operand.zero_point == demanded[1]
            detail = f"{parameter.name} has scale and zero point {operand.quantization}, not {demanded}"
            require(agrees, Constraint.QUANTIZATION, detail)
        if operand.channel_quant and parameter.channel_axis is not None:
            detail = (
                f"{parameter.name} has scales along axis {operand.channel_quant.axis}, not {parameter.channel_axis}"
            )
            require(operand.channel_quant.axis == parameter.channel_axis, Constraint.QUANTIZATION, detail)
