"""Long short-term memory, in floating point and quantized."""

from reference.hal.enums import Hal, OperandType
from reference.hal.signature import Arithmetic, Feature, Fixed, Like, Parameter, Product, Role
from reference.hal.signatures._terms import (
    FLOATS,
    I32,
    NON_NEGATIVE,
    POSITIVE,
    Q8,
    Q8_SIGNED,
    Q8_SYMM,
    Q16_SYMM,
    define,
    extended,
    flag,
    form,
    integer,
    one_of,
    output,
    real,
    tensor,
    types,
)

GATES = ("input", "forget", "cell", "output")
CONTROLS = [
    integer("activation", one_of(0, 1, 3, 4, 6)),
    real("cell_clip", NON_NEGATIVE),
    real("projection_clip", NON_NEGATIVE),
]
PARALLEL_LINKING = Feature(
    "an auxiliary input without auxiliary weights",
    Hal.V1_3,
    lambda op: op.aux_input is not None and op.fw_aux_to_forget is None,
)
Type = Role | OperandType


def per_gate(
    pattern: str, rank: int, type: Type = Role.TENSOR, optional: tuple[str, ...] = ("input",)
) -> list[Parameter]:
    """One tensor for each gate, named by the pattern. Those of the `optional` gates may be omitted."""
    return [tensor(pattern.format(gate), rank, type, optional=gate in optional) for gate in GATES]


def cell(
    prefix: str = "", matrix: Type = Role.TENSOR, peephole: Type = Role.TENSOR, bias: Type = Role.TENSOR
) -> list[Parameter]:
    """The weights and biases of one direction, in the HAL's order."""
    return [
        *per_gate(prefix + "input_to_{}", 2, matrix),
        *per_gate(prefix + "recurrent_to_{}", 2, matrix),
        *(tensor(f"{prefix}cell_to_{gate}", 1, peephole, optional=True) for gate in ("input", "forget", "output")),
        *per_gate(prefix + "{}_bias", 1, bias),
        tensor(prefix + "projection_weights", 2, matrix, optional=True),
        tensor(prefix + "projection_bias", 1, bias, optional=True),
    ]


def layer_norm(prefix: str = "", type: Type = Role.TENSOR) -> list[Parameter]:
    """The weights of layer normalization, all of which may be omitted."""
    return per_gate(prefix + "{}_norm", 1, type, optional=GATES)


def states(pattern: str = "{}") -> list[Parameter]:
    """The two states that a cell carries from step to step."""
    return [tensor(pattern.format(name), 2) for name in ("output_state", "cell_state")]


SEQUENCE = [tensor("input", 3), *cell(), *states(), *CONTROLS, flag("time_major"), *layer_norm()]
BOTH_WAYS = [
    tensor("input", 3),
    *cell("fw_"),
    *cell("bw_"),
    *states("fw_{}"),
    *states("bw_{}"),
    tensor("aux_input", 3, optional=True),
    *per_gate("fw_aux_to_{}", 2, optional=GATES),
    *per_gate("bw_aux_to_{}", 2, optional=GATES),
    *CONTROLS,
    flag("merge_outputs"),
    flag("time_major"),
    *layer_norm("fw_"),
    *layer_norm("bw_"),
]
BACKWARD = tensor("bw_output", 3)
FINAL_STATES = [*states("fw_{}_out"), *states("bw_{}_out")]

define(
    "LSTM",
    Hal.V1_0,
    FLOATS,
    extended(
        form(
            [tensor("input", 2), *cell(), *states(), *CONTROLS],
            tensor("scratch", 2, specified=False),
            *states("{}_out"),
            output(2),
        ),
        layer_norm(),
    ),
    arithmetic=Arithmetic.GATHERED,
)
define(
    "UNIDIRECTIONAL_SEQUENCE_LSTM",
    Hal.V1_2,
    FLOATS,
    form(SEQUENCE, output(3)) + form(SEQUENCE, output(3), *states("{}_out"), since=Hal.V1_3),
    arithmetic=Arithmetic.GATHERED,
)
define(
    "BIDIRECTIONAL_SEQUENCE_LSTM",
    Hal.V1_2,
    FLOATS,
    form(BOTH_WAYS, output(3))
    + form(BOTH_WAYS, output(3), BACKWARD)
    + form(BOTH_WAYS, output(3), *FINAL_STATES, since=Hal.V1_3)
    + form(BOTH_WAYS, output(3), BACKWARD, *FINAL_STATES, since=Hal.V1_3),
    PARALLEL_LINKING,
    arithmetic=Arithmetic.GATHERED,
)

UNIT_RANGE, CELL_RANGE = Fixed(1 / 128, 128), Fixed(2**-11)

define(
    "QUANTIZED_16BIT_LSTM",
    Hal.V1_2,
    types(Q8),
    form(
        [
            tensor("input", 2, quantization=UNIT_RANGE),
            tensor("input_to_input", 2),
            *(tensor(f"input_to_{gate}", 2, quantization=Like("input_to_input")) for gate in GATES[1:]),
            *(tensor(f"recurrent_to_{gate}", 2, quantization=Like("input_to_input")) for gate in GATES),
            *(tensor(f"{gate}_bias", 1, I32, quantization=Product("input", "input_to_input")) for gate in GATES),
            tensor("cell_state", 2, Q16_SYMM, quantization=CELL_RANGE),
            tensor("output_state", 2, quantization=UNIT_RANGE),
        ],
        tensor("cell_state_out", 2, Q16_SYMM, quantization=CELL_RANGE),
        output(2, quantization=UNIT_RANGE),
    ),
    arithmetic=Arithmetic.GATHERED,
)
define(
    "QUANTIZED_LSTM",
    Hal.V1_3,
    types(Q8_SIGNED),
    form(
        [
            tensor("input", 2),
            *cell(matrix=Q8_SYMM, peephole=Q16_SYMM, bias=I32),
            tensor("output_state", 2),
            tensor("cell_state", 2, Q16_SYMM),
            *layer_norm(type=Q16_SYMM),
            real("cell_clip", optional_in_the_text=True, default=0.0),
            real("projection_clip", optional_in_the_text=True, default=0.0),
            *(real(f"{gate}_gate_scale") for gate in GATES),
            integer("hidden_zero_point"),
            real("hidden_scale", POSITIVE),
        ],
        tensor("output_state_out", 2, quantization=Like("output_state", is_required=False)),
        tensor("cell_state_out", 2, Q16_SYMM, quantization=Like("cell_state", is_required=False)),
        output(2, quantization=Like("output_state", is_required=False)),
    ),
    arithmetic=Arithmetic.GATHERED,
)
