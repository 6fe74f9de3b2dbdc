"""The ways to ask one valid example: with more or less of its shapes declared, and wired in other ways."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from cases.authoring.examples import Example
from cases.case import Case, Expected
from cases.derive.expectations import expectation, refusal
from cases.derive.factors import Factors
from cases.derive.rewriting import behind_a_reshape, with_constants_as_inputs, with_defaults_left_out
from cases.ids import CaseId, ExampleId
from reference.hal import Call, Constraint, Hal, Inputs, Model, Operand, Shape, declarable, hidden, is_complete, plan_of
from reference.hal.sources import versions_that_stop
from reference.hal.structure import COMPUTED
from reference.solution import Solution


class UnknownInputs(StrEnum):
    """What a model leaves for the request to say of its inputs."""

    EXTENTS = "bound-inputs"
    RANKS = "bound-ranks"
    EXTENTS_OF_OUTPUTS_TOO = "bound-inputs-unknown-outputs"


class Wiring(StrEnum):
    """Where an operation's operands come from."""

    INTERMEDIATE = "intermediate"
    WEIGHTS_AS_INPUTS = "weights-as-inputs"
    PARAMETERS_AS_INPUTS = "parameters-as-inputs"


@dataclass(frozen=True)
class Variation:
    """One way to ask an example. All the ways have the same right answer."""

    name: str
    model: Model
    inputs: Inputs
    since: Hal
    """The first HAL version that can express it."""
    is_optional: bool = False

    def declaring(self, name: str, shapes: dict[int, Shape], since: Hal = Hal.V1_0) -> "Variation":
        """This variation with less known of some shapes, which the HAL does not allow around a subgraph."""
        has_subgraphs = bool(self.model.referenced)
        return Variation(name, self.model.declaring(shapes), self.inputs, max(self.since, since), has_subgraphs)


def static_variation(example: Example, solution: Solution) -> Variation:
    """The example with every shape declared that can be. The other variations start from it."""
    computed = [index for index, operand in enumerate(example.model.operands) if operand.lifetime in COMPUTED]
    model = example.model.declaring({index: declarable(solution.inferable[index]) for index in computed})
    return Variation("static", model, example.inputs, since_of(model, solution))


def since_of(model: Model, solution: Solution) -> Hal:
    """The first HAL version that can express a model, with the shapes and the attributes that it computes."""
    plan = plan_of(model)
    return max(plan.since, *(Call(step, solution.operands).since for step in plan.steps))


def valid_cases(id: ExampleId, static: Variation, solution: Solution, factors: Factors) -> Iterator[Case]:
    """Each variation under every HAL version that can express it, and some under the last one that cannot."""
    others = [*_dynamic_outputs(static, factors), *_dynamic_inputs(static, factors), *_rewired(static, factors)]
    for variation in (static, *others):
        yield from cases_of(id, variation, solution)
        if variation is static or (variation.since > static.since and factors.is_first("too early", variation.name)):
            yield from _too_early(id, variation)


def plain_cases(id: ExampleId, static: Variation, solution: Solution, factors: Factors) -> Iterator[Case]:
    """The static variation, and for every other example one that leaves the computed extents unknown."""
    yield from cases_of(id, static, solution)
    if True in factors.choose("unknown extents too", (True, False)):
        for variation in itertools.islice(_dynamic_outputs(static, Factors()), 1):
            yield from cases_of(id, variation, solution)


def cases_of(id: ExampleId, variation: Variation, solution: Solution) -> Iterator[Case]:
    """One variation, under every HAL version that can express it."""
    stopped = versions_that_stop(variation.model)
    shared: dict[tuple[bool, bool], Expected] = {}  # most versions expect the very same
    for hal in Hal:
        if hal < variation.since:
            continue
        is_optional = solution.optional or variation.is_optional or hal in stopped
        key = hal in solution.defined_under, is_optional
        if key not in shared:
            shared[key] = expectation(solution, hal, variation.since).replace(optional=is_optional)
        yield Case.with_id(CaseId(id, variation.name, hal), variation.model, variation.inputs, shared[key])


def _too_early(id: ExampleId, variation: Variation) -> Iterator[Case]:
    last = max((hal for hal in Hal if hal < variation.since), default=None)
    if last is None or not _has_fields_for(last, variation.model):
        return
    plan = plan_of(variation.model)
    features = [feature for step in plan.steps for feature in step.signature.features]
    if last >= plan.since and any(feature.was_undefined for feature in features):
        return
    expected = refusal(Constraint.HAL_VERSION)
    yield Case.with_id(CaseId(id, variation.name, last), variation.model, variation.inputs, expected)


def _has_fields_for(hal: Hal, model: Model) -> bool:
    """Whether this version's structures could hold the model at all. If not, no driver can be asked about it."""
    has_channel_scales = any(operand.channel_quant for operand in model.operands)
    needs = {Hal.V1_1: model.relaxed, Hal.V1_2: has_channel_scales, Hal.V1_3: model.referenced}
    return not any(is_used for since, is_used in needs.items() if hal < since)


