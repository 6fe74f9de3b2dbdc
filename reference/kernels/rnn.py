"""Recurrent layers without gates."""

from collections.abc import Callable

import jax.numpy as jnp

from reference.hal import Activation
from reference.kernels._common import activate, matmul_t
from reference.kernels._extents import exact_quotient, require_shapes
from reference.kernels._sequences import State, unroll_both_ways, unroll_forward
from reference.kernels.base import Op, Tensor, kernel


def rnn_cell(op: Op, prefix: str, x: Tensor, aux: Tensor | None) -> tuple[State, Callable[..., State]]:
    """The Cell of the plain RNNs. Its state is its last output."""
    weights, recurrent_weights = op[prefix + "weights"], op[prefix + "recurrent_weights"]
    bias, initial = op[prefix + "bias"], op[prefix + "state"]
    aux_weights = None if aux is None else op[prefix + "aux_weights"]
    batches, input_size = x.shape
    units = weights.shape[0]
    shapes: dict[str, tuple[int, ...]] = {"weights": (units, input_size), "recurrent_weights": (units, units)}
    if aux is not None:
        shapes["aux_weights"] = (units, aux.shape[1])
    shapes |= {"bias": (units,), "state": (batches, units)}
    require_shapes(op, **{prefix + name: shape for name, shape in shapes.items()})
    op.accumulates(input_size + units)
    op.optional_if(op.activation == Activation.TANH)

    def step(state: State, x: Tensor, aux: Tensor | None) -> State:
        total = matmul_t(x, weights) + matmul_t(state[0], recurrent_weights) + bias
        if aux is not None and aux_weights is not None:
            total += matmul_t(aux, aux_weights)
        return (activate(op.activation, total),)

    return (initial,), step


@kernel("RNN")
def rnn(op: Op) -> State:
    initial, step = rnn_cell(op, "", op.input, None)
    (output,) = step(initial, op.input, None)
    return output, output  # the new state is the output


@kernel("UNIDIRECTIONAL_SEQUENCE_RNN")
def unidirectional_sequence_rnn(op: Op) -> list[Tensor]:
    return unroll_forward(op, rnn_cell)


@kernel("BIDIRECTIONAL_SEQUENCE_RNN")
def bidirectional_sequence_rnn(op: Op) -> list[Tensor]:
    return unroll_both_ways(op, rnn_cell, [op.fw_aux_weights, op.bw_aux_weights])


@kernel("SVDF")
def svdf(op: Op) -> list[Tensor]:
    """The state is Android's, one cell per filter longer than the HAL's text says: the last is for the new entry."""
    batches, input_size = op.input.shape
    filters, memory_size = op.time_weights.shape
    units = exact_quotient(filters, op.rank, "the number of filters, {}, is not a multiple of the rank, {}")
    require_shapes(op, feature_weights=[filters, input_size], bias=[units], state=[batches, filters * memory_size])
    op.accumulates(input_size + memory_size * op.rank)
    op.optional_if(op.activation == Activation.TANH)
    past = op.state.reshape(batches, filters, memory_size)[..., :-1]
    memory = jnp.concatenate([past, matmul_t(op.input, op.feature_weights)[..., None]], 2)
    output = (memory * op.time_weights).reshape(batches, units, op.rank * memory_size).sum(2)
    state = jnp.pad(memory[..., 1:], [(0, 0), (0, 0), (0, 1)]).reshape(op.state.shape)
    return [state, activate(op.activation, output if op.bias is None else output + op.bias)]
