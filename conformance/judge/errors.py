"""The size of an answer's error: in steps of an integer, or in units of a float's last place."""

import math

import msgspec
import numpy as np

from reference.hal import Array, OperandType
from reference.solution import root_mean_square

LARGEST = 2.0**32
"""It stands for any error that is larger or not a number. No two floats lie more places apart."""
# Tables and short accumulators stay within these. An error past them is no matter of precision.
ROUNDING_STEPS, ROUNDING_SHARE = 3, 0.02


class Error(msgspec.Struct, frozen=True):
    """How far one output is from the right one."""

    worst: float
    mean: float
    """Signed: the given values less the right ones."""
    used: float
    """The largest share of its allowance that an element takes. Above 1, it fails."""
    relative: float
    """The largest error as a share of one more than its right value, as Android's random tests measure a float's."""
    is_gross: bool
    type: OperandType


def unit_of(type: str) -> str:
    return "ulp" if "FLOAT" in type else "steps"


def error_of(right: Array, actual: Array, allowed: Array, type: OperandType) -> Error:
    """Of flat float64 arrays. A result below the output's usual size is measured as one of that size is."""
    with np.errstate(all="ignore"):
        errors = np.where((actual == right) | (np.isnan(actual) & np.isnan(right)), 0, actual - right)
        errors, sizes = np.nan_to_num(errors, nan=math.inf, posinf=math.inf), np.abs(errors)
        if not errors.any():
            return Error(0, 0, 0, 0, False, type)
        used = np.where(errors, np.abs(errors) / np.nan_to_num(allowed), 0).max()
        relative = (np.abs(errors) / (1 + np.abs(np.nan_to_num(right)))).max()
        rounding: Array | float = ROUNDING_STEPS if type.is_quantized else 0
        if type.is_float:
            info, magnitudes = np.finfo(type.dtype), np.abs(np.nan_to_num(right))
            usual = root_mean_square(magnitudes) or 1.0
            rounding = ROUNDING_SHARE * (magnitudes + min(usual, 1))
            errors = errors / (info.eps * 2 ** np.floor(np.log2(np.maximum(magnitudes, max(usual, float(info.tiny))))))
        is_gross = not (sizes <= np.maximum(rounding, 2 * allowed)).all()
    errors = errors.clip(-LARGEST, LARGEST)
    figures = np.abs(errors).max(), errors.mean(), min(used, LARGEST), min(relative, LARGEST)
    worst, mean, share, relative = map(_brief, figures)
    return Error(worst, mean, share, relative, is_gross, type)


def _brief(number: float) -> float:
    return float(f"{number:.4g}") if number % 1 else int(number)
