"""Arithmetic on extents that may be unknown.

An extent is the size of one dimension, or None if that is unknown. An unknown extent passes every check here. A check
builds its message only when it fails, because the converter runs for every case.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from reference.hal import Constraint, Extent, InvalidModel, Shape, format_shape

Dims: TypeAlias = tuple[Extent, ...]
"""A shape whose rank is known."""


def total(*extents: Extent) -> Extent:
    """The sum, which is unknown if any term is."""
    known = [extent for extent in extents if extent is not None]
    return sum(known) if len(known) == len(extents) else None


def product(*extents: Extent) -> Extent:
    """The product: 0 if any factor is 0, and otherwise unknown if any factor is."""
    if 0 in extents:
        return 0
    result = 1
    for extent in extents:
        if extent is None:
            return None
        result *= extent
    return result


def quotient(extent: Extent, divisor: Extent, complaint: str) -> Extent:
    """Divide, leaving no remainder. `complaint` is the message, with a `{}` for the extent and one for the divisor."""
    if extent is None or divisor is None:
        return None
    if extent % divisor:
        raise InvalidModel(Constraint.DIVISIBLE, complaint.format(extent, divisor))
    return extent // divisor


def agreed(what: str, *extents: Extent, constraint: Constraint = Constraint.EXTENTS_AGREE) -> Extent:
    """The one value of extents that must be equal. `what` names them, in the plural."""
    known = {extent for extent in extents if extent is not None}
    if len(known) > 1:
        *others, last = (str(extent) for extent in extents if extent is not None)
        raise InvalidModel(constraint, f"{what} must be equal, but are {', '.join(others)} and {last}")
    return known.pop() if known else None


def agreed_dims(what: str, shapes: Sequence[Dims]) -> Dims:
    """The one shape of several that must be equal, with each extent that any of them knows."""
    if len(set(map(len, shapes))) > 1:
        listed = ", ".join(map(format_shape, shapes))
        raise InvalidModel(Constraint.RANK, f"{what} must be equal in number, but the shapes are {listed}")
    return tuple(agreed(what, *extents) for extents in zip(*shapes, strict=True))


def exactly(extent: Extent, wanted: int, what: str, constraint: Constraint = Constraint.EXTENTS_AGREE) -> None:
    """Refuse an extent other than the wanted one. `what` names it."""
    if extent is not None and extent != wanted:
        raise InvalidModel(constraint, f"{what} is {extent}, but must be {wanted}")


def at_least(extent: Extent, least: int, constraint: Constraint, what: str) -> None:
    """Refuse an extent below `least`. `what` names it."""
    if extent is not None and extent < least:
        raise InvalidModel(constraint, f"{what} is {extent}, but must be at least {least}")


def widest(shapes: Iterable[Shape]) -> Shape:
    """The most that is true of all these shapes: an extent, or the rank, is unknown where they differ."""
    first, *others = shapes
    for other in others:
        if first is None or other is None or len(first) != len(other):
            return None
        first = tuple(a if a == b else None for a, b in zip(first, other, strict=True))
    return first


def positive_axis(axis: int, rank: int) -> int:
    """An axis counted from the front. A negative one counts from the end, and one out of range is refused."""
    if not -rank <= axis < rank:
        raise InvalidModel(Constraint.AXIS_IN_RANGE, f"a tensor of rank {rank} has no axis {axis}")
    return axis + rank if axis < 0 else axis


def with_extent(dims: Dims, axis: int, *extents: Extent) -> Dims:
    """The dims with one axis replaced by any number of others."""
    return (*dims[:axis], *extents, *dims[axis + 1 :])


def from_layout(dims: Dims, nchw: bool) -> Dims:
    """An image's dims in NHWC order: batches, height, width, channels."""
    return (dims[0], dims[2], dims[3], dims[1]) if nchw else dims


def to_layout(dims: Dims, nchw: bool) -> Dims:
    """Dims that are in NHWC order, put into the image's own layout."""
    return (dims[0], dims[3], dims[1], dims[2]) if nchw else dims


class Sizes:
    """Named extents that several tensors share. Each use of a name must agree with the others."""

    def __init__(self) -> None:
        self._known: dict[str, Extent] = {}

    def __getitem__(self, name: str) -> Extent:
        return self._known.get(name)

    def match(self, dims: Dims | None, *names: str | int) -> None:
        """Give the leading axes these names, in order. A number in place of a name is the extent required there.

        An omitted tensor matches anything.
        """
        for extent, name in zip(dims or (), names, strict=False):
            if isinstance(name, int):
                if extent is not None and extent != name:
                    detail = f"an operand of shape {format_shape(dims)} has extent {extent} where it must have {name}"
                    raise InvalidModel(Constraint.EXTENTS_AGREE, detail)
            elif extent is not None and self._known.setdefault(name, extent) != extent:
                detail = f"the {name!r} dimension is {self._known[name]} by one operand, but {extent} by another"
                raise InvalidModel(Constraint.EXTENTS_AGREE, detail)
