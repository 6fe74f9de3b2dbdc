"""Ways to make a case's extents smaller. Sizes that stand for the same thing must be cut together to stay valid."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cases.derive.mutations import resized
from reference.hal import Operand


class Place(NamedTuple):
    """Where a size is written: on an axis of a tensor, or in a cell of an attribute such as a window's width."""

    operand: int
    number: int
    is_attribute: bool = False


Cut: TypeAlias = frozenset[tuple[Place, int]]
"""The new size of some places. A negative one keeps so many from the end, where the element that fails may lie."""
Change: TypeAlias = dict[int, Operand]


def cuts(tensors: Mapping[int, Operand], attributes: Mapping[int, Operand]) -> Iterator[Cut]:
    """Every cut to 1 comes first, since most sizes have nothing to do with a fault. Then the rest are narrowed."""
    sizes = dict(_sizes(tensors, attributes))
    groups = list(dict.fromkeys(_cut_together(sizes)))
    for size, places in groups:
        yield frozenset((place, sizes[place] // size) for place in places)
    for size, places in groups:
        for smaller in (-(size // 2), *_sizes_below(size)):
            yield frozenset((place, sizes[place] // size * smaller) for place in places)


def _sizes(tensors: Mapping[int, Operand], attributes: Mapping[int, Operand]) -> Iterator[tuple[Place, int]]:
    for index, operand in tensors.items():
        extents = enumerate(operand.shape or ())
        yield from ((Place(index, axis), extent) for axis, extent in extents if extent and extent > 1)
    for index, operand in attributes.items():
        if operand.data is not None and operand.data.dtype.kind == "i":
            cells = enumerate(map(int, operand.data.flat))
            yield from ((Place(index, cell, is_attribute=True), value) for cell, value in cells if value > 1)


def _cut_together(sizes: Mapping[Place, int]) -> Iterator[tuple[int, tuple[Place, ...]]]:
    """A size, and places that hold it or a multiple of it. The largest groups of the largest sizes come first."""
    equal: dict[int, list[Place]] = defaultdict(list)
    for place in sorted(sizes, key=lambda place: -sizes[place]):
        equal[sizes[place]].append(place)
    for size, places in equal.items():
        multiples = [place for place in sizes if sizes[place] % size == 0]
        for group in (_axes(places), places, _axes(multiples), multiples):
            if _axes(group):
                yield size, tuple(sorted(group))
    for size, places in equal.items():
        yield from ((size, (place,)) for place in _axes(places))
    for size, places in equal.items():
        # Equal sizes may be equal by chance, as a batch of 2 is to a stride of 2.
        related = [place for place in sizes if sizes[place] % size == 0]
        for count in (2, 3) if len(related) <= 8 else ():
            for few in itertools.combinations(related, count):
                if _axes(few) and not set(places).isdisjoint(few):
                    yield size, tuple(sorted(few))


def _axes(places: Sequence[Place]) -> list[Place]:
    return [place for place in places if not place.is_attribute]


def _sizes_below(size: int) -> list[int]:
    """In rising order: those at which hardware changes its ways, and a search by halves for any other threshold."""
    boundaries = {2**power + more for power in range(1, size.bit_length()) for more in (0, 1)}
    halvings = {size - (size >> power) for power in range(1, size.bit_length())}
    return sorted(each for each in boundaries | halvings if 1 < each < size)


def applied(cut: Cut, operands: Sequence[Operand]) -> Change:
    """The operands that a cut changes."""
    change: Change = {}
    for place, size in sorted(cut):
        operand = change.get(place.operand, operands[place.operand])
        change[place.operand] = (
            with_cell(operand, place.number, abs(size))
            if place.is_attribute
            else _with_extent(operand, place.number, size)
        )
    return change


def with_cell(operand: Operand, cell: int, value: int) -> Operand:
    """An attribute with another value in one of its cells."""
    assert operand.data is not None
    data = operand.data.copy()
    data.flat[cell] = value
    return operand.holding(data)


def _with_extent(operand: Operand, axis: int, extent: int) -> Operand:
    shape: list[Any] = list(operand.shape or ())
    shape[axis] = abs(extent)
    if extent < 0 and operand.data is not None:
        operand = operand.holding(np.roll(operand.data, -extent, axis))
    return operand.replace(shape=tuple(shape)) if operand.data is None else resized(operand, tuple(shape))
