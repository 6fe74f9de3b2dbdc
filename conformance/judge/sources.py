"""Who says that a case's expected answer is the right one. A vendor who disputes a failure starts here."""

from cases.case import JUDGES, Case, Mark, Status
from conformance.judge.verdicts import Verdict
from reference.hal import Constraint
from reference.hal.sources import source_of_constraint, source_of_results
from reference.hal.sources.hal_text import hal_text

MARKS_IN_WORDS = {
    Mark.FED_EMPTY: "An input is fed empty, which is this suite's own extension: no request on Android can express it.",
    Mark.UNREACHABLE: "Android's validation stops this case, so it cannot reach a driver on a device.",
}
REACHES_A_DRIVER = "Android's validation lets this case through, so it can reach a driver."


def rule_behind(case: Case, verdict: Verdict) -> str:
    """The source of the rule on which this verdict turns, and whether the case can reach a driver, as sentences."""
    assert case.expected is not None
    if case.judge:
        return f"The right answer is that of {JUDGES[case.judge]}."
    marks = [MARKS_IN_WORDS[mark] for mark in case.marks]
    if case.expected.status is Status.INVALID:
        return " ".join([_source_of_refusal(case), *(marks or [REACHES_A_DRIVER])])
    shapes = f"The shapes follow {source_of_constraint(Constraint.DECLARED_SHAPE, case.operator, case.hal)}."
    values = f"The values follow {source_of_results(case.operator, case.hal)}."
    validity = f"The model is valid by {hal_text(case.hal, case.operator)}."
    sources = {Verdict.SHAPE_MISMATCH: shapes, Verdict.VALUE_MISMATCH: values, Verdict.PASS: f"{shapes} {values}"}
    return " ".join([sources.get(verdict, validity), *marks])


def _source_of_refusal(case: Case) -> str:
    assert case.expected is not None
    if not case.expected.constraint:
        return "The case file says that the model is invalid."
    source = source_of_constraint(case.expected.constraint, case.operator, case.hal, case.expected.parameter)
    return f"The rule comes from {source}."
