"""OpenVINO's TFLite frontend, on its CPU plugin."""

import os
import sys
from pathlib import Path

from conformance.targets.base import version_of
from conformance.targets.tflite.base import Prepared, TfliteTarget, declining

# Some processors would otherwise compute in bfloat16. The suite's own workers use the other cores.
# Its 8-bit kernels overflow on a processor without VNNI, so they are off, and a verdict holds on any machine.
OPTIONS = {
    "LP_TRANSFORMS_MODE": "NO",
    "EXECUTION_MODE_HINT": "ACCURACY",
    "INFERENCE_PRECISION_HINT": "f32",
    "INFERENCE_NUM_THREADS": 1,
}


class OpenvinoTarget(TfliteTarget):
    """Its frontend converts the file to OpenVINO's own graph, and infers that graph's shapes."""

    needs = "openvino", "openvino"

    def describe(self) -> str:
        return f"OpenVINO {version_of('openvino')} on the CPU"

    def load(self) -> None:
        # Its AVX-512 convolution has a fault of its own, so a verdict would depend on the machine.
        os.environ.setdefault("ONEDNN_MAX_CPU_ISA", "AVX2")
        # Importing its converter's tool reports to Intel. OpenVINO does without both where they cannot be imported.
        sys.modules.update(dict.fromkeys(["openvino.tools.ovc", "openvino_telemetry"]))  # type: ignore[arg-type]
        import openvino

        self.core = openvino.Core()
        self.core.get_property("CPU", "FULL_DEVICE_NAME")  # loads the plugin once, and not in every fork
        self.frontend = openvino.frontend.FrontEndManager().load_by_framework("tflite")

    def prepare(self, file: Path) -> Prepared:
        with declining():
            compiled = self.core.compile_model(self.frontend.convert(self.frontend.load(file)), "CPU", OPTIONS)
        return lambda inputs: compiled(inputs, share_inputs=True).to_tuple()
