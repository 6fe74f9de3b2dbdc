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
        kept = tuple(extent for axis, extent in enumerate(input) if axis not in self.axes)
        return kept or (1,)  # NNAPI has no tensor of rank 0


class TopK(Layer, frozen=True):
    """Gives the `k` greatest values along the last axis, and their indices."""

    k: int

    def infer(self, input: Dims) -> list[Dims]:
        at_least(input[-1], self.k, Constraint.SLICE_IN_RANGE, "the last extent, from which k values are taken,")
        return [(*input[:-1], self.k)] * 2
