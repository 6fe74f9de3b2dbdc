"""Examples from a short description, which gives shapes and ranges of real values.

The types follow from the operator's signature, and the data, the scales and the zero points are drawn from a seed.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from reference.hal import (
    Array,
    Builder,
    ChannelQuantization,
    Inputs,
    Lifetime,
    Model,
    Operand,
    OperandType,
    Parameter,
    Ref,
    signature_of,
    suggestion,
)
from reference.hal.builder import choose_form
from reference.hal.signature import Typing

# Converters give signed weights the zero point 0, and values from -127. The farthest fifth of those drawn stay off.
NEARLY_SYMMETRIC = 24


class Style(Enum):
    """How an example's data and quantization are drawn."""

    SPREAD = auto()
    """Values all over their range, and each operand with a scale and a zero point of its own."""
    TIES = auto()
    """Few distinct values, and one power-of-two scale shared by all, so that results tie and land on halves."""
    EXTREME = auto()
    """Values at the ends of their range, and outputs that saturate."""


@dataclass(frozen=True, eq=False)
class TensorSpec:
    """A tensor that is yet to be drawn."""

    shape: tuple[int, ...]
    low: float = -4
    high: float = 4
    given: ArrayLike | None = None
    """Real values to use instead of drawing them."""
    scale: float | None = None
    """Where it is quantized and the operator leaves the scale free."""
    is_constant: bool = False
    zero_point: int | None = None
    """Where it is free, in steps above the type's lowest value, so that it means the same signed and unsigned."""
    channel_scales: Sequence[float] | None = None
    """Where it is quantized per channel."""
    scale_error: int = 0
    """Where a rule fixes its scale, by how many float32 neighbours to miss that, as a converter's rounding may."""


def tensor(*shape: int, **traits: Any) -> TensorSpec:
    """A model input: `tensor(1, 5, 5, 2)`, `tensor(3, low=0.5)` or `tensor(given=[[1, 2]])`. See TensorSpec."""
    return TensorSpec(shape or np.shape(traits.get("given", 0)), **traits)


def constant(*shape: int, **traits: Any) -> TensorSpec:
    """As `tensor`, but a constant of the model."""
    return replace(tensor(*shape, **traits), is_constant=True)


def calibrated(*shape: int, low: float, high: float, **traits: Any) -> TensorSpec:
    """As `tensor`, but 8 bits span exactly its range, which must include 0. Converters quantize so."""
    scale = (high - low) / 255
    return tensor(*shape, low=low, high=high, scale=scale, zero_point=round(-low / scale), **traits)


@dataclass(frozen=True)
class Example:
    """A model and its inputs, without an answer. Its computed operands are usually of unknown shape."""

    model: Model
    inputs: Inputs
    choices: tuple[tuple[str, str], ...] = ()
    """The discrete choices that a generator made it from, by name."""
    typing: tuple[Typing, bool] | None = None
    """The types in which a generator made it, and whether it is relaxed."""


class _Unseeded(np.random.bit_generator.ISeedSequence):
    """NumPy would gather entropy for a state that is overwritten at once, which takes as long as an example does."""

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Array:
        return np.zeros(n_words, dtype)


