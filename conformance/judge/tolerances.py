"""Which limits an output is held to: ours, a device's contract, or Android's. docs/tolerances.md gives the rules."""

from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from cases.case import Case, Expected, Output
from cases.storage.answers import solve_stored
from reference.hal import SIGNATURES, Hal, Inputs, Model, OperandType
from reference.hal.signature import Arithmetic
from reference.solution import (
    ANDROID_FLOAT16,
    ANDROID_FLOAT32,
    EXACT,
    NO_CONTRACT,
    ONE_STEP,
    Accuracy,
    Contract,
    Problem,
    Solution,
    Tolerance,
)

ToleranceSet: TypeAlias = Literal["derived", "android", "android-random"]


class RandomLimits(NamedTuple):
    """One row of the limits in Android's random tests. A float's is both its `atol` and its `rtol`."""

    steps: int
    float32: float
    float16: float


RANDOM_LIMITS = {
    Arithmetic.NONE: RandomLimits(1, 1e-6, 1e-3),
    Arithmetic.PER_ELEMENT: RandomLimits(2, 1e-5, 1e-2),
    Arithmetic.GATHERED: RandomLimits(10, 1e-3, 1),
    Arithmetic.CONVOLVED: RandomLimits(10, 2e-2, 1),
}
SMALL_GRAPH, LARGE_GRAPH = RandomLimits(12, 1e-2, 1), RandomLimits(12, 1e-1, 1)
OPERATIONS_OF_A_SMALL_GRAPH = 5


def held_to(cases: Sequence[Case], chosen: ToleranceSet, contract: Contract, store: Path | None) -> list[Case]:
    """The cases, with the limits that apply written into what they expect. A contract goes before the chosen set."""
    if chosen == "derived" and contract == NO_CONTRACT:
        return list(cases)
    problems = {
        _computation(case, expected): Problem(case.model, inputs, Hal.AIDL3, True, True, contract)
        for case in cases
        if not case.judge and _is_touched(case.model, contract)
        for inputs, expected in _executions(case)
        if any(output.data is not None for output in expected.outputs)
    }
    solved = dict(zip(problems, solve_stored(list(problems.values()), store), strict=True))

    def revised(case: Case, expected: Expected) -> Expected:
        types = (case.model.operands[index].type for index in case.model.outputs)
        if isinstance(solution := solved.get(_computation(case, expected)), Solution):
            is_held = bool(solution.defined_under) or not contract.is_half
            limits = [each if is_held else None for each in solution.tolerances]
        else:
            limits = [tolerance_of(*each, case.model, chosen) for each in zip(expected.outputs, types, strict=False)]
        outputs = tuple(
            _within(*each, is_ours=bool(case.id or not solution)) for each in zip(expected.outputs, limits, strict=True)
        )
        return expected.replace(outputs=outputs, then=tuple(revised(case, each) for each in expected.then))

    def held(case: Case, expected: Expected) -> Expected:
        """Android's limits are for NNAPI's operators, and do not speak of what LiteRT judges."""
        if not (case.piece and case.judge):
            return revised(case, expected)
        measured = case.piece.under(contract) if contract != NO_CONTRACT else expected
        return measured.replace(optional=expected.optional) if measured else _without_values(expected)

    return [case.replace(expected=held(case, case.expected)) if case.expected else case for case in cases]


def _without_values(expected: Expected) -> Expected:
    outputs = tuple(_within(each, None, is_ours=True) for each in expected.outputs)
    return expected.replace(outputs=outputs, then=tuple(map(_without_values, expected.then)))


def no_tighter_than(first: Case, case: Case) -> Case:
    """A case that was derived from a file's, with whatever room that file gives an output of each type."""
    assert first.expected and case.expected
    types = [first.model.operands[index].type for index in first.model.outputs]
    given = {
        type: tolerance_of(each, type, first.model) for type, each in zip(types, first.expected.outputs, strict=False)
    }
    outputs = (
        each.replace(tolerance=each.tolerance.or_within(given[type])) if each.tolerance and type in given else each
        for each, type in zip(
            case.expected.outputs, (case.model.operands[at].type for at in case.model.outputs), strict=False
        )
    )
    return case.replace(expected=case.expected.replace(outputs=tuple(outputs)))


