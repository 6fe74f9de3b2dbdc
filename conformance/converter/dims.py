"""Arithmetic on extents that may be unknown."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from reference.hal import Constraint, Extent, InvalidModel, Shape, format_shape, require

Dims: TypeAlias = tuple[Extent, ...]


def total(*extents: Extent) -> Extent:
    known = [extent for extent in extents if extent is not None]
    return sum(known) if len(known) == len(extents) else None


def product(*extents: Extent) -> Extent:
    if 0 in extents:
        return 0
    result = 1
    for extent in extents:
        if extent is None:
            return None
        result *= extent
    return result


def quotient(extent: Extent, divisor: Extent, what: str) -> Extent:
    if extent is None or divisor is None:
        return None
    require(extent % divisor == 0, Constraint.DIVISIBLE, f"{what}: {extent} does not divide by {divisor}")
    return extent // divisor


def agreed(what: str, *extents: Extent, constraint: Constraint = Constraint.EXTENTS_AGREE) -> Extent:
    """The one value of extents that must be equal."""
    known = {extent for extent in extents if extent is not None}
    if len(known) > 1:
        raise InvalidModel(constraint, f"{what} differ: {', '.join(str(e) for e in extents if e is not None)}")
    return known.pop() if known else None


def agreed_dims(what: str, shapes: Sequence[Dims]) -> Dims:
    if len(set(map(len, shapes))) > 1:
        raise InvalidModel(Constraint.RANK, f"{what} differ in rank: {', '.join(map(format_shape, shapes))}")
    return tuple(agreed(what, *extents) for extents in zip(*shapes, strict=True))


def at_least(extent: Extent, least: int, constraint: Constraint, what: str) -> None:
    require(extent is None or extent >= least, constraint, f"{what} is {extent}, less than {least}")


def widest(shapes: Iterable[Shape]) -> Shape:
    """What is true of whichever of these shapes occurs."""
    first, *others = shapes
    for other in others:
        if first is None or other is None or len(first) != len(other):
            return None
        first = tuple(a if a == b else None for a, b in zip(first, other, strict=True))
    return first


def positive_axis(axis: int, rank: int) -> int:
    require(-rank <= axis < rank, Constraint.AXIS_IN_RANGE, f"axis {axis} is outside rank {rank}")
    return axis + rank if axis < 0 else axis


def with_extent(dims: Dims, axis: int, *extents: Extent) -> Dims:
    """The dims with one axis replaced by any number of others."""
    return (*dims[:axis], *extents, *dims[axis + 1 :])


def from_layout(dims: Dims, nchw: bool) -> Dims:
    """(batches, height, width, channels)"""
    return (dims[0], dims[2], dims[3], dims[1]) if nchw else dims


def to_layout(dims: Dims, nchw: bool) -> Dims:
    return (dims[0], dims[3], dims[1], dims[2]) if nchw else dims


class Sizes:
    """Named extents that several tensors share. Each use of a name must agree with the others."""

    def __init__(self) -> None:
        self._known: dict[str, Extent] = {}

    def __getitem__(self, name: str) -> Extent:
        return self._known.get(name)

    def match(self, dims: Dims | None, *names: str | int) -> None:
        """An omitted tensor matches anything."""
        for extent, name in zip(dims or (), names, strict=False):
            if isinstance(name, int):
                agreed(f"an extent of {format_shape(dims)} and its fixed value", extent, name)
            elif extent is not None and self._known.setdefault(name, extent) != extent:
                agreed(f"the extents for {name}", self._known[name], extent)
