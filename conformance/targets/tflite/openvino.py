"""OpenVINO's TFLite frontend, on its CPU plugin."""

import sys
from importlib.util import find_spec
from pathlib import Path

from conformance.runtimes.child import TargetUnavailable
from conformance.targets.base import version_of
from conformance.targets.tflite.base import TfliteTarget, declining
from reference.hal import Array

# Some processors would otherwise compute in bfloat16. The suite's own workers use the other cores.
OPTIONS = {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}


class OpenvinoTarget(TfliteTarget):
    """Its frontend converts the file to OpenVINO's own graph, and infers that graph's shapes."""

    forks = False

    def __init__(self) -> None:
        if not find_spec("openvino"):
            raise TargetUnavailable('OpenVINO is not installed: run `pip install ".[openvino]"` in the checkout')

    def describe(self) -> str:
        return f"OpenVINO {version_of('openvino')} on the CPU"

    def load(self) -> None:
        # Importing its converter's tool reports to Intel. OpenVINO does without both where they cannot be imported.
        sys.modules.update(dict.fromkeys(["openvino.tools.ovc", "openvino_telemetry"]))  # type: ignore[arg-type]
        import openvino

        self.core = openvino.Core()
        self.frontend = openvino.frontend.FrontEndManager().load_by_framework("tflite")

    def run(self, file: Path, inputs: list[Array]) -> list[Array]:
        with declining():
            compiled = self.core.compile_model(self.frontend.convert(self.frontend.load(file)), "CPU", OPTIONS)
        return list(compiled(inputs).to_tuple())
