"""Convolutions. Their inputs are the image, the filter (OHWI, or 1HWO if depthwise) and the bias."""

from conformance.converter.dims import Dims, agreed, at_least, exactly, from_layout, product, quotient, to_layout
from conformance.converter.layers.base import Layer
from conformance.converter.layers.window import WindowAxis
from reference.hal import Constraint, Extent, InvalidModel, format_shape, require


class Convolution(Layer, frozen=True):
    """A 2D convolution. With `groups`, each group of input channels has its own share of the filters."""

    rows: WindowAxis
    columns: WindowAxis
    nchw: bool = False
    groups: int = 1

    def infer(self, input: Dims, filter: Dims, bias: Dims) -> Dims:
        batches, height, width, channels = from_layout(input, self.nchw)
        agreed("the input's channels and those that the filters cover", channels, product(filter[3], self.groups))
        filters = agreed("the numbers of filters and of biases", filter[0], bias[0])
        quotient(filters, self.groups, "{} output channels do not divide into {} groups")
        size = self.rows.output_extent(height, filter[1]), self.columns.output_extent(width, filter[2])
        return to_layout((batches, *size, filters), self.nchw)


class DepthwiseConvolution(Layer, frozen=True):
    """Convolves each input channel alone, into `multiplier` output channels."""

    rows: WindowAxis
    columns: WindowAxis
    multiplier: int
    nchw: bool = False

    def infer(self, input: Dims, filter: Dims, bias: Dims) -> Dims:
        batches, height, width, channels = from_layout(input, self.nchw)
        exactly(filter[0], 1, "the filter's first extent")
        what = "the filter's channels, the bias's length and the input's channels times the multiplier"
        filters = agreed(what, filter[3], bias[0], product(channels, self.multiplier))
        size = self.rows.output_extent(height, filter[1]), self.columns.output_extent(width, filter[2])
        return to_layout((batches, *size, filters), self.nchw)


class TransposedConvolution(Layer, frozen=True):
    """The gradient of a convolution. `rows` and `columns` describe that convolution, from output to input."""

    rows: WindowAxis
    columns: WindowAxis
    nchw: bool = False
    output_shape: tuple[int, ...] | None = None

    def infer(self, input: Dims, filter: Dims, bias: Dims) -> Dims:
        batches, height, width, channels = from_layout(input, self.nchw)
        agreed("the input's and the filter's channels", channels, filter[3])
        filters = agreed("the numbers of filters and of biases", filter[0], bias[0])
        if self.output_shape is None:
            size = _transposed_extent(self.rows, height, filter[1]), _transposed_extent(self.columns, width, filter[2])
            return to_layout((batches, *size, filters), self.nchw)

        # The forward convolution must take `output_shape` to the input's shape.
        exactly(len(self.output_shape), 4, "the length of output_shape")
        out_batches, out_height, out_width, out_channels = from_layout(self.output_shape, self.nchw)
        if not (out_height and out_width and out_channels):
            detail = f"output_shape is {format_shape(self.output_shape)}, but only its batches may be 0"
            raise InvalidModel(Constraint.OUTPUT_SIZE, detail)
        implied_height = self.rows.output_extent(out_height, filter[1])
        implied_width = self.columns.output_extent(out_width, filter[2])
        constraint = Constraint.OUTPUT_SIZE
        agreed("the input's and output_shape's batches", batches, out_batches, constraint=constraint)
        require(implied_height != 0, constraint, "output_shape's height is less than the filter's")
        agreed("the input's height and the one output_shape implies", height, implied_height, constraint=constraint)
        require(implied_width != 0, constraint, "output_shape's width is less than the filter's")
        agreed("the input's width and the one output_shape implies", width, implied_width, constraint=constraint)
        agreed("the number of filters and output_shape's channels", filters, out_channels, constraint=constraint)
        return self.output_shape


def _transposed_extent(axis: WindowAxis, size: Extent, taps: Extent) -> Extent:
    """An output extent under explicit padding: all the cells that the filter reaches, less the padding."""
    if size is None or taps is None:
        return None
    extent = (size - 1) * axis.stride + taps - sum(axis.padding or ())
    at_least(extent, 1, Constraint.OUTPUT_SIZE, "the output's height or width, once the padding is cropped,")
    return extent
