"""Matrix products."""

from typing import ClassVar

from conformance.converter.dims import Dims, agreed, agreed_dims, product, quotient
from conformance.converter.layers.base import Layer
from reference.hal import Shape


class Flatten(Layer, frozen=True):
    """Reshapes the input to a matrix whose rows are as long as the filter's."""

    keeps_encoding: ClassVar[bool] = True
    takes_any_rank: ClassVar[bool] = True

    def infer(self, input: Shape, filter: Dims) -> Dims:
        row_length = filter[1]
        if input is None:
            return None, row_length
        rows = quotient(product(*input), row_length, "the input's {} elements do not divide into rows of {}")
        return rows, row_length


class FullyConnected(Layer, frozen=True):
    """Takes [batches, input size] to [batches, units]. Its filter is [units, input size]."""

    def infer(self, input: Dims, filter: Dims, bias: Dims) -> Dims:
        agreed("the input's and the filter's row lengths", input[1], filter[1])
        return input[0], agreed("the numbers of filter rows and of biases", filter[0], bias[0])


class BatchMatMul(Layer, frozen=True):
    """Multiplies the matrices in the last two axes, of which an `adjoint` one is transposed first."""

    adjoint_a: bool = False
    adjoint_b: bool = False

    def infer(self, a: Dims, b: Dims) -> Dims:
        rows, inner_a = (a[-1], a[-2]) if self.adjoint_a else a[-2:]
        inner_b, columns = (b[-1], b[-2]) if self.adjoint_b else b[-2:]
        batches = agreed_dims("the batch extents of a and b", [a[:-2], b[:-2]])
        agreed("the columns of a and the rows of b", inner_a, inner_b)
        return *batches, rows, columns
