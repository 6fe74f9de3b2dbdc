"""Scaling each element by a statistic of its neighbours."""

import jax
import jax.numpy as jnp
from jax import lax

from reference.hal import Hal
from reference.kernels._common import in_either_layout
from reference.kernels._extents import axis_of, surely_less
from reference.kernels.base import Op, Tensor, kernel


def summed_axis(op: Op) -> int:
    """The operation's axis, counted from the front. It also notes that each result sums over that axis."""
    axis = axis_of(op.axis, op.input.ndim)
    op.accumulates(op.input.shape[axis])
    return axis


@kernel("SOFTMAX")
def softmax(op: Op) -> Tensor:
    return jax.nn.softmax(op.input * op.beta, summed_axis(op))


@kernel("LOG_SOFTMAX")
def log_softmax(op: Op) -> Tensor:
    return jax.nn.log_softmax(op.input * op.beta, summed_axis(op))


@kernel("L2_NORMALIZATION")
def l2_normalization(op: Op) -> Tensor:
    norm = jnp.sqrt(jnp.sum(op.input**2, summed_axis(op), keepdims=True))
    op.undefined_if(norm == 0, before=Hal.V1_3)
    op.undefined_if((norm > 0) & (norm < 1e-6))  # Android divides by no less, which the HAL does not say
    return op.input / jnp.where(norm == 0, 1, norm)


@kernel("LOCAL_RESPONSE_NORMALIZATION")
def local_response_normalization(op: Op) -> Tensor:
    op.optional_if(op.bias == 0)  # the HAL forbids it, but Android computes it
    axis = summed_axis(op)
    rank = op.input.ndim
    radius = op.input.shape[axis] if surely_less(op.input.shape[axis], op.radius) else op.radius
    reach = [radius if each == axis else 0 for each in range(rank)]
    window = [2 * cells + 1 for cells in reach]
    pads = [(cells, cells) for cells in reach]
    squares = lax.reduce_window(op.input**2, op.input.dtype.type(0), lax.add, window, [1] * rank, pads)
    return op.input / (op.bias + op.alpha * squares) ** op.beta


@kernel("INSTANCE_NORMALIZATION")
@in_either_layout
def instance_normalization(op: Op) -> Tensor:
    op.accumulates(op.input.shape[1] * op.input.shape[2])
    deviation = op.input - op.input.mean((1, 2), keepdims=True)
    variance = (deviation**2).mean((1, 2), keepdims=True)
    return deviation * op.gamma / jnp.sqrt(variance + op.epsilon) + op.beta
