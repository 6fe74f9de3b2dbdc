"""Which fault, or which entry of a contract, an error of rounding size is given to."""

from cases.case import Kind
from conformance.analysis.contracts import proposal_for
from conformance.analysis.faults import _without_bounds
from conformance.analysis.learner import Condition
from conformance.analysis.table import hold
from conformance.judge.verdicts import Verdict
from conformance.results.report import Test as Comparison
from conformance.results.row import Row, Symptom
from reference.hal import Hal


def test_a_gross_fault_s_bounds_are_lifted_but_one_channel_is_no_tail_of_a_tile():
    tail = [Comparison("input.shape[-1]", ">", 16), Comparison("input.shape[-1] % 16", "==", 1)]
    ceiling = [Comparison("activation", "==", 3), Comparison("output.zero_point", ">", 3)]
    features = {"input.shape[-1]": 1, "input.shape[-1] % 16": 1, "activation": 3, "output.zero_point": 2}
    assert hold(_without_bounds(Condition(ceiling)), features)
    assert not hold(_without_bounds(Condition(tail)), features)


def test_a_contract_covers_the_type_of_which_only_a_sample_was_asked():
    def row(number, type, error):
        verdict, symptom = (Verdict.VALUE_MISMATCH, Symptom(is_gross=False)) if error > 1 else (Verdict.PASS, None)
        name = f"tanh/seed0/round0/any_value-{number}/static@1.3"
        return Row(name, "npu", Hal.V1_3, "TANH", Kind.STATIC, verdict, "values", error, "", type=type, symptom=symptom)

    signed, unsigned = "TENSOR_QUANT8_ASYMM_SIGNED", "TENSOR_QUANT8_ASYMM"
    inexact, exact = [row(number, signed, 2) for number in range(5)], [row(n, unsigned, 0) for n in range(5, 10)]
    assert [each.types for each in proposal_for(inexact + exact[:1], "npu").accuracies] == [(signed, unsigned)]
    assert [each.types for each in proposal_for(inexact + exact, "npu").accuracies] == [(signed,)]
