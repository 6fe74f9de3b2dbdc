"""Whether a target's values are right. docs/tolerances.md gives the rules."""

import math
from collections.abc import Sequence

import numpy as np

from cases.case import Case, Output
from reference.encoding import decode
from reference.hal import SIGNATURES, Array, Model, Operand, OperandType, feed
from reference.solution import ANDROID_FLOAT16, ANDROID_FLOAT32, EXACT, ONE_STEP, Tolerance

# A fair sampler fails the test of its distribution about once in a billion times.
SURPRISE = math.log(2e9)


def android_tolerance(model: Model, type: OperandType) -> Tolerance:
    """Android's fixed tolerances, except that integers must be equal."""
    if not type.is_float:
        return ONE_STEP if type.is_quantized else EXACT
    has_float16 = any(o.type is OperandType.TENSOR_FLOAT16 for graph in model.graphs() for o in graph.operands)
    return ANDROID_FLOAT16 if model.relaxed or has_float16 else ANDROID_FLOAT32


def value_fault(case: Case, expected: Sequence[Output], given: Sequence[Output], android: bool) -> str | None:
    """What is wrong with the values of outputs whose shapes are right, or None. `android` chooses its tolerances."""
    model, found = case.model, []
    for number, (index, right, output) in enumerate(zip(model.outputs, expected, given, strict=True)):
        size = math.prod(extent or 0 for extent in right.shape or ())
        values = np.empty(0) if output.data is None else output.data.ravel()
        if values.size != size and (right.data is not None or output.data is not None):
            return f"output {number} has {values.size} values, expected {size}"
        with np.errstate(all="ignore"):
            type = model.operands[index].type
            found.append((values.astype(type.dtype) if type.is_float else values).astype(np.float64))
    for number, (index, right, values) in enumerate(
        zip(model.outputs, expected, _in_expected_order(case, expected, found), strict=True)
    ):
        type = model.operands[index].type
        if right.data is None:
            fault = _sampling_fault(case, index, values)
        else:
            tolerance = android_tolerance(model, type) if android or not right.tolerance else right.tolerance
            fault = _element_fault(right.data, values, type, tolerance)
        if fault:
            return f"output {number}{fault}"
    return None


def _element_fault(expected: Array, actual: Array, type: OperandType, tolerance: Tolerance) -> str | None:
    right = expected.ravel().astype(np.float64)
    with np.errstate(all="ignore"):
        if type.is_float:  # Android's own kernels clamp infinity to the largest float
            largest = float(np.finfo(type.dtype).max)
            right, actual = right.clip(-largest, largest), actual.clip(-largest, largest)
        allowed = tolerance.atol + tolerance.rtol * np.abs(right)
        excess = np.where(
            np.isnan(right) & np.isnan(actual), 0, np.nan_to_num(np.abs(actual - right) - allowed, nan=np.inf)
        )
    if wrong := int((excess > 0).sum()):
        worst = int(excess.argmax())
        place = ",".join(map(str, np.unravel_index(worst, expected.shape)))
        return (
            f"[{place}] is {actual[worst]:.9g}, expected {expected.flat[worst]:.9g} within {allowed[worst]:.3g}"
            f" ({wrong} of {right.size} values are wrong)"
        )
    if tolerance.bias is not None and right.size and abs(bias := float(np.mean(actual - right))) > tolerance.bias:
        return f" is biased: its mean error is {bias:+.2f} steps, and at most {tolerance.bias:g} is chance"
    return None


def _in_expected_order(case: Case, expected: Sequence[Output], found: list[Array]) -> list[Array]:
    """The HAL leaves the order of one image's boxes open, so each expected row takes the nearest row of its image."""
    last = case.model.operations[-1]
    tables = [output.data for output in expected if output.data is not None and output.data.size]
    is_one_table = SIGNATURES[last.type].unordered_rows and last.outputs == case.model.outputs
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


def _sampling_fault(case: Case, index: int, samples: Array) -> str | None:
    logits = _logits_sampled_into(case, index)
    if logits is None or not samples.size:
        return None
    weights = np.exp(decode(logits) - decode(logits).max(1, keepdims=True))
    for row, (chances, drawn) in enumerate(
        zip(weights / weights.sum(1, keepdims=True), samples.reshape(len(weights), -1), strict=True)
    ):
        if not np.isin(drawn, np.flatnonzero(chances)).all():
            return f"[{row}] has a sample that is no possible class"
        surplus = np.bincount(drawn.astype(int), minlength=len(chances)) - len(drawn) * chances
        # Bernstein's bound on each class's count, and Dvoretzky, Kiefer and Wolfowitz's on their running total.
        allowed = np.sqrt(2 * len(drawn) * chances * (1 - chances) * SURPRISE) + 2 * SURPRISE / 3
        if (np.abs(surplus) > allowed).any() or np.abs(surplus.cumsum()).max() > math.sqrt(len(drawn) * SURPRISE / 2):
            worst = int(np.abs(surplus).argmax())
            return f"[{row}] is ill distributed: class {worst} is off by {surplus[worst]:+.0f} of {len(drawn)} samples"
    return None


def _logits_sampled_into(case: Case, index: int) -> Operand | None:
    """The logits from which this output's classes are drawn, if it is random and they are given."""
    for operation in case.model.operations:
        signature = SIGNATURES[operation.type]
        if index in operation.outputs and (name := signature.forms[0].outputs[0].sampled_from):
            position = list(signature.parameters).index(name)
            logits = feed(case.model, case.inputs)[operation.inputs[position]]
            return None if logits.data is None else logits
    return None
