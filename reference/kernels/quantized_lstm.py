"""Long short-term memory in integers. A gate takes 12 fraction bits and gives 15."""

import math

import jax.numpy as jnp
import numpy as np
from jax import lax

from reference.hal import Array, Constraint, require
from reference.kernels._common import clamp, matmul_t, round_away, rows_of
from reference.kernels._fixed_point import centred, rescale, saturate
from reference.kernels._gate_tables import ONE, sigmoid_table, tanh_table
from reference.kernels._staging import reused
from reference.kernels.base import Op, Tensor, kernel
from reference.kernels.lstm import PEEPHOLE_GATES, check_cell, gates_of


@reused
def look_up(table: Array, x: Tensor) -> Tensor:
    """A gate table's entry for each value, which is first saturated to 16 bits."""
    return rows_of(table, saturate(x).astype(jnp.int32) + 2**15).astype(jnp.float64)


def times(a: Tensor, b: Tensor) -> Tensor:
    """The product with a 15-bit fraction, ties up."""
    return jnp.floor(a * b / 2**15 + 0.5)


@kernel("QUANTIZED_16BIT_LSTM", stored=True)
def quantized_16bit_lstm(op: Op) -> list[Tensor]:
    """Android joins the operands input first, but the weights recurrent first. Its vectors hold drivers to that."""
    check_cell(op, "", op.input)
    operands = jnp.hstack([centred(op, "input"), centred(op, "output_state")])

    def gate(name: str) -> Tensor:
        weights = jnp.hstack([centred(op, f"recurrent_to_{name}"), centred(op, f"input_to_{name}")])
        total = matmul_t(operands, weights)
        total = rescale(total + op[f"{name}_bias"], op.encoding[f"{name}_bias"].scale * 2**12)
        return look_up(tanh_table(3) if name == "cell" else sigmoid_table(), total)

    added = round_away(times(gate("input"), gate("cell")) / 2**4)
    kept = times(gate("forget"), op.cell_state)
    cell = saturate(added + kept)
    output = times(gate("output"), look_up(tanh_table(3), 2 * cell))
    return [cell, saturate(round_away(output / 2**8), 8) + 128]


@kernel("QUANTIZED_LSTM", stored=True)
def quantized_lstm(op: Op) -> list[Tensor]:
    check_cell(op, "", op.input)
    scale = {name: np.float32(encoding.scale) for name, encoding in op.encoding.items()}
    cell_bits = min(max(round(math.log2(scale["cell_state"])) + 15, 0), 6)
    # The text allows the states any scales, but says how to compute only with the usual ones.
    is_power_of_two = abs(math.log2(scale["cell_state"]) + 15 - cell_bits) < 1e-3
    states = {"output": "output_state", "output_state_out": "output_state", "cell_state_out": "cell_state"}
    is_usual = is_power_of_two and all(op.encoding[new] == op.encoding[old] for new, old in states.items())
    op.optional_if(not is_usual)
    for name in gates_of(op):
        require(op[f"{name}_gate_scale"] > 0, Constraint.PARAMETER_RANGE, f"{name}_gate_scale is not positive")
    # In these forms Android's code departs from the HAL's text, which the kernel follows.
    departs = op.cell_to_forget is not None or op.forget_norm is None or op.hidden_zero_point or op.projection_clip
    op.undefined_if(bool(departs) or not is_usual)

    def gate(name: str, cell: Tensor) -> Tensor:
        def term(products: Tensor, weights: str, operand: str) -> Tensor:
            """Products of the named weights and operand, in the gate's own scale."""
            multiplier = scale[weights] * scale[operand] / np.float32(op[f"{name}_gate_scale"])
            return rescale(products, np.float64(multiplier))

        from_input, recurrent, peephole = f"input_to_{name}", f"recurrent_to_{name}", f"cell_to_{name}"
        norm, bias = op[f"{name}_norm"], op[f"{name}_bias"]
        # With layer normalization, the bias is added after it instead.
        products = matmul_t(centred(op, "input"), op[from_input]) + (bias if norm is None else 0)
        total = saturate(term(products, from_input, "input"))
        products = matmul_t(centred(op, "output_state"), op[recurrent])
        total = saturate(total + term(products, recurrent, "output_state"))
        if name in PEEPHOLE_GATES and op[peephole] is not None:
            total = saturate(total + term(op[peephole] * cell, peephole, "cell_state"))
        if norm is not None:
            normalized = round_away((standardize(total) * norm + bias) / 2**10)
            total = rescale(normalized, np.float64(scale[f"{name}_norm"]) * 2**12)
        return look_up(tanh_table(3) if name == "cell" else sigmoid_table(), total)

    forget = gate("forget", op.cell_state)
    input_gate = gate("input", op.cell_state) if "input" in gates_of(op) else ONE - forget
    kept = forget * op.cell_state / 2**15
    added = input_gate * gate("cell", op.cell_state) / 2 ** (15 + cell_bits)
    cell = saturate(round_away(kept) + round_away(added))
    if (limit := np.floor(op.cell_clip / scale["cell_state"])) > 0:
        cell = clamp(cell, -limit, limit)
    hidden = rescale(gate("output", cell) * look_up(tanh_table(cell_bits), cell), 2**-30 / op.hidden_scale)
    output = saturate(hidden + op.hidden_zero_point, 8)
    if op.projection_weights is not None:
        total = matmul_t(output - op.hidden_zero_point, op.projection_weights)
        total += 0 if op.projection_bias is None else op.projection_bias
        steps = rescale(total, np.float64(scale["projection_weights"] * np.float32(op.hidden_scale) / scale["output"]))
        if (limit := np.floor(op.projection_clip / scale["output"])) > 0:
            steps = clamp(steps, -limit, limit)
        output = saturate(steps + op.encoding["output"].zero_point, 8)
    return [output, cell, output]


@reused
def standardize(x: Tensor) -> Tensor:
    """Each row less its mean and over its deviation, with 10 fraction bits."""
    mean = jnp.trunc(x.sum(1, keepdims=True) * 2**10 / x.shape[1])
    mean_square = (x * x).sum(1, keepdims=True) * (2**20 // x.shape[1])
    variance = jnp.maximum(1, jnp.floor((mean_square - mean * mean) / 2**20))
    # Android's reciprocal square root keeps this many more bits, and so rounds twice.
    guard = 1 << jnp.maximum(0, 12 - ((lax.clz(variance.astype(jnp.int32)) - 1) >> 1))
    return round_away(jnp.floor((x * 2**10 - mean) * guard / jnp.sqrt(variance) + 0.5) / guard)
