"""The steps of the recurrent operators. Sequences are batch-major, and every cell has four units."""

from dataclasses import replace
from typing import Any

from cases.generators.graphs.layers import bias_for, stays_positive, weighted_sums, weights
from cases.generators.graphs.steps import step
from cases.generators.graphs.tensors import INT32, SIGNED, SYMMETRIC, UNSIGNED, Span, Tensor, apply_several, fed, fit_if
from reference.hal import Activation, OperandType

UNITS = 4
GATES = ("input", "forget", "cell", "output")
UNIT_RANGE = Span(-1, 127 / 128)
CELL_STATE = OperandType.TENSOR_QUANT16_SYMM
NO_CLIPS = dict(cell_clip=0, projection_clip=0)


def _state(x: Tensor, size: int = UNITS) -> Tensor:
    return x.like([x.shape[0], size], Span(0, 1) if stays_positive(x) else UNIT_RANGE)


def _per_step(x: Tensor) -> list[int]:
    return [*x.shape[:-1], UNITS]


def _both_ways(cell: dict[str, Tensor]) -> dict[str, Tensor]:
    return {f"{way}_{name}": replace(tensor) for way in ("fw", "bw") for name, tensor in cell.items()}


def rnn_cell(x: Tensor) -> dict[str, Tensor]:
    """The weights and the state of a plain cell that reads x."""
    own, recurrent = (weights(x, [UNITS, size], 2 * size) for size in (x.shape[-1], UNITS))
    return dict(weights=own, recurrent_weights=recurrent, bias=bias_for(x, own, UNITS), state=_state(x))


def lstm_cell(x: Tensor, matrices: OperandType | None = None) -> dict[str, Tensor]:
    """The weights and the states of an LSTM that reads x."""
    cell = dict(output_state=_state(x), cell_state=_state(x))
    for gate in GATES:
        cell[f"input_to_{gate}"] = own = weights(x, [UNITS, x.shape[-1]], x.shape[-1], matrices)
        cell[f"recurrent_to_{gate}"] = own.like([UNITS, UNITS]).as_constant()
        cell[f"{gate}_bias"] = bias_for(x, own, UNITS)
    return cell


def _gated(x: Tensor) -> Tensor:
    return x.like(_per_step(x), Span(0.05, 1) if stays_positive(x) else UNIT_RANGE)


@step("RNN")
def rnn(operator: str, x: Tensor, **given: Tensor) -> Tensor:
    result = weighted_sums(x, _per_step(x))
    return apply_several(operator, [result, result], input=x, **rnn_cell(x) | given, activation=Activation.NONE)[1]


@step("UNIDIRECTIONAL_SEQUENCE_RNN")
def rnn_sequence(operator: str, x: Tensor) -> Tensor:
    return apply_several(operator, [weighted_sums(x, _per_step(x))], input=x, **rnn_cell(x), time_major=0)[0]


@step("BIDIRECTIONAL_SEQUENCE_RNN")
def rnn_both_ways(operator: str, x: Tensor) -> Tensor:
    return apply_several(operator, [weighted_sums(x, _per_step(x))] * 2, input=x, **_both_ways(rnn_cell(x)))[1]


@step("SVDF")
def svdf(operator: str, x: Tensor) -> Tensor:
    memory, features = 3, weights(x, [UNITS, x.shape[-1]], x.shape[-1])
    state = _state(x, UNITS * memory)
    filters = dict(feature_weights=features, time_weights=weights(x, [UNITS, memory], 1))
    results = [state, weighted_sums(x, _per_step(x))]
    return apply_several(operator, results, input=x, **filters, bias=bias_for(x, features, UNITS), state=state, rank=1)[
        1
    ]


@step("LSTM")
def lstm(operator: str, x: Tensor, **given: Tensor) -> Tensor:
    results = [_state(x, len(GATES) * UNITS), _gated(x), _state(x), _gated(x)]
    return apply_several(operator, results, input=x, **lstm_cell(x) | given, activation=Activation.TANH, **NO_CLIPS)[3]


@step("UNIDIRECTIONAL_SEQUENCE_LSTM")
def lstm_sequence(operator: str, x: Tensor, **given: Tensor) -> Tensor:
    cell = lstm_cell(x) | given
    return apply_several(operator, [_gated(x)], input=x, **cell, activation=Activation.TANH, **NO_CLIPS)[0]


@step("BIDIRECTIONAL_SEQUENCE_LSTM")
def lstm_both_ways(operator: str, x: Tensor) -> Tensor:
    cells = _both_ways(lstm_cell(x))
    return apply_several(operator, [_gated(x)] * 2, input=x, **cells, activation=Activation.TANH, **NO_CLIPS)[1]


@step("QUANTIZED_16BIT_LSTM")
def lstm_of_16_bits(operator: str, x: Tensor) -> Tensor:
    fit_if(x.type is UNSIGNED and not stays_positive(x))
    state = replace(fed(CELL_STATE, _per_step(x), Span(-16, 16)), span=UNIT_RANGE)
    return apply_several(operator, [state, _gated(x)], input=x, **lstm_cell(x) | dict(cell_state=state))[1]


@step("QUANTIZED_LSTM")
def quantized_lstm(operator: str, x: Tensor) -> Tensor:
    """Its values are defined only with layer normalization, whose weights are small so as not to magnify errors."""
    fit_if(x.type is SIGNED and not stays_positive(x))
    state = replace(fed(CELL_STATE, _per_step(x), Span(-8, 8)), span=UNIT_RANGE)
    arguments: dict[str, Any] = lstm_cell(x, SYMMETRIC) | dict(cell_state=state)
    for gate in GATES:
        arguments[f"{gate}_norm"] = fed(CELL_STATE, [UNITS], Span(-0.25, 0.25)).as_constant()
        arguments[f"{gate}_bias"] = fed(INT32, [UNITS], Span(-(2**26), 2**26)).as_constant()
        arguments[f"{gate}_gate_scale"] = 2**-12
    hidden = dict(hidden_zero_point=0, hidden_scale=2**-7)
    return apply_several(operator, [_gated(x), state, _gated(x)], input=x, **arguments, **hidden, **NO_CLIPS)[2]
