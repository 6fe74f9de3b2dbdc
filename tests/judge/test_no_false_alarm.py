"""The suite requires nothing that Android refuses, and demands no refusal that the HAL's text does not support."""

import json
import subprocess
import sys

import numpy as np
import pytest

from cases import Answer, Case, Output, Status, constant, example, tensor
from cases.batches import GeneratedBatch
from cases.derive.expectations import answered
from cases.formats.files import read_cases
from cases.formats.writing import case_to_json
from cases.storage.store import default_store
from conformance.judge.verdicts import judge
from conformance.targets import Target
from conformance.targets.builtin import BuiltinTarget
from reference import Builder, quantized
from reference.hal import SIGNATURES, Activation, Constraint, Hal, Lifetime, Operand, OperandType, Operation, plan_of
from reference.hal.sources import passes_android_validation

pytestmark = pytest.mark.slow

CLAIMS = Target().claims
TOUCHY = [
    "CAST",
    "DEQUANTIZE",
    "SQUEEZE",
    "TRANSPOSE",
    "LSTM",
    "SVDF",
    "QUANTIZED_LSTM",
    "DEPTHWISE_CONV_2D",
    "IF",
    "PACK",
    "MUL",
    "BATCH_MATMUL",
]


@pytest.fixture(scope="module", params=TOUCHY)
def generated(request):
    return GeneratedBatch(request.param, 1).make(False, default_store()).cases


def expected(model, inputs, hal=Hal.AIDL3):
    (case,) = answered([Case("test", hal, model, inputs)], True, None)
    assert judge(case, BuiltinTarget().answer(case.request(False)), BuiltinTarget().claims).verdict == "pass"
    return case.expected


def omitting(made, *names):
    indices = [index for p, index in plan_of(made.model).steps[-1].named_inputs() if p.name in names]
    omitted = {at: made.model.operands[at].replace(lifetime=Lifetime.NO_VALUE, data=None) for at in indices}
    return made.model.with_operands(omitted), made.inputs


def test_android_takes_every_required_case_that_a_request_can_express(generated):
    required = [case for case in generated if case.expected.status == "ok" and not case.expected.optional]
    refused = [case for case in required if not passes_android_validation(case.model, case.inputs, case.hal)]
    assert len(required) > 30
    assert [case.name for case in refused if "fed-empty" not in case.marks] == []


def test_nothing_is_asked_that_a_version_cannot_say(generated):
    assert not [case for case in generated if case.model.relaxed and case.hal < Hal.V1_1]
    assert not [case for case in generated if case.model.referenced and case.hal < Hal.V1_3]
    assert not [case for case in generated if case.hal < Hal.V1_2 and any(o.channel_quant for o in case.model.operands)]


def test_no_refusal_is_demanded_for_an_input_that_the_text_calls_optional(generated):
    for case in generated:
        if case.expected.constraint is Constraint.REQUIRED_INPUT:
            assert not SIGNATURES[case.operator].parameters[case.expected.parameter].optional_in_the_text
        if case.operator == "QUANTIZED_LSTM" and case.expected.constraint is Constraint.QUANTIZATION:
            assert not case.id.variation.endswith(("scale-doubled", "zero-point-moved"))


def test_an_optional_scalar_left_out_takes_its_default_and_may_be_refused():
    window = dict(padding=1, stride_w=1, stride_h=1, nchw=False, dilation_w=1, dilation_h=1)
    made = example("CONV_2D", input=tensor(1, 3, 4, 2), filter=constant(1, 2, 2, 2), bias=constant(1), **window)
    whole, bare = expected(made.model, made.inputs), expected(*omitting(made, "nchw", "dilation_w", "dilation_h"))
    assert (whole.optional, bare.optional) == (False, True)
    assert np.array_equal(bare.outputs[0].data, whole.outputs[0].data)
    assert expected(*omitting(made, "dilation_h")).constraint is Constraint.OPTIONAL_GROUP
    assert expected(*omitting(made, "stride_h")).constraint is Constraint.REQUIRED_INPUT


@pytest.mark.parametrize(("kept", "outcome"), [(4, ("ok", False)), (3, ("ok", True)), (1, ("invalid", False))])
def test_optional_inputs_may_be_missing_from_the_end(kept, outcome):
    made = example("BATCH_MATMUL", a=tensor(1, 2), b=tensor(2, 1))
    (operation,) = made.model.operations
    shorter = made.model.replace(operations=(Operation(operation.type, operation.inputs[:kept], operation.outputs),))
    found = expected(shorter, made.inputs)
    assert (found.status, found.optional) == outcome


def test_an_omitted_tensor_needs_a_rank_before_hal_1_2():
    made = example("SQUEEZE", input=tensor(1, 2))
    model = made.model.declaring({made.model.outputs[0]: (2,)})
    axes = model.operations[0].inputs[1]
    assert json.loads(case_to_json(Case("", Hal.V1_1, model)))["model"]["operands"][axes]["dimensions"] == [0]
    assert expected(model, made.inputs, Hal.V1_1).status == "ok"
    assert expected(model.declaring({axes: None}), made.inputs, Hal.V1_1).constraint is Constraint.HAL_VERSION
    assert expected(model.declaring({axes: None}), made.inputs, Hal.V1_2).optional


