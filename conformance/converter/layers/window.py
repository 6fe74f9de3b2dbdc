"""A window that slides along one axis."""

import msgspec

from reference.hal import Constraint, Extent, InvalidModel


class WindowAxis(msgspec.Struct, frozen=True, repr_omit_defaults=True):
    """How a filter or a pooling window moves along the height, or the width. `taps` is its extent there."""

    stride: int
    padding: tuple[int, int] | None = (0, 0)
    """Before and after; None is the SAME scheme."""
    dilation: int = 1

    def span(self, taps: int) -> int:
        """How many input cells the dilated window covers, from its first tap to its last."""
        return (taps - 1) * self.dilation + 1

    def output_extent(self, size: Extent, taps: Extent) -> Extent:
        """How many positions the window takes. One that overhangs by up to a stride takes 0; more is refused."""
        if size is None:
            return None
        if self.padding is None:
            return (size + self.stride - 1) // self.stride
        if taps is None:
            return None
        padded = size + sum(self.padding)
        room = padded - self.span(taps) + self.stride
        if room < 0:
            detail = f"the window spans {self.span(taps)} cells, but the padded input has only {padded}"
            raise InvalidModel(Constraint.WINDOW_FITS, detail)
        return room // self.stride