def _dynamic_outputs(static: Variation, factors: Factors) -> Iterator[Variation]:
    model = static.model
    shapes = {at: o.shape for at, o in enumerate(model.operands) if o.lifetime in COMPUTED and o.type.is_tensor}
    ways = {"unknown-extents": {at: hidden(shape) for at, shape in shapes.items()}}
    if rank := max((len(shape or ()) for shape in shapes.values()), default=0):
        for axis in factors.choose_if_new("unknown axis", range(rank)):
            ways[f"unknown-extent-{axis}"] = {at: hidden(shape, [axis]) for at, shape in shapes.items()}
    for way in factors.choose_if_new("unknown rank", ["unknown-rank"]):
        ways[way] = dict.fromkeys(shapes)
    if len(model.outputs) > 1:
        for number in factors.choose("unknown output", range(len(model.outputs))):
            index = model.outputs[number]
            ways[f"unknown-output-{number}"] = {index: hidden(model.operands[index].shape)}
    seen = [shapes]
    for name, changed in ways.items():
        if shapes | changed not in seen:
            seen.append(shapes | changed)
            # An axis may be one that only temporaries have, and those could always leave an extent unknown.
            hides_an_output = any(changed.get(at, shapes.get(at)) != shapes.get(at) for at in model.outputs)
            yield static.declaring(name, changed, Hal.V1_2 if hides_an_output or None in changed.values() else Hal.V1_0)


def _dynamic_inputs(static: Variation, factors: Factors) -> Iterator[Variation]:
    model = static.model
    extents = unknown_input_extents(model)
    ways = list(UnknownInputs)
    if model.referenced:
        ways.remove(UnknownInputs.EXTENTS_OF_OUTPUTS_TOO)
    for way in factors.choose_if_new("unknown inputs", ways):
        if way is UnknownInputs.EXTENTS:
            yield static.declaring(way, extents)
        elif way is UnknownInputs.RANKS:
            ranks = {index: extents[index] if model.operands[index].channel_quant else None for index in extents}
            yield static.declaring(way, ranks, Hal.V1_2)
        else:
            yield static.declaring(way, extents | unknown_output_extents(model), Hal.V1_2)


def unknown_input_extents(model: Model) -> dict[int, Shape]:
    """The shapes of the model's input tensors, with as many extents unknown as may be."""
    tensors = [index for index in model.inputs if model.operands[index].type.is_tensor]
    return {index: _hidden_but_for_channels(model.operands[index]) for index in tensors}


def unknown_output_extents(model: Model) -> dict[int, Shape]:
    """The shapes of the model's outputs, with every extent unknown."""
    return {index: hidden(model.operands[index].shape) for index in model.outputs}


def _hidden_but_for_channels(operand: Operand) -> Shape:
    """The HAL wants the extent that has per-channel scales declared."""
    channel_axis = operand.channel_quant.axis if operand.channel_quant else None
    return hidden(operand.shape, [axis for axis in range(len(operand.shape or ())) if axis != channel_axis])


def _rewired(static: Variation, factors: Factors) -> Iterator[Variation]:
    example = Example(static.model, static.inputs)
    for wiring in factors.choose_if_new("wiring", list(Wiring)):
        if wiring is Wiring.INTERMEDIATE:
            rewired = behind_a_reshape(example)
        else:
            rewired = with_constants_as_inputs(example, scalars=wiring is Wiring.PARAMETERS_AS_INPUTS)
        if rewired:
            # The intermediate's extents are unknown, which the HAL does not allow around a subgraph.
            is_optional = wiring is Wiring.INTERMEDIATE and bool(static.model.referenced)
            yield replace(static, name=wiring, model=rewired.model, inputs=rewired.inputs, is_optional=is_optional)
    if (shortened := with_defaults_left_out(static.model)) and factors.is_first("defaults left out"):
        yield replace(static, name="defaults-left-out", model=shortened, is_optional=True)


def at_conversion_time(example: Example, factors: Factors) -> Iterator[tuple[str, Model]]:
    """Named models in which some extents of the inputs are unknown, to be asked without any inputs."""
    model = example.model
    tensors = {at: model.operands[at] for at in model.inputs if model.operands[at].type.is_tensor}
    # Across operations a target may know more than the reference does, and a channel count is in its scales.
    is_plain = all(is_complete(operand.shape) and not operand.channel_quant for operand in tensors.values())
    if len(model.operations) > 1 or model.referenced or not tensors or not is_plain:
        return
    index, first = next(iter(tensors.items()))
    ways = {
        "batch": {at: hidden(operand.shape, [0]) for at, operand in tensors.items()},
        "all-axes": {index: hidden(first.shape)},
    }
    for axis in range(len(first.shape or ())):
        ways[f"axis-{axis}"] = {index: hidden(first.shape, [axis])}
    for way in factors.choose_if_new("unknown at conversion time", list(ways)):
        yield f"conversion-time-{way}", model.declaring(ways[way])
