"""How far a correct target's values may be from the reference's. docs/tolerances.md gives the rules.

The bound follows the computation without a formula per operator: the model is run again with noise of the size
that rounding makes, and the tolerance grows with how far the outputs move.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from reference.encoding import decode, steps_of
from reference.hal import Array, Call, Content, Operand, OperandType
from reference.kernels.base import Effect, Kernel, Notes
from reference.solution import (
    ANDROID_FLOAT16,
    ANDROID_FLOAT32,
    EXACT,
    Accuracy,
    Tolerance,
    mean_over_values,
    root_mean_square,
)

NOISY_RUNS = 4
NOISY_RUNS_OF_A_GRAPH = 8
SAFETY_FACTOR = 3
LARGEST_FLOAT16 = 65504
STORED_AS_FLOAT16 = Tolerance(2**-14, 2**-10)
# Fixed-point code rounds twice, which leans a little. Truncation leans by half a step.
DRIFT_IN_STEPS, LEAN_OF_TRUNCATION = 0.2, 0.5
# Android's random tests allow a float16 result this much. A longer sum in float16 really does fall behind.
DRIFT_OF_FLOAT16, LONGEST_FAIR_SUM = 0.001, 256
MANY_TIES = 0.1
WIDE_SPREAD = 0.02
OPERATIONS_OF_A_SHALLOW_GRAPH, FEWEST_FOR_RMS = 5, 64


def is_half(op: Call) -> bool:
    """Whether an operation reads or writes a float16 tensor."""
    operands = op.outputs + [operand for _, operand in op.given]
    return any(operand.type is OperandType.TENSOR_FLOAT16 for operand in operands)


def rounds(op: Call, kernel: Kernel, output: Operand) -> bool:
    """Whether a correct target may round this output otherwise than the reference does."""
    if not output.type.is_quantized:
        return output.type.is_float and kernel.effect.rounds_floats
    if kernel.effect is Effect.CASTS:
        return False
    if kernel.effect not in (Effect.COPIES, Effect.PICKS):
        return True
    if "activation" in op.step.signature.parameters and op.activation:
        return True
    sources = [operand for parameter, operand in op.tensors() if parameter.content is Content.NUMBERS]
    return any(source.type.is_quantized and source.quantization != output.quantization for source in sources)


def is_within_float_rules(op: Call, kernel: Kernel, outputs: Sequence[Operand], relaxed: bool) -> bool:
    """The HAL does not say what computing on NaN or infinity gives, nor on what a relaxed model cannot hold."""
    operands = [o.data for _, o in op.tensors() if o.type.is_float and o.data is not None]
    results = [o.data for o in outputs if o.type.is_float and o.data is not None]
    if relaxed and any((np.isfinite(data) & (np.abs(data) > LARGEST_FLOAT16)).any() for data in operands + results):
        return False
    if kernel.effect is Effect.COPIES:
        return True
    if kernel.effect.rounds_floats and not all(np.isfinite(data).all() for data in operands):
        return False
    return not any(np.isnan(data).any() for data in operands + results)


@dataclass(frozen=True)
class Rounding:
    """The last rounding that made an operand."""

    is_half: bool
    share_of_ties: float
    """The share of exact results that lay halfway between two steps, for which the HAL names no rule."""

    drift: float | None = None
    """As in Tolerance. None where a correct target may lean too far for a fault to show."""
    accuracy: Accuracy | None = None
    """What the device's contract allows the operation."""

    @classmethod
    def of(cls, op: Call, kernel: Kernel, output: Operand, exact: Any, notes: Notes, relaxed: bool) -> "Rounding":
        """`exact` is what the kernel gave for this output."""
        if output.type.is_float:
            is_fair = (relaxed or is_half(op)) and notes.terms <= LONGEST_FAIR_SUM
            return cls(is_half(op), 0.0, DRIFT_OF_FLOAT16 if is_fair else None)
        if kernel.effect is Effect.QUANTIZES:
            exact = decode(op.input)
        elif kernel.stored:
            return cls(is_half(op), notes.ties, _drift_with(notes.ties))
        if output.data is None or not exact.size:
            return cls(is_half(op), 0.0)
        with np.errstate(all="ignore"):
            is_tie = np.abs(steps_of(exact, output) % 1 - 0.5) < 0.02
        if kernel.effect is Effect.TRUNCATES:
            return cls(is_half(op), float(is_tie.mean()) + LEAN_OF_TRUNCATION)
        ties, _ = mean_over_values(output.data, is_tie)
        return cls(is_half(op), float(is_tie.mean()), _drift_with(ties))


