"""Summaries along axes."""

from conformance.converter.dims import Dims, at_least
from conformance.converter.layers.base import Layer
from reference.hal import Constraint


class Reduce(Layer, frozen=True):
    """`function` is "mean", "sum", "argmax" and so on. The axes are distinct, sorted and not negative."""

    function: str
    axes: tuple[int, ...]
    keep_dims: bool = False

    def infer(self, input: Dims) -> Dims:
        if self.keep_dims:
            return tuple(1 if axis in self.axes else extent for axis, extent in enumerate(input))
        return tuple(extent for axis, extent in enumerate(input) if axis not in self.axes) or (1,)


class TopK(Layer, frozen=True):
    k: int

    def infer(self, input: Dims) -> list[Dims]:
        at_least(input[-1], self.k, Constraint.SLICE_IN_RANGE, "the last extent")
        return [(*input[:-1], self.k)] * 2
