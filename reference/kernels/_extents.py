"""Constraints on extents, for kernels. An extent may be a formula of unknowns: see `_symbols.py`."""

import math
from collections.abc import Sequence
from typing import Any

from jax.errors import InconclusiveDimensionOperation

from reference.hal import Constraint, InvalidModel, require
from reference.kernels._symbols import Tied, as_line, substituted, symbols_in
from reference.kernels.base import Op, Tensor


def require_equal(a: Any, b: Any, complaint: str, constraint: Constraint = Constraint.EXTENTS_AGREE) -> None:
    """Two extents must be equal. If one is unknown, that ties it.

    `complaint` is the message if they differ, with a `{}` for each.
    """
    if a == b:
        return
    for one, other in ((a, b), (b, a)):
        if symbols_in(one) == [one] and one not in symbols_in(other):
            raise Tied(one, other)
    if line := as_line(a - b):
        symbol, slope, offset = line
        size, rest = divmod(-offset, slope)
        if size >= 1 and not rest:
            raise Tied(symbol, size)
    elif symbols_in(a - b):
        raise InconclusiveDimensionOperation(f"which sizes make {a} equal to {b}")
    raise InvalidModel(constraint, complaint.format(a, b))


def require_at_least(extent: Any, least: int, constraint: Constraint, detail: str) -> None:
    """An extent must not be less than a number. If it is unknown, that ties it to the sizes that are not."""
    if line := as_line(extent):
        symbol, slope, offset = line
        smallest_size = math.ceil((least - offset) / slope)
        if slope > 0 and smallest_size > 1:
            raise Tied(symbol, symbol + smallest_size - 1)
    require(extent >= least, constraint, detail)


def require_shape(actual: Sequence[Any], wanted: Sequence[Any], name: str) -> None:
    """The tensor called `name` must have the wanted shape."""
    detail = f"{name} has shape {list(actual)}, but must have {list(wanted)}"
    require(len(actual) == len(wanted), Constraint.RANK, detail)
    for axis, (extent, wanted_extent) in enumerate(zip(actual, wanted, strict=True)):
        require_equal(extent, wanted_extent, f"axis {axis} of {name} has extent {{}}, but must have {{}}")


def require_shapes(op: Op, **wanted: Sequence[Any]) -> None:
    """Each named tensor, unless it is omitted, has the given shape."""
    for name, shape in wanted.items():
        if op[name] is not None:
            require_shape(op[name].shape, shape, name)


def require_length(values: Sequence[Any], length: int, name: str) -> None:
    """The attribute called `name` must have this many entries."""
    detail = f"{name} has {len(values)} entries, but must have {length}"
    require(len(values) == length, Constraint.EXTENTS_AGREE, detail)


def require_pairs(paddings: Sequence[Sequence[int]], length: int) -> None:
    """Paddings must be this many rows of two."""
    require_length(paddings, length, "paddings")
    require_length(paddings[0], 2, "a row of paddings")


def surely_less(a: Any, b: Any) -> bool:
    """Whether a < b for every size that they may stand for."""
    try:
        return bool(a < b)
    except InconclusiveDimensionOperation:
        return False


def is_empty(tensor: Tensor) -> bool:
    """Whether a tensor surely has no elements."""
    return 0 in tensor.shape


def exact_quotient(extent: Any, divisor: Any, complaint: str) -> Any:
    """The extent divided by a divisor, which must leave nothing over. An unknown is tied to the sizes that do.

    `complaint` is the message if something is left, with a `{}` for the extent and one for the divisor.
    """
    if extent % divisor == 0:
        return extent // divisor
    if symbols_in(divisor):
        raise InconclusiveDimensionOperation(f"which sizes make {divisor} divide {extent}")
    if line := as_line(extent):
        symbol, slope, offset = line
        common = math.gcd(slope, divisor)
        if offset % common == 0:
            # The sizes that make `slope * size + offset` a multiple recur with this period.
            period = divisor // common
            first_size = -(offset // common) * pow(slope // common, -1, period) % period
            raise Tied(symbol, period * (symbol - 1) + (first_size or period))
    elif symbols := symbols_in(extent):
        # In a product of unknowns any one can supply the divisor, and the quotient is unknown whichever does.
        if substituted(extent, symbols[0], divisor * symbols[0]) % divisor != 0:
            raise InconclusiveDimensionOperation(f"which sizes make {divisor} divide {extent}")
        raise Tied(symbols[0], divisor * symbols[0])
    raise InvalidModel(Constraint.DIVISIBLE, complaint.format(extent, divisor))


def axis_of(axis: int, rank: int) -> int:
    """An axis counted from the front. A negative one counts from the end."""
    require(-rank <= axis < rank, Constraint.AXIS_IN_RANGE, f"a tensor of rank {rank} has no axis {axis}")
    return axis % rank


def broadcastable(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The two tensors, whose extents must pair off from the end as equal or as 1."""
    for x, y in zip(reversed(a.shape), reversed(b.shape), strict=False):
        if x != 1 and y != 1:
            require_equal(x, y, "the inputs' extents {} and {} cannot be broadcast together", Constraint.BROADCASTABLE)
    return a, b
