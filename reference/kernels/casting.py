"""Changes of type."""

import jax.numpy as jnp

from reference.hal import OperandType
from reference.kernels._common import round_away
from reference.kernels.base import Effect, Op, Tensor, kernel


@kernel("CAST", Effect.CASTS, stored=True)
def cast(op: Op) -> Tensor:
    """Scales and zero points are ignored. As in Android, a fraction is cut off and 8 bits saturate."""
    target = op.encoding["output"].type
    if target.is_float or target is op.encoding["input"].type:
        return op.input
    whole = jnp.trunc(op.input.astype(jnp.float64))
    if target is OperandType.TENSOR_INT32:
        op.undefined_if(jnp.abs(whole + 0.5) > 2**31)
    return jnp.clip(whole, *target.bounds)


@kernel("DEQUANTIZE")
def dequantize(op: Op) -> Tensor:
    """A kernel is given real values, so nothing is left to do."""
    return op.input


@kernel("QUANTIZE", Effect.QUANTIZES, stored=True)
def quantize(op: Op) -> Tensor:
    """As in Android, the quotient is a float32, and is rounded before the zero point is added."""
    output = op.encoding["output"]
    quotient = (op.input.astype(jnp.float64) / output.scale).astype(jnp.float32)
    return jnp.clip(round_away(quotient) + output.zero_point, *output.type.bounds)
