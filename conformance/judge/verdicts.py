"""From a case and a target's answer to a verdict."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from cases.capabilities import Capabilities
from cases.case import Answer, Case, Expected, FurtherExecution, Output, Status
from conformance.judge.bias import Leaning
from conformance.judge.comparison import compare_values
from conformance.judge.differences import Differences
from conformance.judge.errors import Error
from reference.hal import SIGNATURES, Constraint, Model, Shape, format_shape


class Verdict(StrEnum):
    """What one answer to one case amounts to."""

    PASS = "pass"
    """It gave the right answer, or refused an invalid model with `invalid` or `error`."""
    UNSUPPORTED = "unsupported"
    """It declined the case, refused an optional one, or left unknown a shape that its inputs settle. Never a pass."""
    SHAPE_MISMATCH = "shape_mismatch"
    """It claimed an extent or a rank that is wrong, or that does not hold for every size of input."""
    VALUE_MISMATCH = "value_mismatch"
    """It gave values outside the tolerance, or none where they were due."""
    ACCEPTED_INVALID = "accepted_invalid"
    """It answered `ok` to an invalid model, or to an output buffer that is too small."""
    REJECTED_VALID = "rejected_valid"
    """It answered `invalid` or `error` to a valid model, or declined one that it claims."""
    CRASH = "crash"
    """It died, or broke the protocol."""
    TIMEOUT = "timeout"

    @property
    def is_failure(self) -> bool:
        return self not in (Verdict.PASS, Verdict.UNSUPPORTED)


WORST_FIRST = (
    *(Verdict.VALUE_MISMATCH, Verdict.SHAPE_MISMATCH, Verdict.CRASH, Verdict.TIMEOUT),
    *(Verdict.REJECTED_VALID, Verdict.ACCEPTED_INVALID),
)
"""A wrong answer that nobody notices does most harm."""


class Judgement(NamedTuple):
    """A verdict, and for any but a pass, the reason in words."""

    verdict: Verdict
    detail: str = ""
    compared_values: bool = False
    """It rests on values, and not only on shapes."""
    leanings: Sequence[Leaning] = ()
    """A pass's evidence of bias, to be pooled with that of other cases."""
    differences: Differences | None = None
    error: Error | None = None
    gave_values: bool | None = None
    """Whether an answer of the right shapes had values. None where none were due."""


PASSED = Judgement(Verdict.PASS)


def judge(case: Case, answer: Answer, claims: Capabilities) -> Judgement:
    """Compare an answer with what the case expects. What the target claims decides whether it may decline."""
    expected = case.expected
    assert expected is not None
    if answer.status in (Status.CRASH, Status.TIMEOUT):
        return Judgement(Verdict(answer.status), answer.message)
    if expected.status is Status.INVALID:
        return _judge_invalid(case, expected, answer, claims)
    if answer.status is not Status.OK:
        return _judge_refusal(case, expected, answer, claims)
    first = _judge_outputs(case, expected, answer, claims)
    if case.then and first.verdict is Verdict.PASS:
        held = replace(claims, values=True) if first.gave_values else claims
        return _judge_further(case, expected, answer, held) or first
    return first


def _judge_refusal(case: Case, expected: Expected, answer: Answer, claims: Capabilities) -> Judgement:
    stage = f" at the stage {answer.stage}" if answer.stage else ""
    detail = f"{answer.status}{stage}: {answer.message}"
    supports_all = len(answer.supported) == len(case.model.operations) and all(answer.supported)
    if supports_all and (answer.stage == "prepare" or not expected.optional):
        return Judgement(Verdict.REJECTED_VALID, f"it supports every operation, but then answers {detail}")
    may_decline = answer.status is Status.UNSUPPORTED and (answer.is_screened or not claims.demands(case))
    may_refuse = may_decline or expected.optional or claims.lacks_for(case)
    return Judgement(Verdict.UNSUPPORTED if may_refuse else Verdict.REJECTED_VALID, detail)


def _judge_further(case: Case, expected: Expected, answer: Answer, claims: Capabilities) -> Judgement | None:
    """The first failure among the further executions, or else the first that was declined."""
    if not claims.executions:
        return Judgement(Verdict.UNSUPPORTED, "it does not claim further executions")
    if len(answer.then) != len(case.then):
        return Judgement(Verdict.REJECTED_VALID, f"`then` has {len(answer.then)} answers, expected {len(case.then)}")
    others = []
    for number, (execution, right, given) in enumerate(zip(case.then, expected.then, answer.then, strict=True)):
        alone = case.replace(inputs=execution.inputs, expected=right.replace(optional=expected.optional), then=())
        if right.status is Status.INSUFFICIENT and given.status in (Status.OK, Status.INSUFFICIENT):
            judgement = _judge_short_buffers(case.model, execution, right, given)
        else:
            judgement = judge(alone, given, claims)
        if judgement.verdict is not Verdict.PASS:
            others.append(judgement._replace(detail=f"then[{number}]: {judgement.detail}", leanings=()))
    return min(others, key=lambda each: not each.verdict.is_failure, default=None)


