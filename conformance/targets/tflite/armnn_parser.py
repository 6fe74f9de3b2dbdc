"""Arm NN's own TFLite parser."""

import ctypes
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from conformance.runtimes.child import TargetUnavailable
from conformance.runtimes.compiling import CannotCompile, compiled
from conformance.targets.tflite.base import Prepared, TfliteTarget
from conformance.tflite.exporting.subgraph import BuiltinCall, Inexpressible, Subgraph, shape_of
from conformance.tflite.exporting.versions import version_by_form
from reference.hal import Array, Lifetime

INSTALL = "apt-get install g++ libarmnn-dev libarmnn-cpuref-backend22 libarmnntfliteparser-dev"
LAST_VERSION = 2  # it never looks at a version, and would ignore a later one's options
ON_OUTPUT = ctypes.CFUNCTYPE(
    None, ctypes.c_char_p, ctypes.c_uint, ctypes.POINTER(ctypes.c_uint), ctypes.c_void_p, ctypes.c_size_t
)
ON_REFUSAL = ctypes.CFUNCTYPE(None, ctypes.c_bool, ctypes.c_char_p)


class ParserTarget(TfliteTarget):
    """The parser builds the network, with shape inference on, and the reference backend runs it."""

    infers_shapes = True

    def __init__(self) -> None:
        sources = Path(__file__).with_name("native")
        try:
            self.path = compiled("armnn-parser", sources, ["armnnTfLiteParser", "armnn"], ["-shared", "-fPIC"])
        except CannotCompile as error:
            needs = f"the armnn-parser target needs Arm NN 20.08 and a compiler (`{INSTALL}`)"
            raise TargetUnavailable(f"{needs}, but {error}") from None

    def describe(self) -> str:
        return "the TFLite parser of Arm NN 20.08, with shape inference, on CpuRef"

    def rewrite(self, graph: Subgraph) -> None:
        if any(0 in shape_of(graph.tensors[index]) for index in graph.places()):
            raise Inexpressible("Arm NN has no empty tensors")
        graph.nodes = [each for node in graph.nodes for each in _without_a_bias(graph, node)]
        for node in graph.nodes:
            if (version := version_by_form(node, graph)) > LAST_VERSION:
                raise Inexpressible(f"the parser predates version {version} of {node.builtin}")

    def load(self) -> None:
        self.library = ctypes.CDLL(str(self.path))
        self.library.start.restype = ctypes.c_bool
        if not self.library.start():
            raise SystemExit(f"The CpuRef backend is missing: {INSTALL}")

    def prepare(self, file: Path) -> Prepared:
        self._call(self.library.prepare, bytes(file))
        return self._execute

    def _execute(self, inputs: list[Array]) -> list[Array]:
        outputs: list[Array] = []

        def on_output(dtype: bytes, rank: int, shape: Any, data: int, size: int) -> None:
            values = np.frombuffer(ctypes.string_at(data, size), dtype.decode())
            outputs.append(values.reshape(shape[:rank]))

        addresses = (ctypes.c_void_p * len(inputs))(*(array.ctypes.data for array in inputs))
        self._call(self.library.execute, addresses, ON_OUTPUT(on_output))
        return outputs

    def _call(self, function: Any, *arguments: Any) -> None:
        refusals: list[Exception] = []

        def on_refusal(is_unsupported: bool, message: bytes) -> None:
            refusals.append((NotImplementedError if is_unsupported else RuntimeError)(message.decode(errors="replace")))

        function(*arguments, ON_REFUSAL(on_refusal))
        if refusals:
            raise refusals[0]


def _without_a_bias(graph: Subgraph, node: BuiltinCall) -> Iterator[BuiltinCall]:
    """The parser reads only TRANSPOSE_CONV's first version, which has neither a bias nor an activation."""
    if node.builtin != "TRANSPOSE_CONV":
        yield node
        return
    (*operands, bias), (output,), options = node.inputs, node.outputs, dict(node.options)
    activation = options.pop("fused_activation_function")
    assert bias
    if bias.lifetime is Lifetime.CONSTANT and not graph.values(bias).any() and not activation:
        yield replace(node, inputs=tuple(operands), options=options)
    elif output.type.is_float:
        sums = graph.tensor(output, shape=graph.tensors[output.index].shape)
        yield BuiltinCall(node.builtin, tuple(operands), (sums,), options)
        yield BuiltinCall("ADD", (sums, bias), (output,), dict(fused_activation_function=activation))
    else:
        raise Inexpressible("the parser's TRANSPOSE_CONV has no bias, and a quantized ADD after it would round twice")
