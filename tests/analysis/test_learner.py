"""The condition of one fault, among the failures of others."""

from conformance.analysis.faults import Fault
from conformance.analysis.learner import Condition, Evidence, condition_for
from conformance.analysis.table import Table
from conformance.results.report import Test as Comparison
from conformance.results.report import in_words


def case(axis=0, nchw=False, relaxed=False):
    return {"relaxed": relaxed, "axis": axis, "nchw": nchw}


def test_a_rare_fault_keeps_its_condition_beside_a_common_one():
    minimal, of_another_fault = case(axis=1, nchw=True, relaxed=True), case(relaxed=True)
    evidence = Evidence(
        core=[minimal, minimal | {"relaxed": False}],
        failing=Table.of([minimal] * 2 + [of_another_fault] * 100),
        passing=Table.of([case(), case(axis=1), case(nchw=True)] * 30),
        spared=Table.of([minimal | {"axis": 0}, minimal | {"nchw": False}]),
    )
    assert sorted(in_words([test]) for test in condition_for(evidence).tests) == ["axis == 1", "nchw"]


def test_an_experiment_confirms_a_sign_of_the_data_but_no_other_bound_on_it():
    def learned(failing, passing):
        fails, passes = ([{"min(input.values)": value}] for value in (failing, passing))
        return condition_for(Evidence(fails, Table.of(fails * 20), Table.of(passes * 20), Table.of(passes)))

    assert in_words(learned(-3.0, 2.0).confirmed) == "min(input.values) < 0"
    bounded = learned(40.0, 20.0)
    assert (bounded.confirmed, in_words(bounded.unconfirmed)) == ([], "min(input.values) > 20")


def test_a_condition_widens_a_fault_if_it_is_telling_and_holds_of_all_its_sure_cases():
    def widens(bound, *depths):
        wider = Fault(None, [], None, None, condition=Condition([Comparison("input.shape[-1]", ">", bound)]))
        return wider.widens(Fault(None, [], None, None, core=[{"input.shape[-1]": depth} for depth in depths]))

    assert widens(16, 17, 33)
    assert not widens(16, 17, 9)
    assert not widens(1, 17, 33)
