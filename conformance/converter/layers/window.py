"""A window that slides along one axis."""

import msgspec

from reference.hal import Constraint, Extent, require


class Slide(msgspec.Struct, frozen=True, repr_omit_defaults=True):
    stride: int
    padding: tuple[int, int] | None = (0, 0)
    """Before and after; None is the SAME scheme."""
    dilation: int = 1

    def span(self, taps: int) -> int:
        return (taps - 1) * self.dilation + 1

    def padding_for(self, size: int, taps: int) -> tuple[int, int]:
        if self.padding is not None:
            return self.padding
        needed = max(0, self.span(taps) - (size % self.stride or self.stride))
        return needed // 2, needed - needed // 2

    def positions(self, size: Extent, taps: Extent) -> Extent:
        if size is None:
            return None
        if self.padding is None:
            return (size + self.stride - 1) // self.stride
        if taps is None:
            return None
        room = size + sum(self.padding) - self.span(taps) + self.stride
        require(room >= 0, Constraint.WINDOW_FITS, f"a window of {self.span(taps)} exceeds an input of {size}")
        return room // self.stride
