"""Matrix products."""

from reference.hal.enums import Hal
from reference.hal.signature import Arithmetic, Product, Role
from reference.hal.signatures._terms import (
    ACTIVATION,
    BATCH,
    F16,
    F32,
    FLOATS_AND_QUANT8,
    I32,
    Q8_SIGNED,
    SMALL_OUTPUT_SCALE,
    define,
    flag,
    form,
    output,
    tensor,
    types,
)

MATRICES = range(2, 5)
ADJOINTS = [flag(name, optional_in_the_text=True) for name in ("adjoint_a", "adjoint_b")]

define(
    "FULLY_CONNECTED",
    Hal.V1_0,
    FLOATS_AND_QUANT8,
    form(
        [
            tensor("input", MATRICES, empty_axes=BATCH),
            tensor("filter", 2),
            tensor("bias", 1, Role.BIAS, quantization=Product("input", "filter")),
            ACTIVATION,
        ],
        output(2),
    ),
    SMALL_OUTPUT_SCALE,
    arithmetic=Arithmetic.GATHERED,
)
define(
    "BATCH_MATMUL",
    Hal.AIDL2,
    types(F32, F16, I32, Q8_SIGNED),
    form([tensor("a", MATRICES), tensor("b", MATRICES), *ADJOINTS], output(MATRICES)),
    arithmetic=Arithmetic.GATHERED,
)
