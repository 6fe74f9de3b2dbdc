"""A graph before it has data: tensors that know their shape, their range of values, and the layer that writes them.

Nothing here is numbered or drawn, so a layer costs little to try, and one that is not wanted leaves no trace.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reference.hal import SIGNATURES, Lifetime, Operand, OperandType, Parameter
from reference.hal.builder import choose_form

FLOAT32, FLOAT16 = OperandType.TENSOR_FLOAT32, OperandType.TENSOR_FLOAT16
UNSIGNED, SIGNED = OperandType.TENSOR_QUANT8_ASYMM, OperandType.TENSOR_QUANT8_ASYMM_SIGNED
SYMMETRIC, PER_CHANNEL = OperandType.TENSOR_QUANT8_SYMM, OperandType.TENSOR_QUANT8_SYMM_PER_CHANNEL
INT32, BOOL8 = OperandType.TENSOR_INT32, OperandType.TENSOR_BOOL8

# Most graphs have this shape wherever they can, so that they share compiled kernels.
IMAGE = (2, 4, 6, 4)


class Misfit(Exception):
    """An operator cannot read this tensor, because of its type, its shape or its values."""


class Span(NamedTuple):
    """The real values that a tensor holds. It is a close guess, except that a positive `low` is a promise."""

    low: float
    high: float

    @property
    def reach(self) -> float:
        return max(-self.low, self.high)

    def times(self, factor: float) -> "Span":
        return Span(self.low * factor, self.high * factor)


# One step of it, even after a sum, is at most two steps of a TANH, which is the steepest common layer.
USUAL = Span(-1.4, 1.6)
# For the layers that change nothing of smaller values, such as RELU6.
WIDE = USUAL.times(8)
POSITIVE = Span(1.25, 2.75)


@dataclass(frozen=True, eq=False)
class Tensor:
    """A model input, a constant, or the result of a layer. Two readers of one Tensor read one operand."""

    operand: Operand
    span: Span
    given: ArrayLike | None = None
    """Real values to use instead of drawing them."""
    layer: "Layer | None" = None

    @property
    def type(self) -> OperandType:
        return self.operand.type

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(extent or 0 for extent in self.operand.shape or ())

    @property
    def rank(self) -> int:
        return len(self.shape)

    def like(self, shape: Sequence[int] | None = None, span: Span | None = None) -> "Tensor":
        """A new model input of this type. It is quantized alike, unless it has a span of its own."""
        shape = self.shape if shape is None else tuple(shape)
        if span:
            return fed(self.type, shape, span)
        return Tensor(self.operand.replace(shape=shape, lifetime=Lifetime.SUBGRAPH_INPUT), self.span)

    def siblings(self) -> "list[Tensor]":
        """All the results of its layer, except one whose contents the HAL leaves open."""
        assert self.layer
        outputs = SIGNATURES[self.layer.operator].forms[0].outputs
        unspecified = {at for at, parameter in enumerate(outputs) if not parameter.specified}
        return [result for at, result in enumerate(self.layer.results) if at not in unspecified]

    def as_constant(self) -> "Tensor":
        """A constant to take the place of this model input."""
        return replace(self, operand=self.operand.replace(lifetime=Lifetime.CONSTANT))


@dataclass(frozen=True, eq=False)
class Layer:
    """An operation on named parameters."""

    operator: str
    arguments: dict[str, Any]
    results: list[Tensor] = field(default_factory=list)

    @property
    def inputs(self) -> list[Tensor]:
        return [tensor for _, tensor in _tensors_among(self.arguments)]


class Subgraph(NamedTuple):
    """The argument of an IF or a WHILE."""

    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]


def fed(type: OperandType, shape: Sequence[int] = IMAGE, span: Span = USUAL) -> Tensor:
    """A model input. If it is quantized, its steps just cover the span and zero."""
    operand = Operand(type, tuple(shape), Lifetime.SUBGRAPH_INPUT)
    if type.is_asymmetric:
        (least, most), low, high = type.bounds, min(span.low, 0), max(span.high, 0)
        scale = float(np.float32((high - low) / (most - least)))
        operand = operand.replace(scale=scale, zero_point=least + round(-low / scale))
    elif type.is_quantized:
        operand = operand.replace(scale=float(np.float32(span.reach / (type.bounds[1] + 1))))
    return Tensor(operand, span)


def holding(type: OperandType, values: ArrayLike) -> Tensor:
    """A model input with these real values."""
    array = np.asarray(values, np.float64)
    return replace(fed(type, array.shape, Span(float(array.min()), float(array.max()) or 1)), given=array)


def apply(operator: str, result: Tensor, /, **arguments: Any) -> Tensor:
    """The output of a layer that has one, which `result` describes. Raises Misfit."""
    return apply_several(operator, [result], **arguments)[0]


def apply_several(operator: str, results: Sequence[Tensor], /, **arguments: Any) -> list[Tensor]:
    """A layer's outputs, which are as `results` describe them unless the HAL fixes their scales. Raises Misfit."""
    layer = Layer(operator, {name: value for name, value in arguments.items() if value is not None})
    signature = SIGNATURES[operator]
    form = choose_form(signature, layer.arguments, len(results))
    parameters = {parameter.name: parameter for parameter in form.inputs}
    inputs = [(parameters[name], tensor) for name, tensor in _tensors_among(layer.arguments)]
    outputs = list(zip(form.outputs * (len(results) if form.outputs[0].repeated else 1), results, strict=True))
    if not any(all(typing.type_of(p.type) is t.type for p, t in inputs + outputs) for typing in signature.typings):
        fit_if(signature.runs_subgraphs)
    named = {parameter.name: tensor.operand for parameter, tensor in inputs}
    for parameter, tensor in inputs:
        fit_if(tensor.rank in parameter.ranks or not tensor.type.is_tensor)
        fit_if(_quantized_by_rule(tensor.operand, parameter, named).quantization == tensor.operand.quantization)
    for parameter, result in outputs:
        operand = _quantized_by_rule(result.operand, parameter, named).replace(lifetime=Lifetime.TEMPORARY_VARIABLE)
        layer.results.append(Tensor(operand, result.span, layer=layer))
    return layer.results


def fit_if(condition: object) -> None:
    """Raise Misfit unless the condition holds."""
    if not condition:
        raise Misfit


def _quantized_by_rule(operand: Operand, parameter: Parameter, named: dict[str, Operand]) -> Operand:
    demanded = parameter.quantization and parameter.quantization.demands(operand.type, named)
    return operand.replace(scale=demanded[0], zero_point=demanded[1]) if demanded else operand


def _tensors_among(arguments: dict[str, Any]) -> Iterator[tuple[str, Tensor]]:
    for name, value in arguments.items():
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, Tensor):
                yield name, each
