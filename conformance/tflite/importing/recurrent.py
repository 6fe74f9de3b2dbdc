"""Recurrent layers. TFLite updates a variable; the HAL passes the state in and out, and gives the result last."""

from typing import Any

from conformance.tflite.importing.flatbuffer import Unreadable
from conformance.tflite.importing.registry import importer
from conformance.tflite.importing.source_operator import SourceOperator
from reference.hal import SIGNATURES, Operand


def tensors(node: SourceOperator) -> dict[str, Any]:
    """The operator's inputs by the HAL's names, with quantized weights decoded. Both list them in the same order."""
    if not node.input().type.is_float:
        raise Unreadable("it can be imported only with a float input")
    names = [name for name, parameter in SIGNATURES[node.builtin].parameters.items() if not parameter.is_attribute]
    return {name: node.real(operand) for name, operand in zip(names, node.inputs, strict=False) if operand}


def lstm_attributes(node: SourceOperator) -> dict[str, Any]:
    """The attributes that the HAL's float LSTMs share."""
    options = node.options
    return dict(activation=node.activation, cell_clip=options["cell_clip"], projection_clip=options["proj_clip"])


@importer("RNN")
def rnn(node: SourceOperator) -> Operand:
    return node.add_several("RNN", node.outputs[:1] * 2, **tensors(node), activation=node.activation)[-1]


@importer("UNIDIRECTIONAL_SEQUENCE_RNN")
def unidirectional_sequence_rnn(node: SourceOperator) -> Operand:
    return node.add(node.builtin, **tensors(node), activation=node.activation, time_major=node.options["time_major"])


@importer("SVDF")
def svdf(node: SourceOperator) -> Operand:
    attributes = dict(rank=node.options["rank"], activation=node.activation)
    return node.add_several("SVDF", node.outputs[:1] * 2, **tensors(node), **attributes)[-1]


@importer("LSTM")
def lstm(node: SourceOperator) -> Operand:
    if node.options["kernel_type"]:
        raise Unreadable("it uses the basic kernel, and only the full one can be imported")
    return node.add_several("LSTM", node.outputs[:1] * 4, **tensors(node), **lstm_attributes(node))[-1]


@importer("UNIDIRECTIONAL_SEQUENCE_LSTM")
def unidirectional_sequence_lstm(node: SourceOperator) -> Operand:
    return node.add(node.builtin, **tensors(node), **lstm_attributes(node), time_major=node.options["time_major"])
