"""Summaries along axes, and normalization by them."""

from conformance.tflite.importing.registry import hal_name, importer
from conformance.tflite.importing.source_operator import SourceOperator
from reference.hal import Operand


@importer("MEAN SUM REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD")
def reduce(node: SourceOperator) -> Operand:
    axes = sorted({node.axis(axis) for axis in node.integers(1)})
    return node.add(hal_name(node), input=node.input(), axes=axes, keep_dims=node.options["keep_dims"])


@importer("ARG_MAX ARG_MIN")
def arg_extreme(node: SourceOperator) -> Operand:
    return node.add(hal_name(node), input=node.input(), axis=node.integer(1))


@importer("TOPK_V2")
def topk_v2(node: SourceOperator) -> list[Operand]:
    return node.add_several("TOPK_V2", node.outputs, input=node.input(), k=node.integer(1))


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
