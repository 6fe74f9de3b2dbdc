"""From a judged answer to its row of the record."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from cases.case import Answer, Case, Kind, Status
from cases.shrinking import size_of
from conformance.judge.comparison import signal_to_noise
from conformance.judge.messages import HAVE_MESSAGES, symptom_in
from conformance.judge.sources import rule_behind
from conformance.judge.verdicts import Judgement, Verdict
from conformance.results.row import EXACT_DB, Row, Showing, Symptom
from reference.hal import Model, Operation

LONGEST_DETAIL = 400
COMPARED = (Verdict.PASS, Verdict.SHAPE_MISMATCH, Verdict.VALUE_MISMATCH)
WITHOUT_DATA = 10**9
"""Added to the size of a case that has no data, which makes a poor example."""


class Origin(NamedTuple):
    """The batch that a case comes from."""

    name: str
    digest: str = ""
    """Of all that decides which case a generated id names."""
    is_a_model: bool = False


def row_of(target: str, origin: Origin, case: Case, answer: Answer, judgement: Judgement) -> Row:
    """Without its board, and without the entry that may excuse it."""
    verdict, error, kind = judgement.verdict, judgement.error, case.kind
    compared: Literal["values", "shapes"] | None = None
    if verdict in COMPARED and kind is not Kind.INVALID:
        compared = "values" if judgement.compared_values else "shapes"
    row = Row(case.name, target, case.hal, case.operator, kind, verdict, compared, None, origin.name, origin.digest)
    row.type, row.operations, row.seconds = type_of(case.model), len(case.model.operations), round(answer.seconds, 3)
    row.screened, row.gave_values, row.judge = answer.is_screened, judgement.gave_values, case.judge
    if kind in (Kind.INVALID, Kind.ZERO_SIZED):
        row.marks = tuple(case.marks)
    if judgement.gave_values is False:
        row.needs = tuple(sorted({f"{each.type} {type_of(case.model, each)}" for each in case.model.operations}))
    if error:
        row.error, row.mean, row.used, row.leanings = error.worst, error.mean, error.used, tuple(judgement.leanings)
        row.type, row.by_input = error.type.value, _by_input(case, answer)
        row.relative = error.relative if verdict.is_failure else 0
    if origin.is_a_model and verdict in COMPARED:
        row.snr = min(_ratios(case, answer), default=None)
    if verdict is not Verdict.PASS or judgement.gave_values is False or judgement.leanings:
        _, lacks_data, elements = size_of(case)
        row.size = elements + lacks_data * WITHOUT_DATA
        row.detail = judgement.detail[:LONGEST_DETAIL].encode(errors="backslashreplace").decode()
    if verdict.is_failure:
        row.symptom, row.source = _symptom(case, answer, judgement), rule_behind(case, verdict)
        row.failed = 1
    return row


@lru_cache(maxsize=4)
def type_of(model: Model, operation: Operation | None = None) -> str:
    """The type that an operation computes in, by default the last: its result's, unless that is an index or a truth."""
    operation = operation or (model.operations[-1] if model.operations else None)
    places = (*operation.outputs[:1], *operation.inputs[:1]) if operation else ()
    types = [model.operands[at].type for at in places if 0 <= at < len(model.operands)]
    return next((each.value for each in (*(t for t in types if t.is_float or t.is_quantized), *types)), "")


def _symptom(case: Case, answer: Answer, judgement: Judgement) -> Symptom:
    assert case.expected is not None
    message = symptom_in(judgement.detail) if judgement.verdict in HAVE_MESSAGES else ""
    if answer.is_intermittent:
        return Symptom(Showing.INTERMITTENT, message=message.removeprefix("intermittent: "))
    is_further = judgement.detail.startswith("then[")
    return Symptom(
        constraint=case.expected.constraint.name if case.expected.constraint else "",
        message=message,
        is_gross=(not judgement.error or judgement.error.is_gross)
        if judgement.verdict is Verdict.VALUE_MISMATCH
        else None,
        place="on the original file" if case.original else "in a further execution" if is_further else "",
    )


def _by_input(case: Case, answer: Answer) -> dict[int, int]:
    """The error at each stored value, if this is an 8-bit function of one value that is asked all 256."""
    if not (case.inputs and len(case.inputs) == len(answer.outputs) == len(case.model.operations) == 1):
        return {}
    assert case.expected is not None
    fed, right, given = case.inputs[0], case.expected.outputs[0].data, answer.outputs[0].data
    if (
        fed is None
        or right is None
        or given is None
        or not (fed.size == right.size == 256 and fed.itemsize == right.itemsize == 1)
    ):
        return {}
    errors = dict(zip(fed.ravel().tolist(), (np.ravel(given).astype(int) - right.ravel()).tolist(), strict=True))
    return errors if len(errors) == 256 and answer.status is Status.OK else {}


def _ratios(case: Case, answer: Answer) -> Iterator[float]:
    assert case.expected is not None
    for right, given in zip(case.expected.outputs, answer.outputs, strict=False):
        if right.data is not None and given.data is not None and np.size(given.data) == right.data.size > 0:
            ratio = signal_to_noise(right.data.ravel().astype(np.float64), np.ravel(given.data).astype(np.float64))
            yield round(float(np.clip(np.nan_to_num(ratio), -EXACT_DB, EXACT_DB)), 1)