def _drift_with(ties: float) -> float | None:
    return round(DRIFT_IN_STEPS + ties, 3) if ties < MANY_TIES else None


def _steps_allowed(accuracy: Accuracy | None) -> float:
    return 1.0 if accuracy is None or accuracy.steps is None else accuracy.steps


def _floats_allowed(accuracy: Accuracy | None, is_float16: bool) -> Tolerance:
    usual = ANDROID_FLOAT16 if is_float16 else ANDROID_FLOAT32
    atol, rtol = (accuracy.atol, accuracy.rtol) if accuracy else (None, None)
    return Tolerance(usual.atol if atol is None else atol, usual.rtol if rtol is None else rtol)


def narrowed(operand: Operand) -> Operand:
    """A float32 tensor as a device holds it that computes in float16."""
    if operand.type is not OperandType.TENSOR_FLOAT32 or operand.data is None:
        return operand
    with np.errstate(over="ignore"):
        return operand.holding(operand.data.astype(np.float16).astype(np.float32))


class Noise:
    """Disturbs a run as a correct target's rounding might."""

    def __init__(self, seed: int, relaxed: bool) -> None:
        self.random, self.relaxed = np.random.default_rng(seed), relaxed
        self.lean = (1, -1, 0, 0)[seed % 4]
        """The direction in which this run has the bias that a contract allows."""

    def on_operand(self, values: Array, operand: Operand, op: Call, kernel: Kernel, notes: Notes) -> Array:
        """Rounding inside a kernel acts like a small change to each of its operands."""
        if not kernel.effect.rounds_floats or not operand.type.is_float or not op.outputs[0].type.is_float:
            return values
        unit = 2**-11 if self.relaxed or is_half(op) else 2**-24
        # Noise averages out of a sum of like terms, but the rounding of its running total, even in float32, does not.
        error = unit * self.random.standard_normal(values.shape) + 2**-25
        moved = values * (1 + math.sqrt(notes.terms) * error)
        if op.operator == "POW" and operand is op.b:  # a negative base needs its whole exponent, which nothing rounds
            moved = np.where(values % 1, moved, values)
        return np.asarray(moved)

    def on_result(self, result: Operand, op: Call, kernel: Kernel, accuracy: Accuracy | None) -> Operand:
        if result.data is None or not (accuracy or rounds(op, kernel, result)):
            return result
        values = result.data.astype(np.float64)
        if result.type.is_quantized:
            values = np.clip(values + np.rint(self._steps(values, accuracy)), *result.type.bounds)
        else:
            allowed = _floats_allowed(accuracy, self.relaxed or is_half(op))
            size = np.abs(np.nan_to_num(values))
            reach = (allowed.atol + allowed.rtol * size) / SAFETY_FACTOR
            error = reach * self.random.uniform(-1, 1, values.shape)
            if accuracy:
                error = 2 * reach * self._signs(values) + self.lean * (accuracy.bias or 0) * size
            # Rounding takes no value across zero, where the root of a square would fail.
            with np.errstate(over="ignore"):
                moved = np.where(values < 0, -1, 1) * np.abs(size + error).clip(0, np.finfo(result.type.dtype).max)
            # An attention mask is infinite or the lowest float, and rounding leaves it so.
            values = np.where(np.isfinite(values), moved, values)
        with np.errstate(all="ignore"):
            return result.holding(np.asarray(values).astype(result.type.dtype))

    def _steps(self, values: Array, accuracy: Accuracy | None) -> Array:
        if not accuracy:
            return self.random.choice((-1, 1), values.shape)
        steps, bias = _steps_allowed(accuracy), self.lean * math.ceil(accuracy.bias or 0)
        return np.asarray(np.clip(steps * self._signs(values) + 2 * bias, -steps, steps))

    def _signs(self, values: Array) -> Array:
        """A table errs alike on equal values, so such errors do not average out of a later sum."""
        distinct, places = np.unique(values, return_inverse=True)
        return np.asarray(self.random.choice((-1, 1), len(distinct))[places].reshape(values.shape))


