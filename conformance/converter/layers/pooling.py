"""Pooling."""

from conformance.converter.dims import Dims, from_layout, to_layout
from conformance.converter.layers.base import Layer
from conformance.converter.layers.window import Slide
from reference.hal import Constraint, require


class Pooling(Layer, frozen=True):
    """`function` is "average", "max" or "l2"."""

    function: str
    window: tuple[int, int]
    rows: Slide
    columns: Slide
    nchw: bool = False

    def infer(self, input: Dims) -> Dims:
        batches, height, width, channels = from_layout(input, self.nchw)
        for slide, taps in zip((self.rows, self.columns), self.window, strict=True):
            detail = f"padding {slide.padding} fills a window of {taps}"
            require(max(slide.padding or [0]) < taps, Constraint.PADDING_FITS, detail)
        size = self.rows.positions(height, self.window[0]), self.columns.positions(width, self.window[1])
        return to_layout((batches, *size, channels), self.nchw)
