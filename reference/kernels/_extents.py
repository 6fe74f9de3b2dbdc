"""Constraints on extents, for kernels. An extent may be a symbol that stands for every size."""

from collections.abc import Sequence
from typing import Any

from jax.errors import InconclusiveDimensionOperation

from reference.hal import Constraint, InvalidModel, require
from reference.kernel import Op, Tensor, Tied


def require_equal(a: Any, b: Any, what: str, constraint: Constraint = Constraint.EXTENTS_AGREE) -> None:
    if a == b:
        return
    for symbol, value in ((a, b), (b, a)):
        if str(symbol).isidentifier():
            raise Tied(symbol, value)
    raise InvalidModel(constraint, f"{what}: {a} against {b}")


def require_shape(actual: Sequence[Any], wanted: Sequence[Any], name: str) -> None:
    require(len(actual) == len(wanted), Constraint.RANK, f"{name} is {list(actual)}, not {list(wanted)}")
    for axis, (a, b) in enumerate(zip(actual, wanted, strict=True)):
        require_equal(a, b, f"axis {axis} of {name}")


def require_shapes(op: Op, **wanted: Sequence[Any]) -> None:
    """Each named tensor, unless it is omitted, has the given shape."""
    for name, shape in wanted.items():
        if op[name] is not None:
            require_shape(op[name].shape, shape, name)


def require_length(values: Sequence[Any], length: int, name: str) -> None:
    require(len(values) == length, Constraint.EXTENTS_AGREE, f"{name} has {len(values)} entries, not {length}")


def require_pairs(paddings: Sequence[Sequence[int]], length: int) -> None:
    require_length(paddings, length, "paddings")
    require_length(paddings[0], 2, "a row of paddings")


def surely_less(a: Any, b: Any) -> bool:
    """Whether a < b for every size that they may stand for."""
    try:
        return bool(a < b)
    except InconclusiveDimensionOperation:
        return False


def is_empty(tensor: Tensor) -> bool:
    return 0 in tensor.shape


def exact_quotient(extent: Any, divisor: Any, what: str) -> Any:
    require(extent % divisor == 0, Constraint.DIVISIBLE, f"{what}: {extent} by {divisor}")
    return extent // divisor


def axis_of(axis: int, rank: int) -> int:
    require(-rank <= axis < rank, Constraint.AXIS_IN_RANGE, f"axis {axis} of rank {rank}")
    return axis % rank


def broadcastable(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    for x, y in zip(reversed(a.shape), reversed(b.shape), strict=False):
        if x != 1 and y != 1:
            require_equal(x, y, "paired extents", Constraint.BROADCASTABLE)
    return a, b
