"""Where an output's values are wrong, and by how much, small enough to draw."""

import math

import msgspec
import numpy as np

from reference.hal import Array

MOST_ROWS, MOST_COLUMNS, LEVELS = 24, 64, 9


class Differences(msgspec.Struct, frozen=True):
    """An output as a table: the first half of its axes run down, and the others across."""

    shape: tuple[int, ...]
    wrong: int
    """How many elements are out of tolerance."""
    largest: float
    """The largest finite error among them."""
    rows: list[str]
    """A digit for each cell of one or more elements: 0 if all are right, and up to 9 for the largest error."""
    output: int = 0

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def differences_of(errors: Array, is_wrong: Array, shape: tuple[int, ...]) -> Differences:
    """`errors` are absolute. One that is not finite is drawn as the largest."""
    largest = float(errors[is_wrong & np.isfinite(errors)].max(initial=0))
    shares = np.nan_to_num(errors / (largest or 1), nan=1, posinf=1)
    table = np.where(is_wrong, np.ceil(shares * LEVELS).clip(1, LEVELS), 0).astype(int)
    table = table.reshape(math.prod(shape[: len(shape) // 2]), -1)
    for axis, most in enumerate((MOST_ROWS, MOST_COLUMNS)):
        extent = table.shape[axis]
        table = np.maximum.reduceat(table, range(0, extent, math.ceil(extent / most)), axis)
    return Differences(shape, int(is_wrong.sum()), largest, ["".join(map(str, row)) for row in table.tolist()])
