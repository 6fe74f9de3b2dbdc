"""What neither format can say."""

from cases.case import Case, Expected, Status
from conformance.tflite.writer import Inexpressible
from reference.hal import Inputs, Model, declarable


def single_run(case: Case) -> tuple[Model, Inputs, Expected]:
    """The model, with its outputs declared as they come out, its inputs and its answer. Raises Inexpressible."""
    model, expected = case.model, case.expected
    assert expected is not None
    if case.inputs is None:
        raise Inexpressible("it has no inputs, and asks only what is known at conversion time")
    if case.then:
        raise Inexpressible("it executes its model more than once")
    if expected.status is Status.OK:
        pairs = zip(model.outputs, expected.outputs, strict=False)
        model = model.declaring({index: declarable(output.shape) for index, output in pairs})
    return model, case.inputs, expected
