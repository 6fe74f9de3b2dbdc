"""Whether a target's values are right. docs/tolerances.md gives the rules."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from cases.case import Case, Output
from conformance.judge.bias import Leaning, leanings
from conformance.judge.differences import Differences, differences_of
from conformance.judge.errors import Error, error_of
from conformance.judge.sampling import logits_sampled_into, sampling_fault
from conformance.judge.tolerances import tolerance_of
from reference.hal import SIGNATURES, Array, Operand, OperandType
from reference.solution import Tolerance, mean_over_values, root_mean_square


class Compared(NamedTuple):
    """What comparing values gave."""

    fault: str | None = None
    is_telling: bool = True
    """Some values were compared, and with a tolerance that a constant answer would not pass."""
    leanings: Sequence[Leaning] = ()
    differences: Differences | None = None
    error: Error | None = None


def compare_values(case: Case, expected: Sequence[Output], given: Sequence[Output]) -> Compared:
    """Compare the values of outputs whose shapes are right."""
    operands = [case.model.operands[index] for index in case.model.outputs]
    found = [np.empty(0) if output.data is None else np.ravel(output.data) for output in given]
    for number, (operand, right, output) in enumerate(zip(operands, expected, given, strict=True)):
        is_due = right.data is not None or output.data is not None
        if is_due and (fault := _storage_fault(found[number], right, operand.type)):
            return Compared(f"output {number} {fault}")
    found = _in_expected_order(case, expected, list(map(_as_stored, found, operands)))
    outcomes, fault, differences = [], None, None
    for number, (operand, right) in enumerate(zip(operands, expected, strict=True)):
        if right.data is not None:
            tolerance = tolerance_of(right, operand.type, case.model)
            outcomes.append(_compare_elements(right.data, found[number], operand, tolerance))
        elif found[number].size and (logits := logits_sampled_into(case, case.model.outputs[number])):
            outcomes.append(Compared(sampling_fault(logits, found[number])))
        if outcomes and outcomes[-1].fault and not fault:
            fault = f"output {number}{outcomes[-1].fault}"
            differences = outcomes[-1].differences and replace(outcomes[-1].differences, output=number)
    errors = (outcome.error for outcome in outcomes if outcome.error and (outcome.fault or not fault))
    error = max(errors, key=lambda each: (each.is_gross, each.worst), default=None)
    evidence = [leaning for outcome in outcomes for leaning in outcome.leanings]
    return Compared(fault, any(outcome.is_telling for outcome in outcomes), evidence, differences, error)


def _storage_fault(values: Array, right: Output, type: OperandType) -> str | None:
    """Why these numbers could not be the contents of the output's buffer, if they could not."""
    size = math.prod(extent or 0 for extent in right.shape or ())
    if values.size != size:
        return f"has {values.size} values, expected {size}"
    if type.is_float or values.dtype == type.dtype:
        return None
    low, high = (0, 255) if type.dtype == bool else type.bounds
    numbers = values.astype(np.float64)
    if (impossible := (numbers < low) | (numbers > high) | (numbers != np.round(numbers))).any():
        return f"has the value {numbers[impossible][0]:.9g}, which a {type} cannot hold"
    return None


def _as_stored(values: Array, operand: Operand) -> Array:
    """A float is rounded to its type, and any boolean but 0 is true, as the HAL says."""
    with np.errstate(all="ignore"):
        return values.astype(operand.type.dtype).astype(np.float64)


