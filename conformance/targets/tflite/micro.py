"""TensorFlow Lite for Microcontrollers, with its reference kernels."""

from importlib.util import find_spec
from pathlib import Path

import tflite

from conformance.runtimes.child import TargetUnavailable
from conformance.targets.base import version_of
from conformance.targets.tflite.base import TfliteTarget, declining
from reference.hal import Array

ARENA_BYTES = 2**28


class MicroTarget(TfliteTarget):
    """It plans its memory from the shapes in the file, and infers none."""

    def __init__(self) -> None:
        if not find_spec("tflite_micro"):
            raise TargetUnavailable(
                'TFLite Micro is not installed: run `pip install ".[tflite-micro]"` in the checkout'
            )

    def describe(self) -> str:
        return f"TFLite Micro {version_of('tflite-micro')}"

    def load(self) -> None:
        from tflite_micro.python.tflite_micro.runtime import Interpreter

        self.interpreter_of = Interpreter.from_file

    def run(self, file: Path, inputs: list[Array]) -> list[Array]:
        # Some kernels look at their operands' types only when they run, and the binding takes no uint8 array.
        with declining(RuntimeError, ValueError):
            interpreter = self.interpreter_of(str(file), arena_size=ARENA_BYTES)
            for number, array in enumerate(inputs):
                interpreter.set_input(array, number)
            interpreter.invoke()
        count = tflite.Model.GetRootAs(file.read_bytes()).Subgraphs(0).OutputsLength()
        return [interpreter.get_output(number) for number in range(count)]