def test_a_per_channel_operand_needs_its_channel_extent():
    made = example("DEQUANTIZE", "quant8_symm_per_channel", input=tensor(3))
    assert expected(made.model.declaring({0: (None,)}), made.inputs).constraint is Constraint.QUANTIZATION


def test_a_cast_from_unknown_extents_to_known_ones_is_optional():
    made = example("CAST", input=tensor(2))
    assert expected(made.model.declaring({0: (None,), 1: (2,)}), made.inputs).optional
    assert not expected(made.model.declaring({0: (None,), 1: (None,)}), made.inputs).optional


def test_scales_are_compared_as_float32():
    tenth = tensor(1, scale=0.1)
    product = float(np.float32(0.1) * np.float32(0.1))
    made = example("MUL", "quant8_asymm", a=tenth, b=tensor(1, scale=0.1), output=tensor(scale=product))
    assert product > float(np.float32(0.1)) ** 2
    assert expected(made.model, made.inputs).status == "invalid"
    made = example("PACK", "quant8_asymm", axis=0, inputs=[tenth])
    (index,) = made.model.outputs
    next_scale = float(np.nextafter(np.float32(0.1), np.float32(1)))
    model = made.model.with_operands({index: made.model.operands[index].replace(scale=next_scale)})
    assert expected(model, made.inputs).constraint is Constraint.QUANTIZATION


def test_the_shared_edge_cases(shared):
    for case in read_cases(shared / "inputs/android_edges.jsonl"):
        found = expected(case.model, case.inputs, case.hal)
        assert (found.status, found.optional) == (case.expected.status, case.expected.optional), case.name


def test_the_shared_rules_of_android(shared, generated):
    lines = b"\n".join(map(case_to_json, generated))
    checked = subprocess.run([sys.executable, shared / "tools/android_rules.py"], input=lines, capture_output=True)
    assert checked.returncode == 0, checked.stdout


@pytest.mark.parametrize(("scale", "is_tied"), [(0.1, True), (0.5, True), (0.13, False)])
def test_a_product_that_lands_on_a_half_may_round_either_way(scale, is_tied):
    """A multiplier of 2.5 or 0.5 gives only whole steps and ties. With another, rounding one way is a fault."""
    sums = np.arange(1, 101)
    input, filter = (quantized(np.array(each, np.uint8).reshape(-1, 1), 0.5, 0) for each in (sums, [1]))
    builder, output = Builder(), Operand(OperandType.TENSOR_QUANT8_ASYMM, scale=scale)
    bias = Operand(OperandType.TENSOR_INT32, (1,), Lifetime.CONSTANT, scale=0.25, data=np.zeros(1, np.int32))
    model, inputs = builder.finish(builder.add("FULLY_CONNECTED", [output], input=input, filter=filter, bias=bias))
    (case,) = answered([Case("test", Hal.V1_3, model, inputs)], True, None)
    answers = (Answer(Status.OK, (Output((100, 1), way(sums * 0.25 / scale)),)) for way in (np.floor, np.ceil))
    assert {judge(case, answer, CLAIMS).verdict for answer in answers} == {"pass" if is_tied else "value_mismatch"}


@pytest.mark.parametrize("operator", ["RNN", "UNIDIRECTIONAL_SEQUENCE_RNN", "SVDF"])
def test_a_recurrent_layer_may_compute_the_tanh_that_tflite_sends(operator):
    half, cell = np.float32([[0.5]]), dict(bias=np.float32([0.25]), state=np.float32([[0]]), activation=Activation.TANH)
    arguments = {
        "RNN": dict(input=half, weights=half, recurrent_weights=half),
        "UNIDIRECTIONAL_SEQUENCE_RNN": dict(input=half[None], weights=half, recurrent_weights=half, time_major=1),
        "SVDF": dict(input=half, feature_weights=half, time_weights=2 * half, rank=1),
    }
    made = example(operator, **arguments[operator], **cell)
    found = expected(made.model, made.inputs)
    assert (found.status, found.optional) == ("ok", True)
    assert found.outputs[-1].data.item() == pytest.approx(0.462117)


def test_a_quantized_mean_may_divide_as_integers_do_but_may_not_lean_by_a_whole_step():
    rows = np.random.default_rng(0).integers(0, 200, (400, 1)) + np.random.default_rng(1).integers(0, 50, (400, 7))
    builder = Builder()
    mean = builder.add("MEAN", input=quantized(rows.astype(np.uint8), 0.5, 0), axes=[1], keep_dims=0)
    (case,) = answered([Case("test", Hal.V1_3, *builder.finish(mean))], True, None)
    answers = (Answer(Status.OK, (Output((400,), each),)) for each in (rows.sum(1) // 7, np.rint(rows.mean(1)) - 1))
    truncated, lower = (judge(case, answer, CLAIMS) for answer in answers)
    assert (truncated.verdict, len(truncated.leanings), lower.verdict) == ("pass", 0, "value_mismatch")