def _compare_elements(expected: Array, actual: Array, operand: Operand, tolerance: Tolerance) -> Compared:
    right = expected.ravel().astype(np.float64)
    if not right.size:
        return Compared(is_telling=False)
    evidence = [] if tolerance.drift is None else leanings(right, actual, operand, tolerance)
    with np.errstate(all="ignore"):
        if operand.type.is_float:  # Android's own kernels clamp infinity to the largest float
            largest = float(np.finfo(operand.type.dtype).max)
            right, actual = right.clip(-largest, largest), actual.clip(-largest, largest)
        allowed = np.minimum(tolerance.atol + tolerance.rtol * np.abs(right), tolerance.cap or math.inf)
        is_right = (np.abs(actual - right) <= allowed) | (np.isnan(right) & np.isnan(actual))
        measured = error_of(right, actual, allowed, operand.type)
        if not is_right.all():
            excess = np.where(is_right, 0, np.nan_to_num(np.abs(actual - right) - allowed, nan=np.inf))
            worst = int(excess.argmax())
            place = ",".join(map(str, np.unravel_index(worst, expected.shape)))
            return Compared(
                f"[{place}] is {actual[worst]:.9g}, expected {expected.flat[worst]:.9g} within {allowed[worst]:.3g}"
                f" ({(~is_right).sum()} of {right.size} values are wrong)",
                differences=differences_of(np.abs(actual - right), ~is_right, expected.shape),
                leanings=() if measured.is_gross else evidence,
                error=measured,
            )
    if tolerance.rms is not None and (error := root_mean_square(actual - right)) > tolerance.rms:
        found = signal_to_noise(right, actual)
        least = found + 20 * math.log10(error / tolerance.rms)
        fault = f" has a signal-to-noise ratio of {found:.1f} dB, and rounding leaves at least {least:.1f} dB"
        return Compared(fault, error=replace(measured, is_gross=error > 2 * tolerance.rms))
    if tolerance.bias is not None and abs(bias := mean_over_values(right, actual - right)[0]) > tolerance.bias:
        fault = f" is biased: its mean error is {bias:+.2f} steps, and at most {tolerance.bias:g} is chance"
        return Compared(fault, leanings=evidence, error=measured)
    bounds_the_noise = tolerance.rms is not None and tolerance.rms < right.std()
    is_telling = bounds_the_noise or not _admits_a_constant(right, allowed, operand)
    return Compared(None, is_telling, evidence, error=measured)


def signal_to_noise(right: Array, actual: Array) -> float:
    """The spread of the right values against the error of the actual ones, in dB. A constant gets 0 at best."""
    with np.errstate(all="ignore"):
        error = root_mean_square(np.where(actual == right, 0, actual - right))
        return float(20 * np.log10((right.std() or abs(right[0]) or 1) / error)) if error else math.inf


def _admits_a_constant(right: Array, allowed: Array, operand: Operand) -> bool:
    """Whether one value would pass everywhere. Where the right values are all equal, whether zero would, wrongly."""
    if right.min() == right.max():
        if right[0] == operand.zero_point:
            return operand.type.is_quantized and bool(allowed[0] >= np.ptp(operand.type.bounds) / 2)
        return bool(abs(right[0] - operand.zero_point) <= allowed[0])
    return bool((right - allowed).max() <= (right + allowed).min())


def _in_expected_order(case: Case, expected: Sequence[Output], found: list[Array]) -> list[Array]:
    """The HAL leaves the order of one image's boxes open, so each expected row takes the nearest row of its image."""
    last = case.model.operations[-1]
    tables = [output.data for output in expected if output.data is not None and output.data.size]
    is_one_table = (
        last.type in SIGNATURES and SIGNATURES[last.type].unordered_rows and last.outputs == case.model.outputs
    )
    if not is_one_table or len(tables) < len(expected):
        return found
    rows = len(tables[0])
    right, given = (np.hstack([each.reshape(rows, -1) for each in side]).astype(np.float64) for side in (tables, found))
    order, unused = [], list(range(rows))
    for row in right:
        of_its_image = [at for at in unused if right[at, -1] == row[-1]]
        order.append(of_its_image[int(np.abs(given[of_its_image] - row).sum(1).argmin())])
        unused.remove(order[-1])
    return [values.reshape(rows, -1)[order].ravel() for values in found]
