"""TensorFlow Lite for Microcontrollers, with its reference kernels."""

from pathlib import Path

from conformance.targets.base import version_of
from conformance.targets.tflite.base import Prepared, TfliteTarget, declining
from conformance.tflite.importing.flatbuffer import unpack
from reference.hal import Array

ARENA_BYTES = 2**28


class MicroTarget(TfliteTarget):
    """It plans its memory from the shapes in the file, and infers none."""

    needs = "tflite_micro", "tflite-micro"

    def describe(self) -> str:
        return f"TFLite Micro {version_of('tflite-micro')}"

    def load(self) -> None:
        from tflite_micro.python.tflite_micro.runtime import Interpreter

        self.interpreter_of = Interpreter.from_file

    def prepare(self, file: Path) -> Prepared:
        with declining(RuntimeError, ValueError):
            interpreter = self.interpreter_of(str(file), arena_size=ARENA_BYTES)
        count = len(unpack(file.read_bytes()).graph(0).outputs)

        def execute(inputs: list[Array]) -> list[Array]:
            # Some kernels look at their operands' types only when they run, and the binding takes no uint8 array.
            with declining(RuntimeError, ValueError):
                for number, array in enumerate(inputs):
                    interpreter.set_input(array, number)
                interpreter.invoke()
            return [interpreter.get_output(number) for number in range(count)]

        return execute
