"""Layers that take a regular part of their input."""

import msgspec

from conformance.converter.dims import Dims, at_least, total
from conformance.converter.layers.base import Layer
from reference.hal import Constraint, Extent, InvalidModel, format_shape

SIZES_TO_SCAN = 64
"""For an unknown extent, a slice whose bounds reach further than this is taken to have an unknown length."""


class Slice(Layer, frozen=True):
    """A size of -1 runs to the end."""

    begin: tuple[int, ...]
    size: tuple[int, ...]

    def infer(self, input: Dims) -> Dims:
        for extent, begin, size in zip(input, self.begin, self.size, strict=True):
            at_least(size, -1, Constraint.SLICE_IN_RANGE, "a slice's size")
            at_least(extent, begin + max(size, 0), Constraint.SLICE_IN_RANGE, "the extent that the slice is taken from")
        axes = zip(input, self.begin, self.size, strict=True)
        return tuple(total(extent, -begin) if size == -1 else size for extent, begin, size in axes)


class Range(msgspec.Struct, frozen=True, repr_omit_defaults=True):
    """One axis of a strided slice. A bound of None is masked."""

    begin: int | None
    end: int | None
    stride: int = 1
    shrinks: bool = False

    def length(self, extent: Extent) -> Extent:
        """How many cells it takes from an axis of this extent. Bounds are clamped as Python clamps a slice's."""
        if extent is None:
            return self._length_for_every_extent()
        first, last = (0, extent) if self.stride > 0 else (extent - 1, -1)
        low, high = min(first, last), max(first, last)

        def clamped(index: int | None, if_masked: int) -> int:
            if index is None:
                return if_masked
            from_the_front = index + extent if index < 0 else index
            return min(max(from_the_front, low), high)

        distance = clamped(self.end, last) - clamped(self.begin, first)
        return max(0, -(-distance // self.stride))  # rounded up

    def _length_for_every_extent(self) -> Extent:
        """Past its bounds and a stride, an extent can only lengthen the range, so a few extents decide."""
        reach = abs(self.begin or 0) + abs(self.end or 0) + abs(self.stride) + 2
        if reach >= SIZES_TO_SCAN:
            return None
        lengths = {self.length(extent) for extent in range(1, reach + 1)}
        return lengths.pop() if len(lengths) == 1 else None


class StridedSlice(Layer, frozen=True):
    """Takes a range of each axis, and drops the axes that shrink to one cell."""

    ranges: tuple[Range, ...]

    def infer(self, input: Dims) -> Dims:
        kept = []
        for axis, (extent, cells) in enumerate(zip(input, self.ranges, strict=True)):
            if not cells.shrinks:
                kept.append(cells.length(extent))
            elif cells.stride < 0 or cells.length(extent) not in (1, None):
                detail = f"axis {axis} of {format_shape(input)} is shrunk, but {cells} is not one cell taken forwards"
                raise InvalidModel(Constraint.UNIT_AXIS, detail)
        return tuple(kept) or (1,)
