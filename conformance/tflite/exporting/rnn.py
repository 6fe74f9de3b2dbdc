"""Recurrent layers without gates. The HAL passes a state in and out; TFLite updates a variable."""

from conformance.tflite.exporting._common import exporter
from conformance.tflite.exporting.subgraph import Subgraph, Tensor
from reference.hal import Call, Constraint, require


def cell_weights(op: Call, prefix: str = "") -> list[Tensor]:
    """One cell's weights and bias, in the order of TFLite's inputs."""
    return [op[prefix + name] for name in ("weights", "recurrent_weights", "bias")]


@exporter("RNN")
def rnn(op: Call, graph: Subgraph) -> list[Tensor]:
    state = graph.variable(op.state)
    return [state, graph.add("RNN", op.input, *cell_weights(op), state, fused_activation_function=op.activation)]


@exporter("UNIDIRECTIONAL_SEQUENCE_RNN")
def unidirectional_sequence_rnn(op: Call, graph: Subgraph) -> list[Tensor]:
    state = graph.variable(op.state)
    options = dict(time_major=op.time_major, fused_activation_function=op.activation)
    sequence = graph.add(op.operator, op.input, *cell_weights(op), state, **options)
    return [sequence, state][: len(op.outputs)]


@exporter("BIDIRECTIONAL_SEQUENCE_RNN")
def bidirectional_sequence_rnn(op: Call, graph: Subgraph) -> list[Tensor]:
    forward, backward = graph.variable(op.fw_state), graph.variable(op.bw_state)
    auxiliary = [op.aux_input, op.fw_aux_weights, op.bw_aux_weights]
    sequences = graph.add_several(
        op.operator,
        [op.input, *cell_weights(op, "fw_"), forward, *cell_weights(op, "bw_"), backward, *auxiliary],
        [op.input] * (1 if op.merge_outputs else 2),
        time_major=op.time_major,
        merge_outputs=op.merge_outputs,
        fused_activation_function=op.activation,
    )
    return with_states(op, sequences, [forward, backward])


def with_states(op: Call, sequences: list[Tensor], states: list[Tensor]) -> list[Tensor]:
    """The final states follow the sequences, if the operation has outputs for them."""
    counts = len(sequences), len(sequences) + len(states)
    require(len(op.outputs) in counts, Constraint.OPERAND_COUNT, "the number of outputs contradicts merge_outputs")
    return [*sequences, *states][: len(op.outputs)]


@exporter("SVDF")
def svdf(op: Call, graph: Subgraph) -> list[Tensor]:
    """TFLite shifts the memory by one cell before a step, and Android after it."""
    state = graph.variable(rotated(graph, op.state, op.state, -1), like=op.state)
    weights = op.feature_weights, op.time_weights
    output = graph.add(
        "SVDF", op.input, *weights, op.bias, state, rank=op.rank, fused_activation_function=op.activation
    )
    return [rotated(graph, state, op.state, 1), output]


def rotated(graph: Subgraph, rows: Tensor, like: Tensor, first: int) -> Tensor:
    """Each row, starting from its cell `first`."""
    length = graph.extents(like)[1]
    return graph.add("GATHER", rows, graph.constant([(first + cell) % length for cell in range(length)]), axis=1)
