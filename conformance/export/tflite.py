"""A case as a .tflite model, with its inputs and expected outputs in a .npz file."""

from cases.case import Case, Output, Status
from conformance.export.common import single_run
from conformance.judge.tolerances import tolerance_of
from conformance.runtimes.litert import Litert
from conformance.tflite.arrays import as_npz
from conformance.tflite.writer import Inexpressible, to_tflite


def tflite_files(case: Case, litert: Litert) -> dict[str, bytes]:
    """The files' contents, by their suffixes. Raises Inexpressible."""
    model, inputs, expected = single_run(case)
    if expected.status is Status.INVALID:
        raise Inexpressible("it is invalid, so it has no outputs to expect; `show --tflite` saves the model alone")
    outputs = []
    for index, output in zip(model.outputs, expected.outputs, strict=True):
        type = model.operands[index].type
        data = None if output.data is None else output.data.astype(type.dtype).reshape(output.shape)  # type: ignore[arg-type]
        outputs.append(Output(output.shape, data, tolerance_of(output, type, model)))
    given = [array for array in inputs if array is not None]
    return {".tflite": to_tflite(model, inputs, litert), ".npz": as_npz(given, outputs)}
