"""Running a recurrent cell along a sequence, in one direction or both."""

from collections.abc import Callable
from typing import Any, Protocol

import jax.numpy as jnp

from reference.hal import Constraint, require
from reference.kernels._extents import require_shape
from reference.kernels._staging import scan
from reference.kernels.base import Op, Tensor

State = tuple[Tensor, ...]
"""The first part is also the cell's output."""


class Cell(Protocol):
    """An RNN's or an LSTM's cell. `prefix` picks its operands: "fw_" or "bw_" if there are two cells, or else ""."""

    def __call__(self, op: Op, prefix: str, x: Tensor, aux: Tensor | None) -> tuple[State, Callable[..., State]]:
        """Given one step's operands, the initial state and the function from (state, x, aux) to the next state."""


def unroll(op: Op, cell: Cell, prefix: str, inputs: Tensor, aux: Tensor | None = None) -> tuple[Tensor, State]:
    """The outputs of every step, and the last state. The backward cell starts from the end."""

    def time_first(x: Any) -> Any:
        return x if x is None or op.time_major else x.swapaxes(0, 1)

    inputs, aux = time_first(inputs), time_first(aux)
    initial, step = cell(op, prefix, inputs[0], None if aux is None else aux[0])
    op.accumulates(op.results.notes.terms * inputs.shape[0])

    def advance(state: State, given: tuple[Tensor, Tensor | None]) -> tuple[State, Tensor]:
        state = step(state, *given)
        return state, state[0]

    final, outputs = scan(advance, initial, (inputs, aux), reverse=prefix == "bw_")
    return time_first(outputs), final


def unroll_forward(op: Op, cell: Cell) -> list[Tensor]:
    """A unidirectional operator's outputs: the sequence, and the last state if it has outputs for that."""
    output, state = unroll(op, cell, "", op.input)
    return [output, *state] if op.output_count > 1 else [output]


def unroll_both_ways(op: Op, cell: Cell, aux_weights: list[Tensor | None]) -> list[Tensor]:
    """An auxiliary input with weights feeds both cells. Without weights, it is the backward cell's only input."""
    cross_linked = any(weights is not None for weights in aux_weights)
    complete = op.aux_input is not None and all(weights is not None for weights in aux_weights)
    detail = "auxiliary weights must be given for both directions, and together with aux_input"
    require(complete or not cross_linked, Constraint.OPTIONAL_GROUP, detail)
    if op.aux_input is not None:
        require_shape(op.aux_input.shape[:2], op.input.shape[:2], "aux_input")
        op.optional_if(op.aux_input.shape != op.input.shape)
    aux = op.aux_input if cross_linked else None
    backward_input = op.input if cross_linked or op.aux_input is None else op.aux_input
    forward, forward_state = unroll(op, cell, "fw_", op.input, aux)
    backward, backward_state = unroll(op, cell, "bw_", backward_input, aux)
    outputs = [jnp.concatenate([forward, backward], 2)] if op.merge_outputs else [forward, backward]
    return [*outputs, *forward_state, *backward_state] if op.output_count > 2 else outputs
