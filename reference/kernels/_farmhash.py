"""Fingerprint64, the frozen hash function of Google's FarmHash, of many equally long messages at once.

The arithmetic is modulo 2**64, and its terms have no meaning beyond their place in the algorithm.
"""

from typing import TypeAlias

import numpy as np

from reference.hal import Array

K0, K1, K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F
BLOCK = 64
SEED = 81

Pair: TypeAlias = tuple[Array, Array]


def fingerprint64(messages: Array) -> Array:
    """A uint64 for each row of a uint8 matrix. A row has at least four bytes."""
    length = messages.shape[1]
    if length > BLOCK:
        return _of_blocks(messages)
    factor = K2 + 2 * length
    if length < 8:
        return _folded(length + (_words(messages, 0, 4) << 3), _words(messages, length - 4, 4), factor)
    first, last = _words(messages, 0), _words(messages, length - 8)
    if length <= 16:
        first = first + K2
        return _folded(_rotated(last, 37) * factor + first, (_rotated(first, 25) + last) * factor, factor)
    second, before_last = _words(messages, 8), _words(messages, length - 16)
    low, high = _crossed(first * (K1 if length <= 32 else K2), second, last * factor, before_last * K2, K2)
    of_the_ends = _folded(low, high, factor)
    if length <= 32:
        return of_the_ends
    middle = _crossed(
        _words(messages, 16) * factor,
        _words(messages, 24),
        (low + _words(messages, length - 32)) * factor,
        (of_the_ends + _words(messages, length - 24)) * factor,
        first * K2,
    )
    return _folded(*middle, factor)


def _of_blocks(messages: Array) -> Array:
    """The last block is the message's end, and may overlap the one before it."""
    count, length = messages.shape
    zero: Array = np.zeros(count, np.uint64)
    x: Array = (zero + SEED) * K2 + _words(messages, 0)
    y: Array = (zero + SEED) * K1 + 113
    z: Array = _spread(y * K2 + 113) * K2
    v = w = (zero, zero)

    def absorb(start: int, factor: Array | int, weight: int) -> None:
        nonlocal x, y, z, v, w
        block = [_words(messages, start + offset) for offset in range(0, BLOCK, 8)]
        x = (_rotated(x + y + v[0] + block[1], 37) * factor) ^ (w[1] * weight)
        y = _rotated(y + v[1] + block[6], 42) * factor + v[0] * weight + block[5]
        z = _rotated(z + w[0], 33) * factor
        v = _of_half_a_block(block[:4], v[1] * factor, x + w[0])
        w = _of_half_a_block(block[4:], z + w[1], y + block[2])
        x, z = z, x

    for start in range(0, length - BLOCK, BLOCK):
        absorb(start, K1, weight=1)
    factor = K1 + ((z & 0xFF) << 1)
    with_the_rest = w[0] + (length - 1) % BLOCK
    v = v[0] + with_the_rest, v[1]
    w = with_the_rest + v[0], w[1]
    absorb(length - BLOCK, factor, weight=9)
    return _folded(_folded(v[0], w[0], factor) + _spread(y) * K0 + z, _folded(v[1], w[1], factor) + x, factor)


def _of_half_a_block(words: list[Array], low: Array, high: Array) -> Pair:
    start = low + words[0]
    total = start + words[1] + words[2]
    return total + words[3], _rotated(high + start + words[3], 21) + _rotated(total, 44) + start


def _crossed(a: Array, b: Array, c: Array, d: Array, offset: Array | int) -> Pair:
    return _rotated(a + b, 43) + _rotated(c, 30) + d, a + _rotated(b + offset, 18) + c


def _folded(low: Array, high: Array, factor: Array | int) -> Array:
    return _spread((high ^ _spread((low ^ high) * factor)) * factor) * factor


def _spread(words: Array) -> Array:
    return words ^ (words >> 47)


def _rotated(words: Array, bits: int) -> Array:
    return (words >> bits) | (words << (64 - bits))


def _words(messages: Array, start: int, size: int = 8) -> Array:
    """The little-endian number at this place in each message."""
    return np.ascontiguousarray(messages[:, start : start + size]).view(f"<u{size}")[:, 0].astype(np.uint64)
