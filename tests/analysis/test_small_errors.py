"""Which fault an error of rounding size is given to."""

from conformance.analysis.faults import _without_bounds
from conformance.analysis.learner import Condition
from conformance.analysis.table import hold
from conformance.results.report import Test as Comparison


def test_a_gross_fault_s_bounds_are_lifted_but_one_channel_is_no_tail_of_a_tile():
    tail = [Comparison("input.shape[-1]", ">", 16), Comparison("input.shape[-1] % 16", "==", 1)]
    ceiling = [Comparison("activation", "==", 3), Comparison("output.zero_point", ">", 3)]
    features = {"input.shape[-1]": 1, "input.shape[-1] % 16": 1, "activation": 3, "output.zero_point": 2}
    assert hold(_without_bounds(Condition(ceiling)), features)
    assert not hold(_without_bounds(Condition(tail)), features)
