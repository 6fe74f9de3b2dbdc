"""Errors that are each within their tolerance, but lean one way. Truncating instead of rounding is such a fault.

One small case cannot tell a lean from chance, so the evidence of all of an operator's cases is pooled.
"""

import math
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reference.hal import Array, Operand, OperandType
from reference.solution import Tolerance, mean_over_values


class Leaning(NamedTuple):
    """How far one output's errors lean in one direction: in steps, or as a share of a float's value."""

    type: OperandType
    direction: str
    amount: float
    drift: float
    """How far those of a correct target may lean, however many there are."""
    weight: float
    """Chance alone gives an amount of less than one over its square root."""
    computation: int
    """Equal for the variations of one example, which are one piece of evidence."""


def leanings(expected: Array, actual: Array, operand: Operand, tolerance: Tolerance) -> list[Leaning]:
    """The evidence of one output, whose values are given as flat float64 arrays."""
    is_finite = np.isfinite(expected) & np.isfinite(actual)
    expected, errors = expected[is_finite], actual[is_finite] - expected[is_finite]
    if tolerance.drift is None or not expected.any():
        return []
    outward = errors * np.sign(expected - operand.zero_point)
    if operand.type.is_float:
        size = mean_over_values(expected, np.abs(expected))[0]
        amounts = {"away from zero": outward / size}
        # A fault that scales the results cannot hide among errors as large as the tolerance, which are rare.
        reach = (tolerance.rtol + tolerance.atol / size) / 2
    else:
        amounts, reach = {"upwards": errors, "away from zero": outward}, tolerance.atol
    found, computation = [], zlib.crc32(expected.tobytes())
    for direction, each in amounts.items():
        amount, distinct = mean_over_values(expected, each)
        weight = distinct / reach**2 if reach else 0
        found.append(
            Leaning(operand.type, direction, float(f"{amount:.3g}"), tolerance.drift, round(weight, 1), computation)
        )
    return [each for each in found if each.weight]


def pooled_fault(pool: Sequence[Leaning]) -> tuple[int, str] | None:
    """If these distinct computations together lean too far: the clearest one's place, and words."""
    weights = [each.weight for each in pool]
    amount = np.average([each.amount for each in pool], weights=weights)
    allowed = np.average([each.drift for each in pool], weights=weights) + 1 / math.sqrt(sum(weights))
    if abs(amount) <= allowed:
        return None
    place = max(range(len(pool)), key=lambda at: pool[at].amount * amount * pool[at].weight)
    return place, _described(pool[place], float(amount), float(allowed), len(pool))


def _described(sort: Leaning, amount: float, allowed: float, count: int) -> str:
    lean = f"{amount:+.2%}" if sort.type.is_float else f"{amount:+.2f} steps"
    limit = f"{allowed:.2%}" if sort.type.is_float else f"{allowed:.2f}"
    return (
        f"its {sort.type} results are biased: over {count} outputs of this operator, the mean error {sort.direction}"
        f" is {lean}, and at most {limit} is chance"
    )
