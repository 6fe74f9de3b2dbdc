"""Functions of several tensors, element by element."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import lax

from reference.kernels._common import activate
from reference.kernels._extents import broadcastable, require_shapes
from reference.kernels.base import Effect, Op, Tensor, kernel

Binary = Callable[[Tensor, Tensor], Tensor]


def of_each_pair(operator: str, function: Binary, effect: Effect = Effect.PICKS) -> None:
    """Register a kernel that applies `function` to its two inputs, broadcast together."""
    kernel(operator, effect)(lambda op: function(*broadcastable(op.a, op.b)))


def arithmetic(operator: str, function: Binary) -> None:
    """Register a broadcasting kernel that has a fused activation. An int32 result that overflows is undefined."""

    @kernel(operator)
    def definition(op: Op) -> Tensor:
        a, b = broadcastable(op.a, op.b)
        if a.dtype == jnp.int32:
            op.undefined_if(jnp.abs(function(a.astype(jnp.int64), b.astype(jnp.int64))) >= 2**31)
        return activate(op.activation, function(a, b))


arithmetic("ADD", jnp.add)
arithmetic("SUB", jnp.subtract)
arithmetic("MUL", jnp.multiply)
of_each_pair("POW", jnp.power, Effect.ROUNDS)
of_each_pair("MAXIMUM", jnp.maximum)
of_each_pair("MINIMUM", jnp.minimum)
of_each_pair("LOGICAL_AND", jnp.logical_and)
of_each_pair("LOGICAL_OR", jnp.logical_or)
of_each_pair("EQUAL", jnp.equal)
of_each_pair("NOT_EQUAL", jnp.not_equal)
of_each_pair("LESS", jnp.less)
of_each_pair("LESS_EQUAL", jnp.less_equal)
of_each_pair("GREATER", jnp.greater)
of_each_pair("GREATER_EQUAL", jnp.greater_equal)


@kernel("DIV")
def div(op: Op) -> Tensor:
    a, b = broadcastable(op.a, op.b)
    op.undefined_if(b == 0)
    if a.dtype == jnp.int32:
        return jnp.where(b == 0, 0, a // b)
    return activate(op.activation, a / b)


@kernel("PRELU")
def prelu(op: Op) -> Tensor:
    x, alpha = broadcastable(op.input, op.alpha)
    return jnp.where(x < 0, alpha * x, x)


@kernel("SELECT", Effect.COPIES)
def select(op: Op) -> Tensor:
    require_shapes(op, a=op.condition.shape, b=op.condition.shape)
    return lax.select(op.condition, op.a, op.b)
