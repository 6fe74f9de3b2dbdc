"""Functions of one tensor, element by element."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp

from reference.hal import Activation
from reference.kernels._common import activate
from reference.kernels.base import Effect, Op, Tensor, kernel


def of_each_element(operator: str, function: Callable[[Tensor], Tensor], effect: Effect = Effect.ROUNDS) -> None:
    """Register a kernel that applies `function` to its one input."""
    kernel(operator, effect)(lambda op: function(op.input))


of_each_element("RELU", partial(activate, Activation.RELU), Effect.PICKS)
of_each_element("RELU1", partial(activate, Activation.RELU1), Effect.CLAMPS)
of_each_element("RELU6", partial(activate, Activation.RELU6), Effect.CLAMPS)
of_each_element("ABS", jnp.abs, Effect.PICKS)
of_each_element("NEG", jnp.negative, Effect.PICKS)
of_each_element("FLOOR", jnp.floor, Effect.PICKS)
of_each_element("LOGICAL_NOT", jnp.logical_not, Effect.PICKS)
of_each_element("LOGISTIC", jax.nn.sigmoid)
of_each_element("TANH", jnp.tanh)
of_each_element("EXP", jnp.exp)
of_each_element("LOG", jnp.log)
of_each_element("SIN", jnp.sin)
of_each_element("SQRT", jnp.sqrt)


@kernel("RSQRT")
def rsqrt(op: Op) -> Tensor:
    op.undefined_if(op.input <= 0)
    return 1 / jnp.sqrt(op.input)


@kernel("ELU")
def elu(op: Op) -> Tensor:
    return jnp.maximum(0, op.input) + jnp.minimum(0, op.alpha * jnp.expm1(op.input))


@kernel("HARD_SWISH")
def hard_swish(op: Op) -> Tensor:
    return op.input * jnp.clip(op.input + 3, 0, 6) / 6
