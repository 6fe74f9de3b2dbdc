"""Long short-term memory."""

import math
from collections.abc import Sequence

from conformance.converter.emitter import Emitter, lowering
from conformance.converter.graph import Tensor
from conformance.converter.layers.lstm import Lstm
from conformance.converter.lowerings.rnn import recurrent
from reference.hal import Call, Constraint, require


@lowering("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_LSTM")
def lstm(op: Call, emit: Emitter) -> Sequence[Tensor]:
    return recurrent(op, emit, Lstm, cell_clip=op.cell_clip, projection_clip=op.projection_clip)


@lowering("QUANTIZED_16BIT_LSTM")
def quantized_16bit_lstm(op: Call, emit: Emitter) -> Sequence[Tensor]:
    return recurrent(op, emit, Lstm)


@lowering("QUANTIZED_LSTM")
def quantized_lstm(op: Call, emit: Emitter) -> Sequence[Tensor]:
    scales = op.input_gate_scale, op.forget_gate_scale, op.cell_gate_scale, op.output_gate_scale
    require(min(scales[op.input_to_input is None :]) > 0, Constraint.PARAMETER_RANGE, f"the gates' scales are {scales}")
    is_usable = any(math.isclose(op.cell_state.scale, 2.0**-bits, rel_tol=7e-4) for bits in range(9, 16))
    require(is_usable, Constraint.QUANTIZATION, f"the cell state's scale is {op.cell_state.scale}")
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
