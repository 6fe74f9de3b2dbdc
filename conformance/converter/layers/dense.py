"""Matrix products."""

from typing import ClassVar

from conformance.converter.dims import Dims, agreed, agreed_dims, product, quotient
from conformance.converter.layers.base import Layer
from reference.hal import Shape


class Flatten(Layer, frozen=True):
    """The first input as rows as long as the second input's."""

    keeps_encoding: ClassVar[bool] = True
    takes_any_rank: ClassVar[bool] = True

    def infer(self, input: Shape, filter: Dims) -> Dims:
        return None if input is None else quotient(product(*input), filter[1], "the input into rows"), filter[1]


class FullyConnected(Layer, frozen=True):
    def infer(self, input: Dims, filter: Dims, bias: Dims) -> Dims:
        agreed("the input's and the filter's row lengths", input[1], filter[1])
        return input[0], agreed("the filter's and the bias's units", filter[0], bias[0])


class BatchMatMul(Layer, frozen=True):
    adjoint_a: bool = False
    adjoint_b: bool = False

    def infer(self, a: Dims, b: Dims) -> Dims:
        rows, inner_a = (a[-1], a[-2]) if self.adjoint_a else a[-2:]
        inner_b, columns = (b[-1], b[-2]) if self.adjoint_b else b[-2:]
        batches = agreed_dims("the batch extents", [a[:-2], b[:-2]])
        agreed("the inner extents", inner_a, inner_b)
        return *batches, rows, columns
