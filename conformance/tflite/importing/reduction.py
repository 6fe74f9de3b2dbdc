"""Summaries along axes, and normalization by them."""

import numpy as np

from conformance.tflite.importing.flatbuffer import Unreadable
from conformance.tflite.importing.registry import importer
from conformance.tflite.importing.source_operator import SourceOperator
from conformance.tflite.names import hal_name
from reference.hal import Operand, OperandType


@importer("MEAN SUM REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD")
def reduce(node: SourceOperator) -> Operand:
    axes = sorted({node.axis(axis) for axis in node.integers(1)})
    keeps_rank = node.options["keep_dims"]
    reduced = node.add(hal_name(node.builtin), input=node.input(), axes=axes, keep_dims=keeps_rank)
    return node.scalar_if(not keeps_rank and len(axes) == len(node.shape()), reduced)


@importer("ARG_MAX ARG_MIN")
def arg_extreme(node: SourceOperator) -> Operand:
    return node.scalar_if(
        len(node.shape()) == 1, node.add(hal_name(node.builtin), input=node.input(), axis=node.integer(1))
    )


@importer("TOPK_V2")
def topk_v2(node: SourceOperator) -> list[Operand]:
    """Of equal values TFLite gives the earlier first, and Android the later. So the last axis is searched backwards."""
    last = len(node.shape()) - 1
    backwards = node.constant(np.arange(node.extent(0, last))[::-1], Operand(OperandType.TENSOR_INT32))
    flipped = node.add("GATHER", node.input(), input=node.input(), axis=last, indices=backwards)
    if len(node.outputs) != 2:
        raise Unreadable(f"it has {len(node.outputs)} outputs, not 2")
    values, places = node.add_several("TOPK_V2", node.outputs, input=flipped, k=node.integer(1))
    return [values, node.add("GATHER", places, input=backwards, axis=0, indices=places)]


@importer("SOFTMAX")
def softmax(node: SourceOperator) -> Operand:
    return node.add("SOFTMAX", input=node.input(), beta=node.options["beta"])


@importer("LOG_SOFTMAX")
def log_softmax(node: SourceOperator) -> Operand:
    return node.add("LOG_SOFTMAX", input=node.input(), beta=1.0)


@importer("L2_NORMALIZATION")
def l2_normalization(node: SourceOperator) -> Operand:
    return node.activated(node.add("L2_NORMALIZATION", input=node.input()))


@importer("LOCAL_RESPONSE_NORMALIZATION")
def local_response_normalization(node: SourceOperator) -> Operand:
    attributes = {name: node.options[name] for name in ("radius", "bias", "alpha", "beta")}
    return node.add(node.builtin, input=node.input(), **attributes)
