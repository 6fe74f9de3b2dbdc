"""Android's integer arithmetic for quantized products, to the bit."""

import math
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from reference.hal import Activation
from reference.kernels._common import activate, clamp, round_away
from reference.kernels.base import Op, Tensor


def centred(op: Op, name: str) -> Tensor:
    """Stored values less their zero point. A float tensor's is 0."""
    zero_point = op.encoding[name].zero_point
    return op[name] - zero_point if zero_point else op[name]


def saturate(x: Tensor, bits: int = 16) -> Tensor:
    """Clamp to the range of a signed integer of this many bits."""
    return clamp(x, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def rescale(integers: Any, multiplier: Any) -> Tensor:
    """Multiply by a real number held as a 31-bit fraction and a shift. It rounds twice: ties up, then away from 0."""
    fraction, exponent = np.frexp(multiplier)
    mantissa = np.floor(fraction * 2**31 + 0.5).astype(np.int64)
    if np.any(exponent > 0):
        integers = integers * 2.0 ** np.maximum(exponent, 0)
    shifted = saturate(integers, 32)
    high = lax.shift_right_arithmetic(shifted.astype(jnp.int64) * mantissa + 2**30, np.int64(31))
    return round_away(high.astype(jnp.float64) * 2.0 ** np.minimum(exponent, 0))


def _share_of_ties(multiplier: Any) -> float:
    """How many integers it takes to a half, as nearly as a float32 scale can tell. For 2.5 it is every other one."""
    products = np.multiply.outer(np.arange(1, 65), multiplier)
    return float(np.mean(np.abs(products % 1 - 0.5) < np.minimum(1e-6 * products, 1e-3)))


def with_bias_and_activation(op: Op, products: Tensor) -> Tensor:
    """Sums of products of centred values, with channels last, as the output stores them."""
    input, filter, output = (op.encoding[name] for name in ("input", "filter", "output"))
    if output.type.is_float:
        return activate(op.activation, products + op.bias)
    total = products.astype(jnp.float64) + op.bias.astype(jnp.float64)
    filter_scales = np.array(filter.channel_quant.scales if filter.channel_quant else filter.scale, np.float32)
    multiplier = np.float64(np.float32(input.scale) * filter_scales) / output.scale
    op.meets_ties(_share_of_ties(multiplier))
    steps = rescale(total, multiplier)

    def stored(bound: float) -> Any:
        rounded = math.copysign(np.floor(abs(bound) / output.scale + 0.5), bound)
        return np.clip(rounded + output.zero_point, *output.type.bounds)

    low, high = map(stored, Activation(op.activation).bounds)
    return clamp(steps + output.zero_point, low, high)
