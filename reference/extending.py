"""What a plugin needs to define a vendor's operator. Importing it imports JAX."""

import re
from collections.abc import Sequence

from reference.hal import SIGNATURES, Constraint, Hal, OperandType, Parameter, require
from reference.hal.signature import Arithmetic
from reference.hal.signatures._terms import define, flag, form, integer, integers, output, real, types
from reference.hal.signatures._terms import tensor as operand
from reference.kernels.base import Effect, Op, kernel

__all__ = [
    "Constraint",
    "Effect",
    "Op",
    "flag",
    "integer",
    "integers",
    "kernel",
    "operand",
    "output",
    "real",
    "require",
    "vendor_operator",
]


def vendor_operator(
    name: str,
    inputs: Sequence[Parameter],
    outputs: Sequence[Parameter],
    tensor_types: Sequence[str],
    vendor: str = "a plugin",
    since: str = "1.2",
) -> None:
    """Give a new operator its signature. It also needs a `kernel`. HAL 1.2 is the first that has extensions."""
    if name in SIGNATURES or not re.fullmatch(r"[A-Z][A-Z0-9_]*", name):
        raise ValueError(f"{name!r} must be a new name, in capitals, digits and _")
    typings = types(*(OperandType["TENSOR_" + each.upper().removeprefix("TENSOR_")] for each in tensor_types))
    define(name, Hal(since), typings, form(inputs, *outputs), vendor=vendor, arithmetic=Arithmetic.GATHERED)