def _judge_short_buffers(model: Model, execution: FurtherExecution, expected: Expected, answer: Answer) -> Judgement:
    """As in VTS, the outputs that did fit may be left unknown."""
    needed = [output.shape for output in expected.outputs]
    short = execution.short_outputs(model, needed)
    if answer.status is Status.OK:
        return Judgement(Verdict.ACCEPTED_INVALID, f"it succeeds, though the buffers of outputs {short} are too small")
    if len(answer.outputs) != len(needed):
        return Judgement(Verdict.SHAPE_MISMATCH, f"{len(answer.outputs)} outputs, expected {len(needed)}")
    for number, (output, shape) in enumerate(zip(answer.outputs, needed, strict=True)):
        if output.shape != shape and (number in short or not _says_no_more_than(output.shape, shape)):
            detail = f"output {number} is said to need {format_shape(output.shape)}, expected {format_shape(shape)}"
            return Judgement(Verdict.SHAPE_MISMATCH, detail)
    return PASSED


def _judge_outputs(case: Case, expected: Expected, answer: Answer, claims: Capabilities) -> Judgement:
    if len(answer.outputs) != len(expected.outputs):
        return Judgement(Verdict.SHAPE_MISMATCH, f"{len(answer.outputs)} outputs, expected {len(expected.outputs)}")
    if [output.shape for output in answer.outputs] != [right.shape for right in expected.outputs]:
        return _judge_shapes(case, expected, answer, claims)
    if _has_values(answer) and case.inputs is not None:
        fault, is_telling, leanings, differences, error = compare_values(case, expected.outputs, answer.outputs)
        verdict = Verdict.VALUE_MISMATCH if fault else Verdict.PASS
        return Judgement(
            verdict, fault or "", is_telling, leanings, differences, error, _holds_values(expected) or None
        )
    if claims.values is False or not _holds_values(expected):
        return PASSED
    if claims.values:
        return Judgement(Verdict.VALUE_MISMATCH, "it gives no values, though it claims them", gave_values=False)
    return Judgement(Verdict.PASS, gave_values=False)


def _has_values(answer: Answer) -> bool:
    return any(output.data is not None for output in answer.outputs)


def _holds_values(expected: Expected) -> bool:
    return any(output.data is not None and output.data.size for output in expected.outputs)


def _is_shaped_by_values(case: Case) -> bool:
    return any(SIGNATURES[operation.type].shaped_by_values for operation in case.model.operations)


def _judge_invalid(case: Case, expected: Expected, answer: Answer, claims: Capabilities) -> Judgement:
    if answer.status is Status.UNSUPPORTED or (answer.is_screened and not claims.validates):
        return Judgement(Verdict.UNSUPPORTED, answer.message)
    if answer.status is not Status.OK:
        return PASSED
    broken = expected.constraint
    if broken is Constraint.HAL_VERSION and not claims.hal_versions:
        return Judgement(Verdict.UNSUPPORTED, "it is not told the HAL version, which alone makes the model invalid")
    shows_only_when_run = broken.depends_on_values if broken else _is_shaped_by_values(case)
    if shows_only_when_run and not _has_values(answer):
        return Judgement(Verdict.UNSUPPORTED, "only running the model shows that it is invalid")
    shapes = ", ".join(format_shape(output.shape) for output in answer.outputs)
    return Judgement(
        Verdict.ACCEPTED_INVALID, f"gave {shapes}, but {broken.value if broken else 'the model is invalid'}"
    )


def _judge_shapes(case: Case, expected: Expected, answer: Answer, claims: Capabilities) -> Judgement:
    """A wrong claim is a mismatch. Leaving unknown what could be known is one only for a target that claims all."""
    judgement = PASSED
    for number, (output, right) in enumerate(zip(answer.outputs, expected.outputs, strict=True)):
        detail = f"output {number} is {format_shape(output.shape)}, expected {format_shape(right.shape)}"
        has_run = output.data is not None and case.inputs is not None
        if not _says_no_more_than(output.shape, right.shape) or (has_run and output.shape != right.shape):
            return Judgement(Verdict.SHAPE_MISMATCH, detail)
        if not _says_no_more_than(_inferable(case, right), output.shape):
            if claims.infers_extents:
                return Judgement(Verdict.SHAPE_MISMATCH, detail)
            if case.inputs is not None or output.shape is None:
                judgement = Judgement(Verdict.UNSUPPORTED, detail)
    return judgement


def _inferable(case: Case, right: Output) -> Shape:
    if right.inferable is not UNSET:
        return right.inferable
    # A case file need not say which extents depend on values. The generators always do.
    return None if _is_shaped_by_values(case) else right.shape


def _says_no_more_than(claim: Shape, known: Shape) -> bool:
    if claim is None or known is None:
        return claim is None
    return len(claim) == len(known) and all(a is None or a == b for a, b in zip(claim, known, strict=True))
