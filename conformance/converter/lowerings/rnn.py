"""Recurrent layers without gates."""

from collections.abc import Sequence
from typing import Any

from conformance.converter.emitter import Emitter, lowering
from conformance.converter.graph import Tensor
from conformance.converter.layers.rnn import Recurrent, Rnn, Svdf
from conformance.converter.lowerings._common import from_attributes
from reference.hal import Activation, Call, Constraint, require


def recurrent(op: Call, emit: Emitter, layer: type[Recurrent], **attributes: Any) -> Sequence[Tensor]:
    """Lower an RNN or an LSTM to one `layer` of that class. It infers all outputs, so any of them may be dynamic."""
    inputs = tuple(parameter.name for parameter in op.step.inputs if not parameter.is_attribute)
    outputs = tuple(parameter.name for parameter in op.step.outputs)
    merges = getattr(op, "merge_outputs", False)
    if "aux_input" in inputs:
        detail = "there must be a backward output exactly when merge_outputs is false"
        require(merges != ("bw_output" in outputs), Constraint.OPERAND_COUNT, detail)
    time_major = bool(getattr(op, "time_major", False))
    activation = getattr(op, "activation", Activation.TANH)
    cell = layer(inputs, outputs, activation, time_major, merges, **attributes)
    return emit.several(cell, *(op[name] for name in inputs))


@lowering("RNN UNIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_RNN")
def rnn(op: Call, emit: Emitter) -> Sequence[Tensor]:
    return recurrent(op, emit, Rnn)


@lowering("SVDF")
def svdf(op: Call, emit: Emitter) -> Sequence[Tensor]:
    return emit.several(from_attributes(Svdf, op), op.input, op.feature_weights, op.time_weights, op.bias, op.state)