def tolerance(output: Operand, noisy: Sequence[Operand], rounding: Rounding | None, relaxed: bool) -> Tolerance | None:
    """None where no one value is the right one: noise changes a discrete result, or leaves an operator's domain."""
    assert output.data is not None
    if any(other.shape != output.shape for other in noisy):
        return None
    values = output.data.astype(np.float64)
    others = np.array([other.data for other in noisy], np.float64).reshape(len(noisy), *values.shape)
    if output.type.is_float:
        if (np.isnan(others) & ~np.isnan(values)).any():
            return None
        if relaxed and not rounding and np.array_equal(others, np.array([narrowed(output).data] * len(noisy)), True):
            return STORED_AS_FLOAT16
        largest = float(np.finfo(output.type.dtype).max)
        moved = np.abs(others.clip(-largest, largest) - values.clip(-largest, largest))
        return _float_tolerance(output, moved, rounding, relaxed)
    spread = _largest(np.abs(others - values))
    if not output.type.is_quantized:
        return None if spread else EXACT
    if not rounding:
        return Tolerance(2 * spread)
    steps, accuracy = _steps_allowed(rounding.accuracy), rounding.accuracy
    if spread:
        return Tolerance(2 * spread + steps)
    if output.type is OperandType.TENSOR_QUANT16_SYMM:
        # An LSTM's cell state comes from gates that are good to about ten bits.
        return Tolerance(max(steps, 2**-10 * max(1 / output.scale, float(np.abs(values).max(initial=0)))))
    lean = (accuracy and accuracy.bias) or 0
    # Equal values tend to err alike, so only distinct ones count as evidence.
    bias = 0.15 + lean + rounding.share_of_ties + 1.5 * steps / math.sqrt(max(1, len(np.unique(values))))
    drift = None if rounding.drift is None else rounding.drift + lean
    return Tolerance(steps, bias=round(bias, 3) if bias < steps else None, drift=drift)


def with_rms(
    limits: Tolerance, output: Operand, noisy: Sequence[Operand], rounding: Rounding | None, relaxed: bool
) -> Tolerance:
    """A limit on the whole output too. Single elements of a deep graph may move far, but not all of them at once."""
    assert output.data is not None
    if output.data.size < FEWEST_FOR_RMS or not (output.type.is_float or output.type.is_quantized) or not noisy:
        return limits
    values = output.data.astype(np.float64)
    is_float16 = relaxed or limits.atol >= ANDROID_FLOAT16.atol
    accuracy = rounding.accuracy if rounding else None
    last = Tolerance(_steps_allowed(accuracy)) if output.type.is_quantized else _floats_allowed(accuracy, is_float16)
    with np.errstate(all="ignore"):
        moved = np.max([root_mean_square(other.data - values) for other in noisy if other.data is not None])
        limit = float(SAFETY_FACTOR * moved + root_mean_square(last.atol + last.rtol * np.abs(values)))
    return msgspec.structs.replace(limits, rms=limit) if math.isfinite(limit) else limits


def _float_tolerance(output: Operand, moved: Array, rounding: Rounding | None, relaxed: bool) -> Tolerance:
    """`moved` has, for each noisy run, how far each element was from the exact one."""
    assert output.data is not None
    sizes = np.abs(output.data.astype(np.float64))
    with np.errstate(all="ignore"):
        spread = _largest(moved / (1 + sizes))
    base = STORED_AS_FLOAT16 if relaxed else EXACT
    accuracy, drift = (rounding.accuracy, rounding.drift) if rounding else (None, None)
    if accuracy and accuracy.bias is not None and drift is not None:
        drift += accuracy.bias
    if rounding or spread:
        is_half = relaxed or output.type is OperandType.TENSOR_FLOAT16 or (rounding and rounding.is_half)
        base = _floats_allowed(accuracy, bool(is_half))
    # Where large terms cancel, a small result moves by much of its size. Large results need no such room.
    cap = base.atol + base.rtol * _largest(sizes) + 2 * SAFETY_FACTOR * _largest(moved)
    return Tolerance(
        base.atol + SAFETY_FACTOR * spread,
        base.rtol + SAFETY_FACTOR * spread,
        drift=drift,
        cap=cap if spread > WIDE_SPREAD else None,
    )


def _largest(amounts: Array) -> float:
    return float(np.max(amounts, initial=0, where=np.isfinite(amounts)))
