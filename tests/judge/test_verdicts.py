"""Verdicts and tolerances neither cry wolf nor sleep."""

import numpy as np
import pytest

from cases import Answer, Case, Output, Status, constant, example, tensor
from cases.derive.expectations import answered
from cases.generators import GENERATORS
from conformance.judge.tolerances import held_to
from conformance.judge.verdicts import judge
from conformance.targets import Target
from conformance.targets.builtin import BuiltinTarget
from reference.hal import Hal
from reference.solution import NO_CONTRACT


def case_of(made, declared=None, fed=True):
    model = made.model.declaring(declared or {})
    return answered([Case("test", Hal.AIDL3, model, made.inputs if fed else None)], True, None)[0]


def verdict(case, *outputs, android=False):
    answer = Answer(Status.OK, tuple(Output(np.shape(data), np.asarray(data)) for data in outputs))
    (held,) = held_to([case], "android" if android else "derived", NO_CONTRACT, None)
    return judge(held, answer, Target().claims).verdict


def right(case, number=0):
    return case.expected.outputs[number].data


def test_data_movement_is_exact_unless_android_s_tolerances_are_chosen():
    case = case_of(example("RESHAPE", input=tensor(4), shape=[2, 2]))
    nudged = np.nextafter(right(case), np.float32(9))
    assert [verdict(case, right(case)), verdict(case, nudged)] == ["pass", "value_mismatch"]
    assert verdict(case, nudged, android=True) == "pass"


def test_a_dot_product_s_bound_admits_a_naive_sum_but_not_a_lost_term():
    made = example(
        "FULLY_CONNECTED", "FLOAT16", input=tensor(4, 256), filter=tensor(3, 256), bias=tensor(given=[0] * 3)
    )
    case, (x, w, _) = case_of(made), made.inputs
    terms = x[:, None] * w
    assert verdict(case, terms.cumsum(2, np.float16)[..., -1]) == "pass"
    assert verdict(case, terms.cumsum(2, np.float16)[..., -1], android=True) == "value_mismatch"
    assert verdict(case, terms[..., 16:].sum(2)) == "value_mismatch"


def test_quantized_results_may_be_one_step_off_but_not_biased():
    case = case_of(example("ADD", "QUANT8_ASYMM", a=tensor(20, 20), b=tensor(20, 20)))
    steps = right(case).astype(int)
    assert verdict(case, steps + np.resize([1, -1], steps.shape)) == "pass"
    assert verdict(case, steps - np.resize([1, 0], steps.shape)) == "value_mismatch"
    assert verdict(case, steps + 2 * np.eye(20)) == "value_mismatch"


def test_nan_infinity_and_signed_zero():
    case = case_of(example("RESHAPE", input=tensor(given=[np.nan, np.inf, -0.0]), shape=[3]))
    assert verdict(case, [np.nan, np.finfo("f4").max, 0.0]) == "pass"
    for wrong in ([0, np.inf, 0], [np.nan, -np.inf, 0], [np.nan, np.inf, np.nan], [np.nan, 1e30, 0]):
        assert verdict(case, wrong) == "value_mismatch"


def test_undefined_values_are_not_compared():
    assert verdict(case_of(example("DIV", a=tensor(1), b=tensor(given=[0]))), [123]) == "pass"


def test_samples_are_judged_by_their_distribution():
    logits = tensor(given=np.log([[0.7, 0.2, 0.1]]))
    case = case_of(example("RANDOM_MULTINOMIAL", logits=logits, samples=600, seeds=constant(given=[1, 2])))
    draw = np.random.default_rng(0).choice
    assert verdict(case, draw(3, (1, 600), p=[0.7, 0.2, 0.1])) == "pass"
    assert verdict(case, draw(3, (1, 600))) == verdict(case, np.full((1, 600), 3)) == "value_mismatch"


def test_an_image_s_boxes_may_come_in_any_order_but_must_stay_whole():
    cases = map(case_of, GENERATORS["BOX_WITH_NMS_LIMIT"][0].examples("test"))
    case = next(case for case in cases if len(right(case)) > 1 and len(set(right(case, 3))) == 1)
    scores, *others = (output.data for output in case.expected.outputs)
    assert verdict(case, scores[::-1], *(each[::-1] for each in others)) == "pass"
    assert verdict(case, scores[::-1], *others) == "value_mismatch"


@pytest.mark.parametrize(
    ("claim", "by_any_target", "by_builtin"),
    [
        ((None, 3), "pass", "pass"),
        ((None, None), "pass", "shape_mismatch"),
        (None, "unsupported", "shape_mismatch"),
        ((2, 3), "shape_mismatch", "shape_mismatch"),
        ((None, 4), "shape_mismatch", "shape_mismatch"),
    ],
)
def test_claims_at_conversion_time(claim, by_any_target, by_builtin):
    case, answer = (
        case_of(example("RELU", input=tensor(2, 3)), {0: (None, 3)}, fed=False),
        Answer(Status.OK, (Output(claim),)),
    )
    assert [judge(case, answer, target.claims).verdict for target in (Target(), BuiltinTarget())] == [
        by_any_target,
        by_builtin,
    ]


def test_declining_is_never_a_pass_and_is_a_failure_where_support_is_claimed():
    declined, claiming = Answer(Status.UNSUPPORTED), Target()
    claiming.supports = {"ADD": Hal.V1_2}
    valid, invalid = (case_of(example("ADD", a=tensor(2), b=tensor(extent))) for extent in (2, 3))
    assert (
        judge(valid, declined, Target().claims).verdict
        == judge(invalid, declined, Target().claims).verdict
        == "unsupported"
    )
    assert (
        judge(valid, declined, claiming.claims).verdict
        == judge(valid, declined, BuiltinTarget().claims).verdict
        == "rejected_valid"
    )


def test_an_optional_case_may_be_refused_but_not_answered_wrongly():
    case = case_of(example("CONCATENATION", inputs=[tensor(1), tensor(1)], axis=-1))
    assert judge(case, Answer(Status.INVALID), Target().claims).verdict == "unsupported"
    assert verdict(case, [0, 0, 0]) == "shape_mismatch"