def _executions(case: Case) -> Iterator[tuple[Inputs | None, Expected]]:
    assert case.expected is not None
    yield case.inputs, case.expected
    yield from zip((each.inputs for each in case.then), case.expected.then, strict=False)


def _computation(case: Case, expected: Expected) -> Hashable:
    """The variations of one example share its results."""
    return len(case.model.operations), *(id(output.data) for output in expected.outputs)


def _is_touched(model: Model, contract: Contract) -> bool:
    graphs = list(model.graphs())
    if contract.is_half and any(o.type is OperandType.TENSOR_FLOAT32 for graph in graphs for o in graph.operands):
        return True
    return any(
        contract.accuracy_of(each.type, graph.operands[first], graph.operands[output])
        for graph in graphs
        for each in graph.operations
        for first in each.inputs[:1]
        for output in each.outputs
        if max(first, output) < len(graph.operands)
    )


def _within(output: Output, limits: Tolerance | None, is_ours: bool) -> Output:
    """A case file's own tolerance stays, where it is the wider one."""
    if limits is None or output.data is None:
        return output.replace(data=None, tolerance=None)
    return output.replace(tolerance=limits if is_ours or not output.tolerance else limits.or_within(output.tolerance))


def past_android_s_limits(accuracy: Accuracy) -> bool:
    """Whether a contract's entry allows one of its operators more than Android's random tests do."""
    is_half = bool(accuracy.types) and all(name == OperandType.TENSOR_FLOAT16 for name in accuracy.types)
    return any(
        (accuracy.steps or 0) > limits.steps
        or max(accuracy.atol or 0, accuracy.rtol or 0) > (limits.float16 if is_half else limits.float32)
        for limits in map(random_limits_of, accuracy.operator)
    )


def random_limits_of(operator: str) -> RandomLimits:
    """An operator that is not loaded, such as a plugin's, is taken to gather."""
    return RANDOM_LIMITS[SIGNATURES[operator].arithmetic if operator in SIGNATURES else Arithmetic.GATHERED]


def tolerance_of(output: Output, type: OperandType, model: Model, chosen: ToleranceSet = "derived") -> Tolerance:
    """The limits for one of a model's outputs. Integers and booleans must be equal under every set."""
    if chosen == "derived" and output.tolerance:
        return output.tolerance
    if not (type.is_float or type.is_quantized):
        return EXACT
    if chosen == "android-random":
        return _for_random_data(output, type, model)
    if type.is_quantized:
        return ONE_STEP
    return ANDROID_FLOAT16 if _computes_in_float16(model) else ANDROID_FLOAT32


def _computes_in_float16(model: Model) -> bool:
    has_float16 = any(o.type is OperandType.TENSOR_FLOAT16 for graph in model.graphs() for o in graph.operands)
    return model.relaxed or has_float16


def _for_random_data(output: Output, type: OperandType, model: Model) -> Tolerance:
    operations = [operation for graph in model.graphs() for operation in graph.operations]
    if len(operations) == 1:
        limits = random_limits_of(operations[0].type)
    else:
        limits = SMALL_GRAPH if len(operations) <= OPERATIONS_OF_A_SMALL_GRAPH else LARGE_GRAPH
    if type.is_quantized:
        return Tolerance(limits.steps)
    if not _computes_in_float16(model):
        return Tolerance(limits.float32, limits.float32)
    # Of Android's limits on bias, this is the one that is tight enough to matter.
    drift = output.tolerance.drift if output.tolerance and limits is RANDOM_LIMITS[Arithmetic.PER_ELEMENT] else None
    return Tolerance(limits.float16, limits.float16, drift=drift)
