"""Whether our reading of one operator computes what LiteRT computes from the file.

The limits tell another meaning from another rounding. They are not those to which a target is held.
"""

import numpy as np

from reference.hal import Array, Operand, OperandType, format_shape

STEPS_OF_8_BITS, STEPS_OF_16_BITS = 3, 32
# As shares of the largest result. A hybrid layer, which has 8-bit weights on floats, rounds its input to 8 bits.
FLOAT32_ERROR, FLOAT16_ERROR, HYBRID_ERROR = 1e-3, 1e-2, 0.1


def disagreement(ours: Operand, theirs: Array, is_hybrid: bool) -> str | None:
    """How a result of ours differs from LiteRT's, if it does."""
    assert ours.data is not None
    theirs = np.atleast_1d(theirs).astype(np.float64)
    if ours.shape != theirs.shape:
        return f"ours gives {format_shape(ours.shape)}, where LiteRT gives {format_shape(theirs.shape)}"
    agrees = np.isclose(ours.data, theirs, rtol=0, atol=_allowed(ours, theirs, is_hybrid), equal_nan=True)
    if ours.type.is_float:  # what becomes of an overflow differs even between LiteRT's kernels
        agrees |= ~(np.isfinite(ours.data) & np.isfinite(theirs))
    if agrees.all():
        return None
    first = agrees.argmin()
    return f"ours gives {ours.data.flat[first]:.6g}, where LiteRT gives {theirs.flat[first]:.6g}"


def _allowed(ours: Operand, theirs: Array, is_hybrid: bool) -> float:
    if ours.type.is_quantized:
        return STEPS_OF_8_BITS if ours.type.dtype.itemsize == 1 else STEPS_OF_16_BITS
    if not ours.type.is_float:
        return 0
    share = HYBRID_ERROR if is_hybrid else FLOAT16_ERROR if ours.type is OperandType.TENSOR_FLOAT16 else FLOAT32_ERROR
    return share * float(np.max(np.abs(theirs), initial=1e-2, where=np.isfinite(theirs)))
