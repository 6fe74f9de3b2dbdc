"""Matrix products."""

import jax.numpy as jnp
from jax import lax

from reference.kernels._common import matmul_t
from reference.kernels._extents import exact_quotient, require_shape, require_shapes
from reference.kernels._fixed_point import centred, with_bias_and_activation
from reference.kernels.base import Op, Tensor, kernel


@kernel("FULLY_CONNECTED", stored=True)
def fully_connected(op: Op) -> Tensor:
    units, input_size = op.filter.shape
    require_shapes(op, bias=[units])
    batches = exact_quotient(op.input.size, input_size, "the input's {} elements do not divide into rows of {}")
    op.accumulates(input_size)
    rows = centred(op, "input").reshape(batches, input_size)
    return with_bias_and_activation(op, matmul_t(rows, centred(op, "filter")))


@kernel("BATCH_MATMUL")
def batch_matmul(op: Op) -> Tensor:
    a = op.a.mT if op.adjoint_a else op.a
    b = op.b.mT if op.adjoint_b else op.b
    require_shape(b.shape[:-1], (*a.shape[:-2], a.shape[-1]), "b, without its columns,")
    op.accumulates(a.shape[-1])
    return jnp.matmul(a, b, precision=lax.Precision.HIGHEST)
