"""A case as a .tflite model, with its inputs and expected outputs in a .npz file."""

import io
from typing import Any

import numpy as np

from cases.case import Case, Status
from conformance.export.common import single_run
from conformance.judge.tolerances import tolerance_of
from conformance.runtimes.litert import Litert
from conformance.tflite.writer import Inexpressible, to_tflite


def tflite_files(case: Case, litert: Litert) -> dict[str, bytes]:
    """The files' contents, by their suffixes. Raises Inexpressible."""
    model, inputs, expected = single_run(case)
    if expected.status is Status.INVALID:
        raise Inexpressible("it is invalid, so it has no outputs to expect; `show --tflite` saves the model alone")
    given = (array for array in inputs if array is not None)
    arrays: dict[str, Any] = {f"input_{number}": array for number, array in enumerate(given)}
    for number, (index, output) in enumerate(zip(model.outputs, expected.outputs, strict=True)):
        if output.data is not None:
            arrays[f"output_{number}"] = output.data.astype(model.operands[index].type.dtype).reshape(output.shape)
            limits = tolerance_of(output, model.operands[index].type, model)
            arrays[f"tolerance_{number}"] = np.array([limits.atol, limits.rtol])
    packed = io.BytesIO()
    np.savez_compressed(packed, **arrays)
    return {".tflite": to_tflite(model, inputs, litert), ".npz": packed.getvalue()}
