"""The ways to ask one computation: under each HAL version, and with more or less of its shapes declared."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from msgspec import UNSET

from cases.authoring.examples import Example
from cases.case import Case, Expected, Output, Status
from cases.derive.rewriting import behind_a_reshape, with_constants_as_inputs
from cases.ids import CaseId, ExampleId
from reference.hal import (
    SIGNATURES,
    Call,
    Constraint,
    Hal,
    Inputs,
    Model,
    declarable,
    hidden,
    is_complete,
    plan_of,
)
from reference.hal.structure import COMPUTED
from reference.solution import Solution


@dataclass(frozen=True)
class Variation:
    name: str
    model: Model
    inputs: Inputs | None
    since: Hal
    is_optional: bool = False


def has_control_flow(model: Model) -> bool:
    return bool(model.referenced)


def expectation(solution: Solution, hal: Hal, since: Hal | None = None) -> Expected:
    tolerances = solution.tolerances or [None] * len(solution.outputs)
    depends_on_values = has_control_flow(solution.model) or solution.inferable != tuple(
        o.shape for o in solution.operands
    )
    outputs = []
    for index, operand, tolerance in zip(solution.model.outputs, solution.outputs, tolerances, strict=True):
        inferable = solution.inferable[index] if depends_on_values else UNSET
        is_defined = tolerance is not None and hal in solution.defined_under
        outputs.append(Output(operand.shape, *((operand.data, tolerance) if is_defined else (None, None)), inferable))
    return Expected(Status.OK, tuple(outputs), since, solution.optional)


def refusal(constraint: Constraint) -> Expected:
    return Expected(Status.INVALID, constraint=constraint)


def under(
    name: ExampleId, variation: str, since: Hal, model: Model, inputs: Inputs | None, expected: Expected
) -> Iterator[Case]:
    return (Case.with_id(CaseId(name, variation, hal), model, inputs, expected) for hal in Hal if hal >= since)


def static_variation(example: Example, solution: Solution) -> Variation:
    computed = [index for index, operand in enumerate(example.model.operands) if operand.lifetime in COMPUTED]
    model = example.model.declaring({index: declarable(solution.inferable[index]) for index in computed})
    plan = plan_of(model)
    return Variation(
        "static", model, example.inputs, max(plan.since, *(Call(s, solution.operands).since for s in plan.steps))
    )


def valid_cases(name: ExampleId, static: Variation, solution: Solution, turn: int) -> Iterator[Case]:
    """`turn` rotates through the variations of which each computation gets only one."""
    for variation in (static, *_dynamic_outputs(static, turn), _dynamic_inputs(static, turn), *_rewired(static, turn)):
        by_definedness: dict[bool, Expected] = {}
        for hal in Hal:
            if hal >= variation.since:
                if (is_defined := hal in solution.defined_under) not in by_definedness:
                    expected = expectation(solution, hal, variation.since)
                    by_definedness[is_defined] = expected.replace(optional=expected.optional or variation.is_optional)
                yield Case.with_id(
                    CaseId(name, variation.name, hal), variation.model, variation.inputs, by_definedness[is_defined]
                )
        if variation is static or (turn % 4 == 0 and variation.since > static.since):
            yield from _too_early(name, variation)


def _too_early(name: ExampleId, variation: Variation) -> Iterator[Case]:
    earlier = [hal for hal in Hal if hal < variation.since]
    operators = {operation.type for operation in variation.model.operations}
    if earlier and (
        not any(f.was_undefined for o in operators for f in SIGNATURES[o].features)
        or earlier[-1] < plan_of(variation.model).since
    ):
        yield Case.with_id(
            CaseId(name, variation.name, earlier[-1]),
            variation.model,
            variation.inputs,
            refusal(Constraint.HAL_VERSION),
        )


def _dynamic_outputs(static: Variation, turn: int) -> Iterator[Variation]:
    model = static.model
    shapes = {at: o.shape for at, o in enumerate(model.operands) if o.lifetime in COMPUTED and o.type.is_tensor}
    ways = {
        "unknown-extents": {at: hidden(shape) for at, shape in shapes.items()},
        "unknown-extent": {at: shape and hidden(shape, [turn % len(shape)]) for at, shape in shapes.items()},
        "unknown-rank": dict.fromkeys(shapes),
    }
    if len(model.outputs) > 1:
        # The first output in every other turn, because it is often the odd one out.
        number = turn // 2 % len(model.outputs) if turn % 2 else 0
        ways[f"unknown-output-{number}"] = {model.outputs[number]: hidden(shapes[model.outputs[number]])}
    seen = [shapes]
    for name, changed in ways.items():
        if (declared := shapes | changed) not in seen:
            seen.append(declared)
            yield Variation(
                name, model.declaring(changed), static.inputs, max(static.since, Hal.V1_2), has_control_flow(model)
            )


def _dynamic_inputs(static: Variation, turn: int) -> Variation:
    model = static.model
    tensors = [index for index in model.inputs if model.operands[index].type.is_tensor]
    shapes = {index: hidden(model.operands[index].shape) for index in tensors}
    name, since = "bound-inputs", static.since
    if turn % 4 == 1:
        shapes, name, since = dict.fromkeys(tensors), "bound-ranks", max(since, Hal.V1_2)
    elif turn % 4 == 2 and not has_control_flow(model):
        shapes |= {index: hidden(model.operands[index].shape) for index in model.outputs}
        name, since = (
            "bound-inputs-unknown-outputs",
            max(since, Hal.V1_2) if any(map(shapes.get, model.outputs)) else since,
        )
    return Variation(name, model.declaring(shapes), static.inputs, since, has_control_flow(model))


def _rewired(static: Variation, turn: int) -> Iterator[Variation]:
    assert static.inputs is not None
    example = Example(static.model, static.inputs)
    if turn % 3 == 0:
        name, rewired = "intermediate", behind_a_reshape(example)
    else:
        name = "weights-as-inputs" if turn % 3 == 1 else "parameters-as-inputs"
        rewired = with_constants_as_inputs(example, scalars=turn % 3 == 2)
    if rewired:
        is_optional = has_control_flow(static.model) and turn % 3 == 0
        yield replace(static, name=name, model=rewired.model, inputs=rewired.inputs, is_optional=is_optional)


def at_conversion_time(example: Example, turn: int) -> Model | None:
    """The model with some extents of its inputs unknown: one, each input's first, or all of one input's."""
    model = example.model
    tensors = {at: model.operands[at] for at in model.inputs if model.operands[at].type.is_tensor}
    # Across operations a target may know more than the reference does, and a channel count is in its scales.
    is_plain = all(is_complete(operand.shape) and not operand.channel_quant for operand in tensors.values())
    if len(model.operations) > 1 or has_control_flow(model) or not tensors or not is_plain:
        return None
    index, first = next(iter(tensors.items()))
    if turn % 4 == 0:
        return model.declaring({at: hidden(operand.shape, [0]) for at, operand in tensors.items()})
    axes = None if turn % 4 == 2 else [turn // 2 % len(first.shape or [0])]
    return model.declaring({index: hidden(first.shape, axes)})


def misdeclared(name: ExampleId, static: Variation, turn: int) -> Iterator[Case]:
    """One output declared with a wrong extent, and with a wrong rank."""
    index = static.model.outputs[turn % len(static.model.outputs)]
    shape = static.model.operands[index].shape
    if not shape or not is_complete(shape):
        return
    axis = turn % len(shape)
    wrong = {
        "declared-larger": (*shape[:axis], shape[axis] + 1, *shape[axis + 1 :]),
        "declared-smaller": (*shape[:axis], shape[axis] - 1 or 3, *shape[axis + 1 :]),
        "declared-rank": (1, *shape),
    }
    constraint = Constraint.SUBGRAPH_SIGNATURE if has_control_flow(static.model) else Constraint.DECLARED_SHAPE
    for label, declared in wrong.items():
        model = static.model.declaring({index: declared})
        yield from under(name, label, static.since, model, static.inputs, refusal(constraint))
