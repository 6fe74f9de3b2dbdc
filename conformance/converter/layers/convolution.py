"""Convolutions. Their inputs are the image, the filter (OHWI, or 1HWO if depthwise) and the bias."""

from conformance.converter.dims import Dims, agreed, at_least, from_layout, product, quotient, to_layout
from conformance.converter.layers.base import Layer
from conformance.converter.layers.window import Slide
from reference.hal import Constraint, Extent, format_shape, require


class Convolution(Layer, frozen=True):
    rows: Slide
    columns: Slide
    nchw: bool = False
    groups: int = 1

    def infer(self, input: Dims, filter: Dims, bias: Dims) -> Dims:
        batches, height, width, channels = from_layout(input, self.nchw)
        agreed("the input's and the filter's channels", channels, product(filter[3], self.groups))
        filters = agreed("the filter's and the bias's channels", filter[0], bias[0])
        quotient(filters, self.groups, "output channels into groups")
        size = self.rows.positions(height, filter[1]), self.columns.positions(width, filter[2])
        return to_layout((batches, *size, filters), self.nchw)


class DepthwiseConvolution(Layer, frozen=True):
    rows: Slide
    columns: Slide
    multiplier: int
    nchw: bool = False

    def infer(self, input: Dims, filter: Dims, bias: Dims) -> Dims:
        batches, height, width, channels = from_layout(input, self.nchw)
        agreed("the filter's first extent and 1", filter[0], 1)
        filters = agreed("the output channels", filter[3], bias[0], product(channels, self.multiplier))
        size = self.rows.positions(height, filter[1]), self.columns.positions(width, filter[2])
        return to_layout((batches, *size, filters), self.nchw)


class TransposedConvolution(Layer, frozen=True):
    """The slides are those of the forward convolution, from the output to the input."""

    rows: Slide
    columns: Slide
    nchw: bool = False
    output_shape: tuple[int, ...] | None = None

    def infer(self, input: Dims, filter: Dims, bias: Dims) -> Dims:
        batches, height, width, channels = from_layout(input, self.nchw)
        agreed("the input's and the filter's channels", channels, filter[3])
        filters = agreed("the filter's and the bias's channels", filter[0], bias[0])
        if self.output_shape is None:
            size = _spread(self.rows, height, filter[1]), _spread(self.columns, width, filter[2])
            return to_layout((batches, *size, filters), self.nchw)
        agreed("output_shape's length and 4", len(self.output_shape), 4)
        wanted = from_layout(self.output_shape, self.nchw)
        require(all(wanted[1:]), Constraint.OUTPUT_SIZE, f"output_shape is {format_shape(self.output_shape)}")
        forward = wanted[0], self.rows.positions(wanted[1], filter[1]), self.columns.positions(wanted[2], filter[2])
        for name, implied, actual in zip(
            ("batches", "heights", "widths"), forward, (batches, height, width), strict=True
        ):
            require(implied != 0 or name == "batches", Constraint.OUTPUT_SIZE, "output_shape is less than the filter")
            agreed(f"the input's and output_shape's implied {name}", actual, implied, constraint=Constraint.OUTPUT_SIZE)
        agreed("the filter's and output_shape's channels", filters, wanted[3], constraint=Constraint.OUTPUT_SIZE)
        return self.output_shape


def _spread(slide: Slide, size: Extent, taps: Extent) -> Extent:
    if size is None or taps is None:
        return None
    extent = (size - 1) * slide.stride + taps - sum(slide.padding or ())
    at_least(extent, 1, Constraint.OUTPUT_SIZE, "an output extent")
    return extent
