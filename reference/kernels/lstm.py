"""Long short-term memory, in floating point."""

from collections.abc import Callable, Sequence

import jax.numpy as jnp
from jax import lax

from reference.hal import Activation, Constraint, require
from reference.kernels._common import activate, clamp, matmul_t
from reference.kernels._extents import require_shapes
from reference.kernels._sequences import State, unroll_both_ways, unroll_forward
from reference.kernels.base import Op, Tensor, kernel

GATES = ("input", "forget", "cell", "output")
PEEPHOLE_GATES = ("input", "forget", "output")


def gates_of(op: Op, prefix: str = "") -> tuple[str, ...]:
    """Without weights of its own, the input gate is coupled to the forget gate (CIFG)."""
    return GATES if op[prefix + "input_to_input"] is not None else GATES[1:]


def check_cell(op: Op, prefix: str, x: Tensor, aux: Tensor | None = None) -> None:
    """Refuse a cell whose operands do not fit each other, or one step's input `x`."""
    batches, input_size = x.shape
    units = op[prefix + "input_to_output"].shape[0]
    projection = op[prefix + "projection_weights"] if op.has(prefix + "projection_weights") else None
    output_size = units if projection is None else projection.shape[0]
    check_gates(op, prefix, "input_to_{}", (units, input_size))
    check_gates(op, prefix, "recurrent_to_{}", (units, output_size))
    check_gates(op, prefix, "{}_bias", (units,))
    check_gates(op, prefix, "cell_to_{}", (units,), optional=True, among=PEEPHOLE_GATES)
    check_gates(op, prefix, "{}_norm", (units,), optional=True)
    if op.has("aux_input"):
        check_gates(op, prefix, "aux_to_{}", (units, 0 if aux is None else aux.shape[1]), optional=aux is None)
    shapes: dict[str, tuple[int, ...]] = {}
    if op.has(prefix + "projection_bias"):
        has_stray_bias = op[prefix + "projection_bias"] is not None and projection is None
        require(not has_stray_bias, Constraint.OPTIONAL_GROUP, "a projection bias is given without projection weights")
        shapes = {"projection_weights": (output_size, units), "projection_bias": (output_size,)}
    shapes |= {"output_state": (batches, output_size), "cell_state": (batches, units)}
    require_shapes(op, **{prefix + name: shape for name, shape in shapes.items()})
    op.accumulates(input_size + output_size + units)


def check_gates(
    op: Op, prefix: str, pattern: str, shape: tuple[int, ...], optional: bool = False, among: Sequence[str] = GATES
) -> None:
    """Every gate in use must have the operand that `pattern` names, in this shape. If `optional`, none need have it."""
    names = {gate: prefix + pattern.format(gate) for gate in among}
    if not op.has(names["forget"]):
        return
    given = {gate for gate, name in names.items() if op[name] is not None}
    in_use = names.keys() & gates_of(op, prefix)
    is_complete = given == in_use
    detail = f"{prefix}{pattern.format('*')} is given for the gates {sorted(given)}, but must be for {sorted(in_use)}"
    require(is_complete or (optional and not given), Constraint.OPTIONAL_GROUP, detail)
    require_shapes(op, **dict.fromkeys(names.values(), shape))


def lstm_cell(op: Op, prefix: str, x: Tensor, aux: Tensor | None) -> tuple[State, Callable[..., State]]:
    """The Cell of the float LSTMs. Its state is (output, cell state)."""
    check_cell(op, prefix, x, aux)

    def clip(x: Tensor, limit: float) -> Tensor:
        return clamp(x, -limit, limit) if limit else x

    def step(state: State, x: Tensor, aux: Tensor | None) -> State:
        output, cell = state

        def gate(name: str, cell: Tensor) -> Tensor:
            total = matmul_t(x, op[f"{prefix}input_to_{name}"]) + matmul_t(output, op[f"{prefix}recurrent_to_{name}"])
            if aux is not None:
                total += matmul_t(aux, op[f"{prefix}aux_to_{name}"])
            if name in PEEPHOLE_GATES and (peephole := op[f"{prefix}cell_to_{name}"]) is not None:
                total += peephole * cell
            if (norm := op[f"{prefix}{name}_norm"]) is not None:
                deviation = total - total.mean(1, keepdims=True)
                total = norm * deviation * lax.rsqrt((deviation**2).mean(1, keepdims=True) + 1e-8)
            activation = op.activation if name == "cell" else Activation.SIGMOID
            return activate(activation, total + op[f"{prefix}{name}_bias"])

        forget = gate("forget", cell)
        input_gate = gate("input", cell) if "input" in gates_of(op, prefix) else 1 - forget
        new_cell = clip(forget * cell + input_gate * gate("cell", cell), op.cell_clip)
        hidden = gate("output", new_cell) * activate(op.activation, new_cell)
        if (weights := op[prefix + "projection_weights"]) is not None:
            bias = op[prefix + "projection_bias"]
            hidden = clip(matmul_t(hidden, weights) + (0 if bias is None else bias), op.projection_clip)
        return hidden, new_cell

    return (op[prefix + "output_state"], op[prefix + "cell_state"]), step


@kernel("LSTM")
def lstm(op: Op) -> list[Tensor]:
    initial, step = lstm_cell(op, "", op.input, None)
    output, cell = step(initial, op.input, None)
    scratch = jnp.zeros((cell.shape[0], len(gates_of(op)) * cell.shape[1]), cell.dtype)
    return [scratch, output, cell, output]


@kernel("UNIDIRECTIONAL_SEQUENCE_LSTM")
def unidirectional_sequence_lstm(op: Op) -> list[Tensor]:
    return unroll_forward(op, lstm_cell)


@kernel("BIDIRECTIONAL_SEQUENCE_LSTM")
def bidirectional_sequence_lstm(op: Op) -> list[Tensor]:
    return unroll_both_ways(op, lstm_cell, [op.fw_aux_to_forget, op.bw_aux_to_forget])
