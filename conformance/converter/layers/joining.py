"""Layers that put tensors together, take them apart or repeat them."""

from conformance.converter.dims import Dims, agreed_dims, product, quotient, total, with_extent
from conformance.converter.layers.base import Layer


class Concat(Layer, frozen=True):
    """Joins its inputs along an axis that they have."""

    axis: int

    def infer(self, *inputs: Dims) -> Dims:
        without_axis = [with_extent(dims, self.axis, None) for dims in inputs]
        others = agreed_dims("the inputs' extents on the axes that are not joined", without_axis)
        return with_extent(others, self.axis, total(*(dims[self.axis] for dims in inputs)))


class Stack(Layer, frozen=True):
    """Joins inputs of one shape along a new axis."""

    axis: int

    def infer(self, *inputs: Dims) -> Dims:
        dims = agreed_dims("the inputs' extents", inputs)
        return *dims[: self.axis], len(inputs), *dims[self.axis :]


class Split(Layer, frozen=True):
    """Cuts an axis into `count` equal parts."""

    axis: int
    count: int

    def infer(self, input: Dims) -> list[Dims]:
        part = quotient(input[self.axis], self.count, "an axis of extent {} does not split into {} equal parts")
        return [with_extent(input, self.axis, part)] * self.count


class Tile(Layer, frozen=True):
    """Repeats the input along each axis, as often as `multiples` says."""

    multiples: tuple[int, ...]

    def infer(self, input: Dims) -> Dims:
        return tuple(map(product, input, self.multiples))


class Fill(Layer, frozen=True):
    """Its input is the scalar to fill with."""

    shape: tuple[int, ...]

    def infer(self, value: Dims) -> Dims:
        return self.shape
