"""A piece of a model as HAL cases, which the reference answers. It is told none of the shapes that it is to compute."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from cases.authoring.examples import Example
from cases.case import Case
from cases.derive import variations
from cases.derive.variations import Variation, since_of
from cases.ids import ExampleId
from cases.storage.answers import solve_stored
from reference.hal import Hal, Inputs, Lifetime, Model, Operand, declarable, hidden
from reference.hal.structure import COMPUTED
from reference.solution import Problem, Refusal, Solution

WAYS = ("declared", "unknown-extents", "unknown-ranks")
# An operator that becomes several operations is counted under the one that is none of these.
AUXILIARY_OPERATORS = ("DEQUANTIZE", "QUANTIZE", "RESHAPE", "SQUEEZE", "EXPAND_DIMS", "SPLIT", "TILE", "GATHER", "PAD")


def solved(example: Example, wants_values: bool, wants_tolerances: bool, store: Path | None) -> Solution | Refusal:
    """One at a time, so that no two pieces' intermediates are in memory together."""
    problem = Problem(without_ranks(example.model), example.inputs, Hal.AIDL3, wants_values, wants_tolerances)
    (outcome,) = solve_stored([problem], store)
    if not isinstance(outcome, Solution):
        return outcome
    kept = (
        each.replace(data=None) if each.lifetime is Lifetime.TEMPORARY_VARIABLE else each for each in outcome.operands
    )
    return _as_the_file_means_it(replace(outcome, operands=tuple(kept)))


def _as_the_file_means_it(solution: Solution) -> Solution:
    """Android's integer LSTM departs from the HAL's text in some forms. A file means what the text says."""
    is_integer = not any(each.type.is_float and each.type.is_tensor for each in solution.operands)
    has_lstm = any(operation.type == "QUANTIZED_LSTM" for operation in solution.model.operations)
    return replace(solution, defined_under=frozenset(Hal)) if has_lstm and is_integer else solution


def _computed(model: Model) -> dict[int, Operand]:
    return {at: operand for at, operand in enumerate(model.operands) if operand.lifetime in COMPUTED}


def _inferred(model: Model) -> list[int]:
    """The operands whose shapes a target may be left to infer. Those around control flow must be declared."""
    flows = [each for each in model.operations if each.type in ("IF", "WHILE")]
    fixed = {index for operation in flows for index in operation.inputs + operation.outputs}
    return [index for index in _computed(model) if index not in fixed]


def without_ranks(model: Model) -> Model:
    return model.declaring(dict.fromkeys(_inferred(model)))


def as_declared(model: Model, solution: Solution) -> Model:
    """With the shapes that it declares, and where it has none, those that can be inferred."""
    open_shapes = (at for at, operand in _computed(model).items() if operand.shape is None)
    return model.declaring({at: declarable(solution.inferable[at]) for at in open_shapes})


def main_operator(model: Model) -> str:
    operators = [operation.type for operation in model.operations]
    return next((operator for operator in operators if operator not in AUXILIARY_OPERATORS), operators[0])


def cases_of(
    name: ExampleId, ways: Sequence[str], example: Example, solution: Solution, subject: str = ""
) -> Iterator[Case]:
    """One computation, with its shapes declared in each of these ways."""
    declared = as_declared(example.model, solution)
    models = {
        "declared": declared,
        "unknown-extents": declared.declaring({at: hidden(declared.operands[at].shape) for at in _inferred(declared)}),
        "unknown-ranks": without_ranks(declared),
    }
    for way in ways:
        yield from under_each_hal(name, way, models[way], example.inputs, solution, subject)


def under_each_hal(
    name: ExampleId, way: str, model: Model, inputs: Inputs | None, solution: Solution, subject: str
) -> Iterator[Case]:
    variation = Variation(way, model, (), since_of(model, solution))
    return (case.replace(inputs=inputs, subject=subject) for case in variations.cases_of(name, variation, solution))
