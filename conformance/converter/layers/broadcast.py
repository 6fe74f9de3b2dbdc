"""Layers that combine tensors element by element."""

from conformance.converter.dims import Dims, agreed, agreed_dims
from conformance.converter.layers.base import Layer
from reference.hal import Constraint, Extent, format_shape


class Binary(Layer, frozen=True):
    """Its inputs have equal rank. `function` is the operator's name in lower case."""

    function: str

    def infer(self, a: Dims, b: Dims) -> Dims:
        def paired(x: Extent, y: Extent) -> Extent:
            if x == y or y == 1:
                return x
            if x == 1:
                return y
            return agreed(f"{format_shape(a)} and {format_shape(b)}", x, y, constraint=Constraint.BROADCASTABLE)

        return tuple(paired(x, y) for x, y in zip(a, b, strict=True))


class Select(Layer, frozen=True):
    def infer(self, condition: Dims, a: Dims, b: Dims) -> Dims:
        return agreed_dims("the inputs", [condition, a, b])
