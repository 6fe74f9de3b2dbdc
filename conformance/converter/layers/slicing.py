"""Layers that take a regular part of their input."""

import msgspec

from conformance.converter.dims import Dims, at_least, total
from conformance.converter.layers.base import Layer
from reference.hal import Constraint, Extent, InvalidModel, format_shape

SIZES_TO_SCAN = 64


class Slice(Layer, frozen=True):
    """A size of -1 runs to the end."""

    begin: tuple[int, ...]
    size: tuple[int, ...]

    def infer(self, input: Dims) -> Dims:
        for extent, begin, size in zip(input, self.begin, self.size, strict=True):
            at_least(size, -1, Constraint.SLICE_IN_RANGE, "a size")
            at_least(extent, begin + max(size, 0), Constraint.SLICE_IN_RANGE, "a sliced extent")
        axes = zip(input, self.begin, self.size, strict=True)
        return tuple(total(extent, -begin) if size == -1 else size for extent, begin, size in axes)


class Range(msgspec.Struct, frozen=True, repr_omit_defaults=True):
    """One axis of a strided slice. A bound of None is masked."""

    begin: int | None
    end: int | None
    stride: int = 1
    shrinks: bool = False

    def length(self, extent: Extent) -> Extent:
        if extent is None:
            return self._length_for_every_extent()
        first, last = (0, extent) if self.stride > 0 else (extent - 1, -1)

        def place(index: int | None, masked: int) -> int:
            if index is None:
                return masked
            return min(max(index + extent if index < 0 else index, min(first, last)), max(first, last))

        return max(0, -((place(self.begin, first) - place(self.end, last)) // self.stride))

    def _length_for_every_extent(self) -> Extent:
        """Past its bounds and a stride, an extent can only lengthen the range, so a few extents decide."""
        reach = abs(self.begin or 0) + abs(self.end or 0) + abs(self.stride) + 2
        lengths = {self.length(extent) for extent in range(1, reach + 1)} if reach < SIZES_TO_SCAN else set()
        return lengths.pop() if len(lengths) == 1 else None


class StridedSlice(Layer, frozen=True):
    ranges: tuple[Range, ...]

    def infer(self, input: Dims) -> Dims:
        kept = []
        for axis, (extent, cells) in enumerate(zip(input, self.ranges, strict=True)):
            if not cells.shrinks:
                kept.append(cells.length(extent))
            elif cells.stride < 0 or cells.length(extent) not in (1, None):
                raise InvalidModel(
                    Constraint.UNIT_AXIS, f"axis {axis} of {format_shape(input)} cannot shrink to {cells}"
                )
        return tuple(kept) or (1,)
