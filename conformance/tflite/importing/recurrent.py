"""Recurrent layers. TFLite updates a variable; the HAL passes the state in and out, and gives the result last."""

from typing import Any

import numpy as np

from conformance.tflite.importing.flatbuffer import Unreadable
from conformance.tflite.importing.registry import importer
from conformance.tflite.importing.source_operator import SourceOperator
from reference.hal import SIGNATURES, Activation, Operand, OperandType, limits

GATES = ("input", "forget", "cell", "output")
SIGNED = OperandType.TENSOR_QUANT8_ASYMM_SIGNED
LONGEST_UNROLLED = 1000


def tensors(node: SourceOperator, operator: str = "") -> dict[str, Operand]:
    """The operator's inputs by the HAL's names. Both list them in the same order."""
    parameters = SIGNATURES[operator or node.builtin].parameters
    names = [name for name, parameter in parameters.items() if not parameter.is_attribute]
    return {name: operand for name, operand in zip(names, node.inputs, strict=False) if operand}


def floats(node: SourceOperator) -> dict[str, Operand]:
    """As `tensors`, with quantized weights decoded."""
    if not node.input().type.is_float:
        raise Unreadable(f"NNAPI has no quantized {node.builtin}")
    return {name: node.float_weights(operand) for name, operand in tensors(node).items()}


def lstm_attributes(node: SourceOperator) -> dict[str, Any]:
    """The attributes that the HAL's float LSTMs share."""
    options = node.options
    return dict(activation=node.activation, cell_clip=options["cell_clip"], projection_clip=options["proj_clip"])


@importer("RNN")
def rnn(node: SourceOperator) -> Operand:
    return node.add_several("RNN", node.outputs[:1] * 2, **floats(node), activation=node.activation)[-1]


@importer("UNIDIRECTIONAL_SEQUENCE_RNN")
def unidirectional_sequence_rnn(node: SourceOperator) -> Operand:
    return node.add(node.builtin, **floats(node), activation=node.activation, time_major=node.options["time_major"])


@importer("SVDF")
def svdf(node: SourceOperator) -> Operand:
    attributes = dict(rank=node.options["rank"], activation=node.activation)
    return node.add_several("SVDF", node.outputs[:1] * 2, **floats(node), **attributes)[-1]


@importer("LSTM")
def lstm(node: SourceOperator) -> Operand | list[Operand | None]:
    if node.options["kernel_type"]:
        return basic_lstm(node)
    if node.input().type.is_quantized:
        return quantized_step(node, tensors(node, "QUANTIZED_LSTM"))[-1]
    return node.add_several("LSTM", node.outputs[:1] * 4, **floats(node), **lstm_attributes(node))[-1]


@importer("UNIDIRECTIONAL_SEQUENCE_LSTM")
def unidirectional_sequence_lstm(node: SourceOperator) -> Operand:
    if node.options["diagonal_recurrent_tensors"]:
        raise Unreadable("NNAPI's LSTM has no diagonal recurrent weights")
    if node.input().type.is_quantized:
        return quantized_sequence(node)
    return node.add(node.builtin, **floats(node), **lstm_attributes(node), time_major=node.options["time_major"])


@importer("BIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_LSTM")
def bidirectional(node: SourceOperator) -> list[Operand]:
    attributes = lstm_attributes(node) if node.builtin.endswith("LSTM") else dict(activation=node.activation)
    layout = {name: node.options[name] for name in ("time_major", "merge_outputs")}
    return node.add_several(node.builtin, node.outputs, **floats(node), **attributes, **layout)


def quantized_sequence(node: SourceOperator) -> Operand:
    """The HAL's integer LSTM takes one step, so there is one for each place in the sequence."""
    time, batch = (0, 1) if node.options["time_major"] else (1, 0)
    steps, batches = node.extent(0, time, rank=3), node.extent(0, batch)
    limits.check(steps, LONGEST_UNROLLED, "steps of a quantized sequence")
    cell, outputs = tensors(node, "QUANTIZED_LSTM"), []
    for piece in node.add_several("SPLIT", [node.input()] * steps, input=node.input(), axis=time, count=steps):
        cell["input"] = node.reshaped(piece, [batches, None])
        cell["output_state"], cell["cell_state"], output = quantized_step(node, cell)
        outputs.append(node.reshaped(output, [batches, 1, None] if time else [1, batches, None]))
    return node.add("CONCATENATION", inputs=outputs, axis=time)


def quantized_step(node: SourceOperator, cell: dict[str, Operand]) -> list[Operand]:
    """The new output state, the new cell state and the output. The inner scales are those of five empty tensors."""
    inner = node.intermediates
    if len(inner) != 5 or not inner[-1].scales or not {"output_state", "cell_state"} <= cell.keys():
        raise Unreadable("NNAPI's integer LSTM has 8-bit activations, a 16-bit cell state and five inner scales")
    if node.activation != Activation.TANH:
        raise Unreadable("NNAPI's integer LSTM has no activation but TANH")
    # Without layer normalization, LiteRT gives every gate 12 fraction bits.
    scales = [each.scales[0] if each.scales and "forget_norm" in cell else 2**-12 for each in inner]
    return node.add_several(
        "QUANTIZED_LSTM",
        [cell["output_state"], cell["cell_state"], node.outputs[0]],
        **{name: as_the_hal_types_it(name, operand) for name, operand in cell.items()},
        **{f"{gate}_gate_scale": scale for gate, scale in zip(GATES, scales, strict=False)},
        cell_clip=node.options["cell_clip"],
        projection_clip=node.options["proj_clip"],
        hidden_scale=inner[-1].scales[0],
        hidden_zero_point=sum(inner[-1].zero_points[:1]),
    )


def as_the_hal_types_it(name: str, operand: Operand) -> Operand:
    """An integer LSTM's 8-bit weights have a type of their own in the HAL."""
    if operand.data is None or name in ("input", "output_state") or operand.type is not SIGNED:
        return operand
    return operand.replace(type=OperandType.TENSOR_QUANT8_SYMM, zero_point=0)


def basic_lstm(node: SourceOperator) -> list[Operand | None]:
    """The basic kernel has all its weights in one matrix. Android pairs the input with what it calls the recurrent."""
    if not node.input().type.is_quantized:
        raise Unreadable("NNAPI has the basic LSTM kernel only in integers")
    units, width = node.extent(4, 1, rank=2), node.extent(2, 1, rank=2)
    if node.shape(2)[0] != 4 * units or node.shape(3) != (4 * units,):
        raise Unreadable("its weights do not have four rows for each unit")
    cell = {}
    blocks = np.split(node.values(2), 4), np.split(node.values(3), 4)
    for gate, weights, bias in zip(("input", "cell", "forget", "output"), *blocks, strict=True):
        cell[f"recurrent_to_{gate}"] = node.constant(weights[:, :units], node.input(2))
        cell[f"input_to_{gate}"] = node.constant(weights[:, units:width], node.input(2))
        cell[f"{gate}_bias"] = node.constant(bias, node.input(3))
    states = dict(output_state=node.input(1), cell_state=node.input(4))
    likes = [node.input(4), node.outputs[0]]
    cell_state, output = node.add_several("QUANTIZED_16BIT_LSTM", likes, input=node.input(), **states, **cell)
    return [output, cell_state, None, None]
