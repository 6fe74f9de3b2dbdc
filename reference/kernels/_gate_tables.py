"""The 16-bit sigmoid and tanh of Android's quantized LSTMs, as tables over every input.

A cell state is compared to one part in 32,768, so their own rounding has to be reproduced. Results have 15
fraction bits.
"""

import math
from functools import cache

import numpy as np

from reference.hal import Array

ONE = 2**15 - 1
EVERY_INPUT = np.arange(-(2**15), 2**15)


def _fixed(value: float, fraction_bits: int = 15) -> int:
    return round(value * 2**fraction_bits)


def _times(a: Array | int, b: Array | int) -> Array:
    """The product with a 15-bit fraction, ties up."""
    return np.asarray((np.multiply(a, b) + 2**14) // 2**15)


def _halved(a: Array, times: int) -> Array:
    """`a / 2**times`, ties away from zero."""
    return np.asarray(np.sign(a) * ((np.abs(a) + (1 << (times - 1))) >> times))


def _exp_of_minus(magnitude: Array, integer_bits: int) -> Array:
    """A Taylor series about -1/8 covers the last quarter, and each bit of the rest is a constant factor."""
    quarter = 1 << (13 - integer_bits)
    last_quarter = (-magnitude) % quarter - quarter
    x = (last_quarter << integer_bits) + _fixed(1 / 8)
    square = _times(x, x)
    cubic_and_quartic = _times(_halved(_times(square, square), 2) + _times(square, x), _fixed(1 / 3))
    centre = _fixed(math.exp(-1 / 8))
    result = np.minimum(centre + _times(centre, x + _halved(cubic_and_quartic + square, 1)), ONE)
    quarters = (last_quarter + magnitude) // quarter
    for bit in range(integer_bits + 2):
        result = np.where(quarters >> bit & 1, _times(result, _fixed(math.exp(-(2**bit) / 4))), result)
    return np.where(magnitude == 0, ONE, result)


def _two_over_one_plus(a: Array) -> Array:
    """`2 / (1 + a)` by three Newton steps, with 13 fraction bits."""
    half_denominator = (a + ONE + 1) // 2
    x = _fixed(48 / 17, 13) + _times(half_denominator, _fixed(-32 / 17, 13))
    for _ in range(3):
        x = x + 4 * _times(x, _fixed(1, 13) - _times(half_denominator, x))
    return x


@cache
def sigmoid_table() -> Array:
    """For inputs with 3 integer bits."""
    above_half = np.minimum(2 * _two_over_one_plus(_exp_of_minus(np.abs(EVERY_INPUT), 3)), ONE)
    return np.select([EVERY_INPUT > 0, EVERY_INPUT < 0], [above_half, ONE - above_half], 2**14).astype(np.int16)


@cache
def tanh_table(integer_bits: int) -> Array:
    """For inputs with this many integer bits."""
    ratio = _two_over_one_plus(_exp_of_minus(np.abs(EVERY_INPUT), integer_bits + 1))
    return np.asarray(np.sign(EVERY_INPUT) * np.minimum(4 * (ratio - _fixed(1, 13)), ONE), np.int16)
