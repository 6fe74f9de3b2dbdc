"""Pooling."""

from conformance.converter.dims import Dims, from_layout, to_layout
from conformance.converter.layers.base import Layer
from conformance.converter.layers.window import WindowAxis
from reference.hal import Constraint, InvalidModel


class Pooling(Layer, frozen=True):
    """`function` is "average", "max" or "l2"."""

    function: str
    window: tuple[int, int]
    rows: WindowAxis
    columns: WindowAxis
    nchw: bool = False

    def infer(self, input: Dims) -> Dims:
        batches, height, width, channels = from_layout(input, self.nchw)
        for axis, taps in zip((self.rows, self.columns), self.window, strict=True):
            if axis.padding is not None and max(axis.padding) >= taps:
                detail = f"a window of {taps} cells could lie wholly within the padding {axis.padding}"
                raise InvalidModel(Constraint.PADDING_FITS, detail)
        size = self.rows.output_extent(height, self.window[0]), self.columns.output_extent(width, self.window[1])
        return to_layout((batches, *size, channels), self.nchw)
