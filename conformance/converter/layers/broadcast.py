"""Layers that combine tensors element by element."""

from conformance.converter.dims import Dims, agreed_dims
from conformance.converter.layers.base import Layer
from reference.hal import Constraint, Extent, InvalidModel, format_shape


class Binary(Layer, frozen=True):
    """A function of two tensors of equal rank, with broadcasting. `function` is the operator's name in lower case."""

    function: str

    def infer(self, a: Dims, b: Dims) -> Dims:
        def paired(x: Extent, y: Extent) -> Extent:
            if x == y or y == 1:
                return x
            if x == 1:
                return y
            # An unknown extent is 1 or equal to the other, and either way the result is the other.
            if x is None:
                return y
            if y is None:
                return x
            detail = f"the shapes {format_shape(a)} and {format_shape(b)} cannot be broadcast together"
            raise InvalidModel(Constraint.BROADCASTABLE, detail)

        return tuple(paired(x, y) for x, y in zip(a, b, strict=True))


class Select(Layer, frozen=True):
    """Takes each element from `a` or `b`, as the condition says. Nothing is broadcast."""

    def infer(self, condition: Dims, a: Dims, b: Dims) -> Dims:
        return agreed_dims("the extents of the condition and of both inputs", [condition, a, b])
