"""An external LiteRT delegate: a library that exports `tflite_plugin_create_delegate`."""

import importlib
from pathlib import Path
from typing import Any

from conformance.targets.base import version_of
from conformance.targets.tflite.base import (
    NEEDS_STATIC_SHAPES,
    Prepared,
    TfliteTarget,
    declining,
    left_to_the_cpu,
    options_in,
)
from reference.hal import Array


class DelegateTarget(TfliteTarget):
    """A case counts only if the delegate takes all of it, so that LiteRT's own kernels earn it no pass."""

    resizes = True

    def __init__(self, library: str, *options: str) -> None:
        self.library = str(Path(library).resolve()) if Path(library).is_file() else library
        self.options = options_in(options)

    def describe(self) -> str:
        return f"the delegate {Path(self.library).name} in LiteRT {version_of('ai-edge-litert')}"

    def load(self) -> None:
        self.litert = importlib.import_module("ai_edge_litert.interpreter")
        self.steps = importlib.import_module("conformance.runtimes.litert_worker")

    def check(self, file: Path) -> None:
        self.litert.load_delegate(self.library, self.options)

    def prepare(self, file: Path) -> Prepared:
        try:
            interpreter = self.litert.Interpreter(
                str(file),
                experimental_delegates=[self.litert.load_delegate(self.library, self.options)],
                # XNNPACK would otherwise take what is left, in nodes that look like the delegate's.
                experimental_op_resolver_type=self.litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
            )
        except RuntimeError as error:
            raise (error if str(error).strip() else NotImplementedError(NEEDS_STATIC_SHAPES)) from None
        _require_all_taken(interpreter)
        interpreter.allocate_tensors()

        def execute(inputs: list[Array]) -> list[Array]:
            given = {each["index"]: array for each, array in zip(interpreter.get_input_details(), inputs, strict=True)}
            with declining(RuntimeError):  # a delegate need not allow other shapes
                self.steps.allocate(interpreter, given)
            _require_all_taken(interpreter)  # a resize applies it anew
            self.steps.invoke(interpreter, given)
            return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]

        return execute


def _require_all_taken(interpreter: Any) -> None:
    """LiteRT lists the file's nodes, taken or not, and then the delegate's. So a tensor's last writer is what runs."""
    writers = {index: node for node in interpreter._get_ops_details() for index in node["outputs"]}
    needed, running = [each["index"] for each in interpreter.get_output_details()], {}
    while needed:
        if (node := writers.get(needed.pop())) and node["index"] not in running:
            running[node["index"]] = node["op_name"]
            needed += list(node["inputs"])
    if set(running.values()) != {"DELEGATE"}:
        raise left_to_the_cpu(name for _, name in sorted(running.items()) if name != "DELEGATE")
