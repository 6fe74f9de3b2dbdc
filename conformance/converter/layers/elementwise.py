"""Layers whose output is shaped like their input."""

from typing import ClassVar

from conformance.converter.dims import Dims
from conformance.converter.layers.base import Layer


class SameShape(Layer, frozen=True):
    """The base of the layers that have one input, and one output of the same shape."""

    def infer(self, input: Dims) -> Dims:
        return input


class Clamp(SameShape, frozen=True):
    """Keeps real values between two bounds: a RELU, RELU1 or RELU6, fused or not."""

    keeps_encoding: ClassVar[bool] = True
    low: float
    high: float


class Unary(SameShape, frozen=True):
    """`function` is the operator's name in lower case, such as "logistic", "cast" or "quantize"."""

    function: str
    alpha: float | None = None