class ExampleBuilder:
    """Builds one example. It turns each TensorSpec into an operand, and leaves the wiring to its `graph`."""

    def __init__(self, seed: str, style: Style = Style.SPREAD, relaxed: bool = False) -> None:
        # RandomState's streams are frozen, so a case is the same under every NumPy.
        self.random = np.random.RandomState(np.random.MT19937(_Unseeded()))  # type: ignore[arg-type]
        self.random.seed(zlib.crc32(seed.encode()))
        self.graph = Builder()
        self.style, self.relaxed = style, relaxed
        self._shared_quantization: dict[OperandType, tuple[float, int]] = {}

    def add(
        self,
        operator: str,
        typing: Typing,
        outputs: int | None = None,
        output: TensorSpec | None = None,
        **arguments: Any,
    ) -> list[Ref]:
        """Add an operation on named parameters, and give its outputs.

        `outputs` is their number, and `output` the range or the scale of those that are quantized freely.
        """
        given = {name: value for name, value in arguments.items() if value is not None}
        form = choose_form(signature_of(operator), given, outputs)
        named: dict[str, Operand] = {}
        made: dict[TensorSpec, Ref] = {}

        def place(parameter: Parameter, value: Any) -> Any:
            if isinstance(value, TensorSpec):
                if value not in made:  # one tensor may be given for two parameters
                    operand = self.operand(value, typing.type_of(parameter.type), parameter, named)
                    made[value] = self.graph.operand(operand)
                value = made[value]
            if isinstance(value, Ref):
                named.setdefault(parameter.name, self.graph.operands[value.index])
            return value

        for p in form.inputs:
            if p.name in given:
                given[p.name] = [place(p, each) for each in given[p.name]] if p.repeated else place(p, given[p.name])
        reach = 2 if self.style is Style.EXTREME else 8
        output = output or TensorSpec((), -reach, reach)
        repeats = arguments.get("count", 1) if form.outputs[0].repeated else 1
        results = [self._encoded(output, typing.type_of(p.type), p, named) for p in form.outputs * repeats]
        return self.graph.add(operator, results, **given)

    def finish(self, outputs: Sequence[Ref], **fields: Any) -> Example:
        """The example that gives these outputs. `fields` are further fields of its Model."""
        return Example(*self.graph.finish(outputs, relaxed=self.relaxed, **fields))

    def operand(
        self,
        values: TensorSpec,
        type: OperandType,
        parameter: Parameter | None = None,
        named: dict[str, Operand] | None = None,
    ) -> Operand:
        """An operand with its data drawn. `named` has the operands to which its parameter's rule may refer."""
        named = named or {}
        operand = self._encoded(values, type, parameter, named)
        real = self._draw(values, type) if values.given is None else np.broadcast_to(values.given, values.shape)
        lifetime = Lifetime.CONSTANT if values.is_constant and real.size else Lifetime.SUBGRAPH_INPUT
        return operand.replace(lifetime=lifetime).holding(self._stored(real, operand, values, parameter, named))

    def _draw(self, values: TensorSpec, type: OperandType) -> Array:
        if type is OperandType.TENSOR_BOOL8:
            return np.asarray(self.random.uniform(size=values.shape) < self.random.choice([0.2, 0.5, 0.9]))
        shares = self.random.uniform(size=values.shape)
        if self.style is Style.TIES:
            shares = np.round(shares * 4) / 4
        elif self.style is Style.EXTREME:
            shares = np.clip(shares * 2 - 0.5, 0, 1)
        return np.asarray(values.low + shares * (values.high - values.low))

    def _stored(
        self, real: Array, operand: Operand, values: TensorSpec, parameter: Parameter | None, named: dict[str, Operand]
    ) -> Array:
        if operand.type.is_float:
            # A relaxed model is fed what float16 holds exactly, so that a target loses nothing by narrowing it.
            return np.asarray(real.astype(np.float16) if self.relaxed else real, operand.type.dtype)
        if operand.channel_quant and values.channel_scales:
            others = [axis for axis in range(real.ndim) if axis != operand.channel_quant.axis]
            real = np.clip(real / np.expand_dims(operand.channel_quant.scales, others), -127, 127)
        elif operand.channel_quant:
            real = real / max(abs(values.low), abs(values.high)) * 127
        elif operand.scale:
            real = real / operand.scale + operand.zero_point
            if _is_a_signed_filter(parameter, operand.type) and not (operand.zero_point or self.style is Style.EXTREME):
                real = np.maximum(real, -127)
        elif parameter and parameter.name == "bias" and (channels := named["filter"].channel_quant):
            real = real / named["input"].scale / channels.scales
        elif parameter and parameter.name.endswith("bias"):
            real = real * 1000  # it has no scale of its own
        return np.asarray(np.clip(np.round(real), *operand.type.bounds), operand.type.dtype)

    def _encoded(
        self, values: TensorSpec, type: OperandType, parameter: Parameter | None, named: dict[str, Operand]
    ) -> Operand:
        """An operand of unknown shape, with a scale that covers the values' range unless a rule fixes it."""
        operand = Operand(type, None if type.is_tensor else ())
        rule = parameter.quantization if parameter else None
        refers_to_itself = parameter and getattr(rule, "other", None) == parameter.name and parameter.name not in named
        if rule and not refers_to_itself and (demanded := rule.demands(type, named)):
            error = values.scale_error * float(np.spacing(np.float32(demanded[0]))) if demanded[0] else 0
            return operand.replace(scale=demanded[0] + error, zero_point=demanded[1])
        if type is OperandType.TENSOR_QUANT8_SYMM_PER_CHANNEL:
            axis = parameter.channel_axis if parameter else None
            axis = self.random.randint(len(values.shape)) if axis is None else axis
            scales = values.channel_scales or [self._scale(values, type) for _ in range(values.shape[axis] or 1)]
            return operand.replace(channel_quant=ChannelQuantization(axis, tuple(np.array(scales, "f4").tolist())))
        if not type.is_quantized:
            return operand
        scale, zero_point = self._scale(values, type), self._zero_point(values, type)
        if self.style is Style.TIES and values.scale is None:
            scale, zero_point = self._shared_quantization.setdefault(type, (scale, zero_point))
        if _is_a_signed_filter(parameter, type) and values.zero_point is None and abs(zero_point) <= NEARLY_SYMMETRIC:
            zero_point = 0
        return operand.replace(scale=scale, zero_point=zero_point)

    def _scale(self, values: TensorSpec, type: OperandType) -> float:
        if values.scale is not None:
            return float(np.float32(values.scale))
        fitting = max(abs(values.low), abs(values.high)) * 2 / (type.bounds[1] - type.bounds[0] + 1)
        if self.style is Style.TIES:
            return float(2 ** np.ceil(np.log2(fitting)))
        return float(np.float32(fitting * self.random.uniform(0.8, 1.6)))

    def _zero_point(self, values: TensorSpec, type: OperandType) -> int:
        if not type.is_asymmetric:
            return 0
        low, high = type.bounds
        if values.zero_point is not None:
            return low + values.zero_point
        if self.style is Style.EXTREME and self.random.uniform() < 0.5:
            return 0 if values.low < 0 else low
        if values.low < 0:
            return int((low + high) // 2 + self.random.randint(-30, 31))
        return low + self.random.randint(2, 30)


def _is_a_signed_filter(parameter: Parameter | None, type: OperandType) -> bool:
    return bool(parameter and parameter.name == "filter" and type is OperandType.TENSOR_QUANT8_ASYMM_SIGNED)


def example(operator: str, type: str | None = None, relaxed: bool = False, **arguments: Any) -> Example:
    """One operation on named parameters. `type` is its tensors' type, by default the operator's first."""
    signature = signature_of(operator)
    typings = {typing.tensor.removeprefix("TENSOR_"): typing for typing in reversed(signature.typings)}
    name = type.upper().removeprefix("TENSOR_") if type else None
    if name and name not in typings:
        raise ValueError(f"{signature.name} does not take {type}{suggestion(name, typings)}")
    builder = ExampleBuilder(signature.name, relaxed=relaxed)
    return builder.finish(builder.add(signature.name, typings[name] if name else signature.typings[0], **arguments))
