"""Between an operand's stored values and the numbers that a kernel computes on. Works on NumPy and JAX arrays."""

from typing import Any

import numpy as np

from reference.hal import Operand


def working_dtype(operand: Operand, floats: type = np.float64) -> np.dtype[Any]:
    """Float64 holds every quantized value, and every sum of their products, exactly."""
    if operand.type.is_quantized:
        return np.dtype(np.float64)
    return np.dtype(floats) if operand.type.is_float else operand.type.dtype


def decode(operand: Operand, stored: bool = False, floats: type = np.float64) -> Any:
    """An operand's values as real numbers in its working type; with `stored`, still as its integers."""
    assert operand.data is not None
    values = operand.data.astype(working_dtype(operand, floats))
    if stored or not operand.type.is_quantized:
        return values
    if channels := operand.channel_quant:
        return values * np.reshape(channels.scales, [-1 if axis == channels.axis else 1 for axis in range(values.ndim)])
    return (values - operand.zero_point) * operand.scale


def steps_of(values: Any, operand: Operand) -> Any:
    """Real values on a quantized operand's scale, before rounding."""
    return values / operand.scale + operand.zero_point


def encode(values: Any, operand: Operand, stored: bool = False) -> Any:
    """Quantized ties round up, as Android's requantization and its average pooling do."""
    xp = values.__array_namespace__()
    with np.errstate(all="ignore"):
        if operand.type.is_quantized and not stored:
            values = xp.clip(xp.floor(steps_of(values, operand) + 0.5), *operand.type.bounds)
        return xp.asarray(values).astype(operand.type.dtype)
