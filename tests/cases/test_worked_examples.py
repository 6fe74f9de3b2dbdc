"""The reference and the converter against examples that were worked out from the HAL's text, not by either of them."""

import numpy as np
import pytest

import reference
from cases.worked import WORKED_EXAMPLES
from conformance.converter import POLICIES, convert
from reference.hal import SIGNATURES, Hal

# How many boxes these keep is known only once they have run.
SHAPED_BY_VALUES = {"BOX_WITH_NMS_LIMIT", "GENERATE_PROPOSALS"}
# The HAL demands that these declare their outputs' shapes.
ALWAYS_DECLARED = {"IF", "WHILE"}

every_example = pytest.mark.parametrize(
    "example",
    [example for examples in WORKED_EXAMPLES.values() for example in examples],
    ids=lambda example: f"{example.operator}-{example.number}",
)


def without_output_shapes(example):
    """The example's model, with no declared shape that could be copied instead of computed."""
    model = example.model
    if example.operator in ALWAYS_DECLARED:
        return model
    return model.declaring({index: None for index in model.outputs if model.operands[index].type.is_tensor})


def worked_shapes(example):
    return [output if isinstance(output, tuple) else output.shape for output in example.outputs]


def test_every_operator_has_a_worked_example():
    missing = sorted(SIGNATURES.keys() - WORKED_EXAMPLES.keys())
    assert not missing, (
        f"{', '.join(missing)}: call worked(...) in cases/worked/, in the module named like the one in "
        "reference/hal/signatures/ that defines the operator. Work the result out from the HAL's text, not the kernel."
    )


@every_example
def test_the_reference_gives_the_worked_values(example):
    actual = reference.evaluate(without_output_shapes(example), example.inputs)
    assert [array.shape for array in actual] == worked_shapes(example), example.working
    for array, worked in zip(actual, example.outputs, strict=True):
        if isinstance(worked, tuple):
            continue
        if worked.dtype.kind == "f":
            np.testing.assert_allclose(array, worked, rtol=1e-6, atol=1e-6, err_msg=example.working, strict=True)
        else:
            np.testing.assert_array_equal(array, worked, err_msg=example.working, strict=True)


@every_example
def test_the_converter_gives_the_worked_shapes(example):
    graph = convert(without_output_shapes(example), POLICIES[max(Hal)], example.inputs)
    shapes = worked_shapes(example)
    if example.operator in SHAPED_BY_VALUES:
        shapes = [(None, *shape[1:]) for shape in shapes]
    assert [output.shape for output in graph.outputs] == shapes, example.working


@every_example
def test_an_example_is_a_valid_case_under_its_own_hal_version(example):
    case = example.case()
    shapes = [output.shape for output in case.expected.outputs]
    assert reference.infer_shapes(case.model, case.inputs, case.hal) == shapes == worked_shapes(example)


def test_a_case_asks_for_no_later_hal_version_than_it_needs():
    assert [example.case().hal for example in WORKED_EXAMPLES["TANH"]] == [Hal.V1_0, Hal.V1_2]
