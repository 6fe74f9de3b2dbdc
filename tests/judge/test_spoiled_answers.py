"""Each operator's right answers are spoiled in the ways that drivers spoil them, and each way is caught."""

from collections import defaultdict
from functools import lru_cache

import numpy as np
import pytest

from cases import Answer, Case, Output, Status, constant, example, tensor
from cases.batches import GeneratedBatch
from cases.derive.expectations import answered
from cases.storage.store import default_store
from conformance.judge.bias import pooled_fault
from conformance.judge.verdicts import judge
from conformance.targets import Target
from reference.hal import SIGNATURES, Hal, OperandType
from reference.solution import Tolerance

pytestmark = pytest.mark.slow


@lru_cache(maxsize=1)
def cases_by_output_type(operator):
    """The static cases of one operation that have values, under the last HAL version."""
    found = defaultdict(list)
    for case in GeneratedBatch(operator, 0).make(True, default_store()).cases:
        if case.hal is Hal.AIDL3 and case.id.variation == "static" and len(case.model.operations) == 1:
            has_values = zip(case.model.outputs, case.expected.outputs, strict=False)
            for type in {case.model.operands[at].type for at, o in has_values if o.data is not None and o.data.size}:
                found[type].append(case)
    return found


def judged(cases, type, spoil):
    """The judgements when each output of this type is spoiled."""
    judgements = []
    for case in cases:
        outputs = []
        for index, right in zip(case.model.outputs, case.expected.outputs, strict=True):
            operand = case.model.operands[index]
            is_spoiled = right.data is not None and right.data.size and operand.type is type
            with np.errstate(all="ignore"):
                data = spoil(right.data.astype(np.float64), operand) if is_spoiled else right.data
            outputs.append(Output(right.shape, data))
        judgements.append(judge(case, Answer(Status.OK, tuple(outputs)), Target().claims))
    return judgements


def is_caught(cases, type, spoil):
    judgements, pools = judged(cases, type, spoil), defaultdict(dict)
    for leaning in (each for judgement in judgements for each in judgement.leanings):
        pools[leaning.type, leaning.direction][leaning.computation] = leaning
    is_biased = any(pooled_fault(list(pool.values())) for pool in pools.values())
    return is_biased or any(judgement.verdict == "value_mismatch" for judgement in judgements)


def every_other(values):
    """Truncation changes the half of the results that rounding took upwards."""
    return np.random.default_rng(values.size).random(values.shape) < 0.5


def rounded_down(values, operand):
    return np.maximum(values - every_other(values), operand.type.bounds[0])


def rounded_towards_zero(values, operand):
    return values - every_other(values) * np.sign(values - operand.zero_point)


def with_first(change):
    def spoil(values, operand):
        values.flat[0] = change(values.flat[0], operand)
        return values

    return spoil


IMPOSSIBLE = [
    with_first(lambda value, operand: value + 0.4),
    with_first(lambda value, operand: max(operand.type.bounds[1], 255) + 1),
    with_first(lambda value, operand: min(operand.type.bounds[0], 0) - 1),
]


@pytest.mark.parametrize("operator", [name for name in SIGNATURES if name != "RANDOM_MULTINOMIAL"])
def test_spoiled_answers_are_caught(operator):
    by_type = cases_by_output_type(operator)
    assert by_type
    missed = []
    for type, cases in by_type.items():
        assert not is_caught(cases, type, lambda values, _: values)
        spoilers = {"zeros": lambda values, operand: np.full_like(values, operand.zero_point)}
        if type is OperandType.TENSOR_FLOAT16:
            spoilers["0.4% high"] = lambda values, _: values * 1.004
        if type.is_quantized and type.dtype.itemsize == 1 and operator != "MEAN":  # which Android truncates
            spoilers |= {"rounded down": rounded_down, "rounded towards zero": rounded_towards_zero}
        missed += (f"{type}: {name}" for name, spoil in spoilers.items() if not is_caught(cases, type, spoil))
        for spoil in () if type.is_float else IMPOSSIBLE:
            assert {judgement.verdict for judgement in judged(cases, type, spoil)} == {"value_mismatch"}
    assert missed == []


def test_a_check_that_a_constant_would_pass_counts_as_shapes_only():
    (case, *_) = (each for each in cases_by_output_type("TANH")[OperandType.TENSOR_FLOAT32] if each.inputs[0].size > 9)
    (output,) = case.expected.outputs
    lax = case.replace(expected=case.expected.replace(outputs=(output.replace(tolerance=Tolerance(atol=1.5)),)))
    outcomes = judged([case, lax], OperandType.TENSOR_FLOAT32, lambda values, _: values)
    assert [(each.verdict, each.compared_values) for each in outcomes] == [("pass", True), ("pass", False)]


def test_terms_that_cancel_widen_no_large_result_s_tolerance():
    weights = constant(given=[[1, -1], [1, 1]])
    made = example(
        "FULLY_CONNECTED", "float16", input=tensor(given=[[900, 900]]), filter=weights, bias=constant(given=[0, 0])
    )
    (case,) = answered([Case("cancels", Hal.V1_3, made.model, made.inputs)], True, None)
    assert case.expected.outputs[0].tolerance.rtol > 1
    assert is_caught([case], OperandType.TENSOR_FLOAT16, lambda values, _: values * 0.9)
