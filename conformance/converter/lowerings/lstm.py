"""Long short-term memory."""

from collections.abc import Sequence

from conformance.converter.emitter import Emitter, lowering
from conformance.converter.graph import Tensor
from conformance.converter.layers.lstm import Lstm
from conformance.converter.lowerings.rnn import recurrent
from reference.hal import Call, Constraint, InvalidModel


@lowering("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_LSTM")
def lstm(op: Call, emit: Emitter) -> Sequence[Tensor]:
    return recurrent(op, emit, Lstm, cell_clip=op.cell_clip, projection_clip=op.projection_clip)


@lowering("QUANTIZED_16BIT_LSTM")
def quantized_16bit_lstm(op: Call, emit: Emitter) -> Sequence[Tensor]:
    return recurrent(op, emit, Lstm)


@lowering("QUANTIZED_LSTM")
def quantized_lstm(op: Call, emit: Emitter) -> Sequence[Tensor]:
    scales = op.input_gate_scale, op.forget_gate_scale, op.cell_gate_scale, op.output_gate_scale
    in_use = scales[1:] if op.input_to_input is None else scales  # CIFG has no input gate
    if not min(in_use) > 0:
        raise InvalidModel(Constraint.PARAMETER_RANGE, f"the gates' scales must be positive, but are {in_use}")
    return recurrent(
        op,
        emit,
        Lstm,
        cell_clip=op.cell_clip,
        projection_clip=op.projection_clip,
        gate_scales=scales,
        hidden_zero_point=op.hidden_zero_point,
        hidden_scale=op.hidden_scale,
    )
