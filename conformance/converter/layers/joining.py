"""Layers that put tensors together, take them apart or repeat them."""

from conformance.converter.dims import Dims, agreed_dims, product, quotient, total, with_extent
from conformance.converter.layers.base import Layer


class Concat(Layer, frozen=True):
    axis: int

    def infer(self, *inputs: Dims) -> Dims:
        others = agreed_dims("the inputs' other extents", [with_extent(dims, self.axis, None) for dims in inputs])
        return with_extent(others, self.axis, total(*(dims[self.axis] for dims in inputs)))


class Stack(Layer, frozen=True):
    axis: int

    def infer(self, *inputs: Dims) -> Dims:
        dims = agreed_dims("the inputs", inputs)
        return *dims[: self.axis], len(inputs), *dims[self.axis :]


class Split(Layer, frozen=True):
    axis: int
    count: int

    def infer(self, input: Dims) -> list[Dims]:
        return [
            with_extent(input, self.axis, quotient(input[self.axis], self.count, "an axis into splits"))
        ] * self.count


class Tile(Layer, frozen=True):
    multiples: tuple[int, ...]

    def infer(self, input: Dims) -> Dims:
        return tuple(map(product, input, self.multiples))


class Fill(Layer, frozen=True):
    """Its input is the scalar to fill with."""

    shape: tuple[int, ...]

    def infer(self, value: Dims) -> Dims:
        return self.shape
