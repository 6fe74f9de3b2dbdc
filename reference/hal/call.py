"""An operation matched to its signature, and read by parameter name."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec

from reference.hal.constraints import Constraint, InvalidModel, require
from reference.hal.enums import Hal, Lifetime, OperandType
from reference.hal.model import Operand, Operation, format_shape
from reference.hal.signature import Like, Parameter, Product, Role, Signature

Parameters = tuple[Parameter, ...]


class Step(msgspec.Struct, frozen=True):
    """An operation whose form and types are known to be valid, with a parameter for each of its operands."""

    position: int
    operation: Operation
    signature: Signature
    inputs: Parameters
    outputs: Parameters
    since: Hal
    is_disputed: bool = False
    """The HAL's text allows its form and its quantization, but Android refuses them or never meets them."""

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
        self.is_disputed = step.is_disputed
        """The HAL's text allows this use of the operator, but Android does not, so a driver may refuse it."""
        self.outputs = [operands[index] for index in step.operation.outputs]
        self.given: list[tuple[Parameter, Operand]] = []
        self.has_all_attributes = True
        for parameter, index in step.named_inputs():
            self._bind(parameter, operands[index], hal)
        for feature in step.signature.features if self.has_all_attributes else ():
            if feature.is_used(self):
                if feature.since is None:
                    raise InvalidModel(feature.breaks, feature.description)
                self._needs(feature.since, hal, feature.description)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __getitem__(self, name: str) -> Any:
        return self.__dict__[name]

    def is_given(self, name: str) -> bool:
        """Whether the operation has a value for this parameter."""
        return any(parameter.name == name for parameter, _ in self.given)

    def tensors(self) -> Iterator[tuple[Parameter, Operand]]:
        """The inputs that are data rather than attributes, without the omitted ones."""
        return ((parameter, operand) for parameter, operand in self.given if not parameter.is_attribute)

    def _bind(self, parameter: Parameter, operand: Operand, hal: Hal) -> None:
        if operand.lifetime is Lifetime.NO_VALUE:
            require(_may_be_omitted(parameter), Constraint.REQUIRED_INPUT, f"{parameter.name} has no value")
            # Android's SQUEEZE looks at the rank of its axes even where they are omitted.
            self.is_disputed |= parameter.optional_in_the_text or (parameter.is_attribute and operand.shape is None)
            return
        shape, data, named = operand.shape, operand.data, self.__dict__
        if shape is not None and operand.type.is_tensor and (len(shape) not in parameter.ranks or 0 in shape):
            self._check_shape(parameter, shape, hal)
        self.given.append((parameter, operand))
        if parameter.repeated:
            named[parameter.name] += (operand,)
        elif not parameter.is_attribute:
            named[parameter.name] = operand
        elif data is None:
            self.has_all_attributes = False
        else:
            named[parameter.name] = _frozen(data.tolist()) if data.ndim else data.item()
            if domain := parameter.domain:
                for value in data.ravel().tolist() if data.ndim else [named[parameter.name]]:
                    if not domain.contains(value):
                        detail = f"{parameter.name} is {value}, not {domain.description}"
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


def _may_be_omitted(parameter: Parameter) -> bool:
    return parameter.optional or parameter.optional_in_the_text


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def match(position: int, operation: Operation, signature: Signature, operands: Sequence[Operand]) -> Step:
    """Find the form and the typing that an operation uses, and check its quantization against them."""
    used = [operands[index] for index in operation.inputs + operation.outputs]
    types = tuple([operand.type for operand in used])
    inputs, outputs, since, is_cut_short = _match_types(signature, types, len(operation.inputs))
    is_usual = _check_quantization(inputs + outputs, used)
    return Step(position, operation, signature, inputs, outputs, since, is_cut_short or not is_usual)


@lru_cache(maxsize=4096)
def _match_types(
    signature: Signature, types: tuple[OperandType, ...], count: int
) -> tuple[Parameters, Parameters, Hal, bool]:
    """The inputs, the outputs, their first HAL version, and whether optional inputs are missing from the end."""
    constraint = Constraint.OPERAND_COUNT
    cut_short = [
        replace(form, inputs=form.inputs[:count])
        for form in signature.forms
        if len(form.inputs) > count and all(map(_may_be_omitted, form.inputs[count:]))
    ]
    for form in (*signature.forms, *cut_short):
        inputs, outputs = _spread(form.inputs, count), _spread(form.outputs, len(types) - count)
        if inputs is None or outputs is None:
            continue
        if form not in cut_short:
            constraint = Constraint.OPERAND_TYPE
        for typing in signature.typings:
            pairs = zip(inputs + outputs, types, strict=True)
            if all(p.type is Role.ANY or typing.type_of(p.type) is type for p, type in pairs):
                return inputs, outputs, max(signature.since, form.since, typing.first_hal), form in cut_short
    raise InvalidModel(constraint, f"it takes ({', '.join(types[:count])}) to ({', '.join(types[count:])})")


def _spread(parameters: Parameters, count: int) -> Parameters | None:
    """One parameter per operand, a repeated one standing for as many as needed; None if the count cannot be met."""
    repeats = count - len(parameters) + 1
    spread = tuple(p for p in parameters for _ in range(repeats if p.repeated else 1))
    return spread if len(spread) == count and repeats > 0 else None


def _check_quantization(parameters: Parameters, operands: Sequence[Operand]) -> bool:
    """Raise InvalidModel where a required rule is broken, and say whether the other rules hold too."""
    is_usual = True
    pairs = list(zip(parameters, operands, strict=True))
    named = {parameter.name: operand for parameter, operand in reversed(pairs)}
    for parameter, operand in pairs:
        rule = parameter.quantization
        if rule and (demanded := rule.demands(operand.type, named)):
            # Android allows a bias this much for the rounding of a product of scales. Any other scale must be exact.
            slack = 1e-6 if isinstance(rule, Product) else 0
            agrees = math.isclose(operand.scale, demanded[0], rel_tol=slack) and operand.zero_point == demanded[1]
            if isinstance(rule, Like) and not rule.is_required:
                is_usual &= agrees
            elif not agrees:
                detail = f"{parameter.name} has scale and zero point {operand.quantization}, not {demanded}"
                raise InvalidModel(Constraint.QUANTIZATION, detail)
        if operand.channel_quant and parameter.channel_axis is not None:
            detail = (
                f"{parameter.name} has scales along axis {operand.channel_quant.axis}, not {parameter.channel_axis}"
            )
            require(operand.channel_quant.axis == parameter.channel_axis, Constraint.QUANTIZATION, detail)
    return is_usual
