"""Long short-term memory. The HAL passes states in and out; TFLite updates variables."""

from dataclasses import replace
from typing import Any

import numpy as np

from conformance.tflite.exporting._common import SIGNED, exporter
from conformance.tflite.exporting.rnn import with_states
from conformance.tflite.exporting.subgraph import Inexpressible, Subgraph, Tensor
from reference.hal import Activation, Call, Constraint, Operand, OperandType, require

GATES = ("input", "forget", "cell", "output")
BASIC_KERNEL = 1


def per_gate(op: Call, pattern: str) -> list[Tensor | None]:
    """For each gate, the operand whose name is `pattern` with the gate's name filled in."""
    return [op[pattern.format(gate)] for gate in GATES]


def cell_weights(op: Call, prefix: str = "") -> list[Tensor | None]:
    """One cell's weights and biases, in the order of TFLite's inputs."""
    return [
        *per_gate(op, prefix + "input_to_{}"),
        *per_gate(op, prefix + "recurrent_to_{}"),
        *(op[f"{prefix}cell_to_{gate}"] for gate in ("input", "forget", "output")),
        *per_gate(op, prefix + "{}_bias"),
        op[prefix + "projection_weights"],
        op[prefix + "projection_bias"],
    ]


def state_variables(op: Call, graph: Subgraph, prefix: str = "") -> list[Tensor]:
    """New variables that start as one cell's output state and cell state."""
    return [graph.variable(op[prefix + name]) for name in ("output_state", "cell_state")]


def lstm_options(op: Call) -> dict[str, Any]:
    """The options that every float LSTM builtin has."""
    if op.activation == Activation.SIGMOID:
        raise Inexpressible("TFLite has no fused sigmoid activation")
    return dict(fused_activation_function=op.activation, cell_clip=op.cell_clip, proj_clip=op.projection_clip)


@exporter("LSTM")
def lstm(op: Call, graph: Subgraph) -> list[Tensor]:
    output_state, cell_state = state_variables(op, graph)
    output = graph.add(
        "LSTM", op.input, *cell_weights(op), output_state, cell_state, *per_gate(op, "{}_norm"), **lstm_options(op)
    )
    # TFLite keeps its scratch buffer to itself, and only the shape is specified.
    gates = [cell_state for weights in per_gate(op, "input_to_{}") if weights]
    return [graph.add("CONCATENATION", *gates, axis=1), output_state, cell_state, output]


@exporter("UNIDIRECTIONAL_SEQUENCE_LSTM")
def unidirectional_sequence_lstm(op: Call, graph: Subgraph) -> list[Tensor]:
    variables = state_variables(op, graph)
    inputs = [op.input, *cell_weights(op), *variables, *per_gate(op, "{}_norm")]
    sequence = graph.add(op.operator, *inputs, time_major=op.time_major, **lstm_options(op))
    return with_states(op, [sequence], variables)


@exporter("BIDIRECTIONAL_SEQUENCE_LSTM")
def bidirectional_sequence_lstm(op: Call, graph: Subgraph) -> list[Tensor]:
    if any(per_gate(op, "fw_{}_norm") + per_gate(op, "bw_{}_norm")):
        raise Inexpressible("TFLite's bidirectional LSTM has no layer normalization")
    if op.fw_recurrent_to_output.shape == op.bw_recurrent_to_output.shape:
        return with_states(op, *both_ways(op, graph, "fw_", "bw_", op.merge_outputs))
    # The builtin wants its two cells of one size, so each cell runs both ways, and half of the results are dropped.
    is_linked_alike = (op.fw_aux_to_forget is None) == (op.bw_aux_to_forget is None)
    require(is_linked_alike, Constraint.OPTIONAL_GROUP, "only one of the cells has auxiliary weights")
    (forward, _), forward_states = both_ways(op, graph, "fw_", "fw_", merge=False)
    (_, backward), backward_states = both_ways(op, graph, "bw_", "bw_", merge=False)
    sequences = [graph.add("CONCATENATION", forward, backward, axis=2)] if op.merge_outputs else [forward, backward]
    return with_states(op, sequences, forward_states[:2] + backward_states[2:])


def both_ways(op: Call, graph: Subgraph, forward: str, backward: str, merge: bool) -> tuple[list[Tensor], list[Tensor]]:
    """The sequences and the final states of the cells whose parameters have these prefixes."""
    variables = state_variables(op, graph, forward) + state_variables(op, graph, backward)
    auxiliary = [op.aux_input, *per_gate(op, forward + "aux_to_{}"), *per_gate(op, backward + "aux_to_{}")]
    sequences = graph.add_several(
        op.operator,
        [op.input, *cell_weights(op, forward), *cell_weights(op, backward), *variables, *auxiliary],
        [op.input] * (1 if merge else 2),
        merge_outputs=merge,
        time_major=op.time_major,
        **lstm_options(op),
    )
    return sequences, variables


@exporter("QUANTIZED_LSTM")
def quantized_lstm(op: Call, graph: Subgraph) -> list[Tensor]:
    """The integer kernel reads its weights while it prepares, and its inner scales from five tensors without data."""
    weights = [None if tensor is None else graph.constant(graph.values(tensor), tensor) for tensor in cell_weights(op)]
    variables = state_variables(op, graph)
    output = graph.add(
        "LSTM",
        op.input,
        *weights,
        *variables,
        *per_gate(op, "{}_norm"),
        like=op.output_state,
        fused_activation_function=Activation.TANH,
        cell_clip=op.cell_clip,
        proj_clip=op.projection_clip,
    )
    inner = [Operand(OperandType.TENSOR_QUANT16_SYMM, scale=op[f"{gate}_gate_scale"]) for gate in GATES]
    inner.append(Operand(SIGNED, scale=op.hidden_scale, zero_point=op.hidden_zero_point))
    intermediates = tuple(graph.tensor(like, shape=(0,)) for like in inner)
    graph.nodes[-1] = replace(graph.nodes[-1], intermediates=intermediates)
    return [*variables, output]


@exporter("QUANTIZED_16BIT_LSTM")
def quantized_16bit_lstm(op: Call, graph: Subgraph) -> list[Tensor]:
    """TFLite's basic kernel has all its weights in one matrix, with the gates in another order."""

    def stacked(pattern: str) -> Any:
        blocks = [graph.values(op[pattern.format(gate)]) for gate in ("input", "cell", "forget", "output")]
        alike = all(block.shape == (op.cell_state.shape[1], *blocks[0].shape[1:]) for block in blocks)
        detail = f"the operands {pattern.format('*')} must have one shape, with a row for each unit of the cell state"
        require(alike, Constraint.EXTENTS_AGREE, detail)
        return np.concatenate(blocks)

    # Android puts the recurrent weights first, though the kernel puts the input before the state.
    weights = graph.constant(np.hstack([stacked("recurrent_to_{}"), stacked("input_to_{}")]), op.input_to_input)
    bias = graph.constant(stacked("{}_bias"), op.input_bias)
    output_state, cell_state = state_variables(op, graph)
    scratch = [op.input, op.cell_state.replace(scale=2**-12)]
    output, cell_out, *_ = graph.add_several(
        "LSTM",
        [op.input, output_state, weights, bias, cell_state],
        [op.output_state, op.cell_state, *scratch],
        fused_activation_function=Activation.TANH,
        kernel_type=BASIC_KERNEL,
    )
    return [cell_out, output]
