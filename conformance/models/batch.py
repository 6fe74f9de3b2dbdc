"""The cases of a .tflite model: the whole of it, and each operator alone."""

import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cases.authoring.examples import Example
from cases.batches import Made
from cases.case import Case
from cases.derive.excerpts import excerpt
from cases.derive.expectations import expectation
from cases.derive.rewriting import with_constants_as_inputs
from cases.formats.reading import BadInput
from cases.ids import CaseId, ExampleId
from cases.storage.answers import solve_stored
from conformance.models.inputs import read_inputs, seeded_inputs
from conformance.tflite.reader import Imported, Origin, import_tflite
from reference.hal import (
    Call,
    Hal,
    Inputs,
    InvalidModel,
    LimitExceeded,
    Model,
    Operand,
    Shape,
    declarable,
    format_shape,
    hidden,
    is_complete,
    limits,
    plan_of,
)
from reference.hal.structure import COMPUTED
from reference.solution import Problem, Refusal, Solution

# An operator that becomes several operations is counted under the one that is none of these.
AUXILIARY_OPERATORS = ("DEQUANTIZE", "QUANTIZE", "RESHAPE", "SQUEEZE")


@dataclass(frozen=True)
class ModelBatch:
    """A .tflite file, fed the arrays in the file `inputs`, or else ones drawn from `seed`."""

    path: Path
    seed: int = 0
    inputs: Path | None = None

    def __str__(self) -> str:
        return str(self.path)

    def fingerprint(self) -> str:
        files = [self.path, self.inputs] if self.inputs else [self.path]
        return repr([self.path.name, self.seed, *(hashlib.sha256(file.read_bytes()).hexdigest() for file in files)])

    def make(self, wants_values: bool, store: Path | None = None) -> Made:
        imported = import_tflite(self.path)
        try:
            solved = SolvedModel(self, imported, wants_values, store)
            cases = [*solved.operator_cases(), *solved.whole_cases(), *solved.conversion_time_cases()]
        except (InvalidModel, LimitExceeded) as refusal:
            raise BadInput(f"{self.path}: {_in_file_terms(refusal, imported)}") from None
        notes = [f"{self.path}: {note}" for note in solved.notes(cases)]
        operators = {solved.id_of(origin): str(origin) for origin in imported.origins}
        return Made(sorted(cases, key=lambda case: case.name), len(imported.origins) + 1, notes, operators)


class SolvedModel:
    """One model, solved on one set of inputs. The reference is told none of the shapes that the file declares."""

    def __init__(self, batch: ModelBatch, imported: Imported, wants_values: bool, store: Path | None) -> None:
        self.batch = batch
        self.imported = imported
        self.wants_values = wants_values
        self.store = store
        self.whole = ExampleId(str(batch), "whole")
        self.undeclared = _without_ranks(imported.model)
        self.inputs = read_inputs(batch.inputs, imported.inputs) if batch.inputs else self._seeded_inputs()
        (self.solution,) = self._solve([Example(self.undeclared, self.inputs)])
        shapes = {
            at: _declaration(operand, self.solution.inferable[at]) for at, operand in _computed(imported.model).items()
        }
        self.declared = imported.model.declaring(shapes)

    def whole_cases(self) -> Iterator[Case]:
        """The whole model, with the shapes that it computes declared, of unknown extents, and of unknown ranks."""
        models = {
            "declared": self.declared,
            "unknown-extents": _without_extents(self.declared),
            "unknown-ranks": self.undeclared,
        }
        return _cases(self.whole, models, self.inputs, self.solution)

    def operator_cases(self) -> Iterator[Case]:
        """Each operator alone, fed what the reference computed for the earlier ones, so that no error is passed on."""
        solution = replace(self.solution, operands=_with_zeros_for_missing_data(self.solution.operands))
        model = self.declared.declaring({at: declarable(operand.shape) for at, operand in enumerate(solution.operands)})
        parts = [_operator_alone(model, solution, origin) for origin in self.imported.origins]
        for origin, part, solved in zip(self.imported.origins, parts, self._solve(parts), strict=True):
            models = {"declared": part.model, "unknown-extents": _without_extents(part.model)}
            yield from _cases(self.id_of(origin), models, part.inputs, solved, _main_operator(part.model))

    def conversion_time_cases(self) -> Iterator[Case]:
        """If an input has -1: what is known of the shapes before there are any inputs."""
        if not _has_unknown_input(self.undeclared):
            return
        (whole,) = solve_stored([Problem(self.undeclared, None, wants_values=False)], self.store)
        if not isinstance(whole, Solution) or not whole.is_conclusive:
            return
        parts = {
            self.id_of(origin): _operator_alone(self.undeclared, whole, origin).model
            for origin in self.imported.origins
        }
        models = {name: part for name, part in parts.items() if _has_unknown_input(part)}
        models[self.whole] = self.undeclared
        outcomes = solve_stored([Problem(model, None, wants_values=False) for model in models.values()], self.store)
        for (name, model), solved in zip(models.items(), outcomes, strict=True):
            if isinstance(solved, Solution):
                subject = "" if model is self.undeclared else _main_operator(model)
                yield from _cases(name, {"conversion-time": model}, None, solved, subject)

    def notes(self, cases: Sequence[Case]) -> Iterator[str]:
        """What the user is told besides the verdicts: the lowest HAL version, wrong shapes, unchecked values."""
        yield self._lowest_hal()
        for origin in self.imported.origins:
            if contradiction := self._contradiction(origin):
                yield f"{contradiction}; as in LiteRT, computed shapes replace wrong ones"
                break
        unchecked = {case.id.example for case in cases if case.id and case.hal is max(Hal) and _lacks_values(case)}
        origins = [origin for origin in self.imported.origins if self.id_of(origin) in unchecked]
        if origins and self.wants_values:
            others = f" and {len(origins) - 1} later ones" if len(origins) > 1 else ""
            yield f"the HAL defines no values on these inputs for {origins[0]}{others}: only shapes are checked"

    def _lowest_hal(self) -> str:
        since = _since(self.declared, self.solution)
        note = f"the lowest HAL version that can express it is {since}"
        if since is Hal.V1_0:
            return note
        for step in plan_of(self.declared).steps:
            if Call(step, self.solution.operands).since is since:
                return f"{note}, for {self.imported.origin_of(step.position)}"
        return f"{note}, for its inputs or outputs"

    def _contradiction(self, origin: Origin) -> str | None:
        """How an operator's computed shape differs from the file's, if it does."""
        model = self.imported.model
        outputs = [index for position in origin.operations for index in model.operations[position].outputs]
        for index in outputs:
            declared, actual = model.operands[index], self.solution.operands[index]
            if not declared.admits(actual.shape):
                return f"{origin} gives {format_shape(actual.shape)}, but is declared {format_shape(declared.shape)}"
        return None

    def id_of(self, origin: Origin) -> ExampleId:
        """The ids of a model's operators sort in execution order, and before that of the whole model."""
        digits = max(3, len(str(self.imported.origins[-1].position)))
        return ExampleId(str(self.batch), f"op{origin.position:0{digits}}-{origin.builtin}")

    def _seeded_inputs(self) -> Inputs:
        """The first size that the model takes. If it takes none, solving the last one says why."""
        inputs: Inputs = ()
        for inputs in seeded_inputs(self.imported.inputs, self.batch.seed):
            problem = Problem(self.undeclared, inputs, wants_values=False)
            if isinstance(solve_stored([problem], self.store)[0], Solution):
                break
        return inputs

    def _solve(self, examples: Sequence[Example]) -> list[Solution]:
        values = self.wants_values
        problems = [Problem(each.model, each.inputs, Hal.AIDL3, values, wants_tolerances=values) for each in examples]
        solutions = []
        for outcome in solve_stored(problems, self.store):
            if not isinstance(outcome, Solution):
                raise outcome
            solutions.append(outcome)
        return solutions


def _computed(model: Model) -> dict[int, Operand]:
    return {at: operand for at, operand in enumerate(model.operands) if operand.lifetime in COMPUTED}


def _has_unknown_input(model: Model) -> bool:
    return not all(is_complete(model.operands[index].shape) for index in model.inputs)


def _without_ranks(model: Model) -> Model:
    return model.declaring(dict.fromkeys(_computed(model)))


def _without_extents(model: Model) -> Model:
    return model.declaring({at: hidden(operand.shape) for at, operand in _computed(model).items()})


def _declaration(operand: Operand, actual: Shape) -> Shape:
    """The file's shape, unless it has none or a wrong one."""
    return operand.shape if operand.shape and operand.admits(actual) else declarable(actual)


def _with_zeros_for_missing_data(operands: Sequence[Operand]) -> tuple[Operand, ...]:
    """A run that wants only shapes has computed no intermediates, and needs none: zeros stand in."""
    blank = {
        at: operand.shape
        for at, operand in enumerate(operands)
        if operand.lifetime in COMPUTED and operand.data is None and is_complete(operand.shape)
    }
    sizes = list(map(math.prod, blank.values()))
    limits.check(max(sizes, default=0), limits.TENSOR_ELEMENTS, "elements in one tensor")
    limits.check(sum(sizes), limits.TOTAL_ELEMENTS, "elements in all tensors")
    filled = list(operands)
    for at, shape in blank.items():
        filled[at] = operands[at].holding(np.zeros(shape, operands[at].type.dtype))
    return tuple(filled)


def _operator_alone(model: Model, solution: Solution, origin: Origin) -> Example:
    """The operations that stand for one of the file's operators, as a model with its inputs."""
    case = excerpt(Case("", Hal.AIDL3, model), solution, origin.operations.start, origin.operations.stop)
    part = Example(case.model, case.inputs or ())
    if part.inputs:
        return part
    # A HAL model must have an input.
    return with_constants_as_inputs(part, scalars=False) or part


def _main_operator(model: Model) -> str:
    operators = [operation.type for operation in model.operations]
    return next((operator for operator in operators if operator not in AUXILIARY_OPERATORS), operators[0])


def _since(model: Model, solution: Solution) -> Hal:
    plan = plan_of(model)
    return max(plan.since, *(Call(step, solution.operands).since for step in plan.steps))


def _cases(
    name: ExampleId, models: dict[str, Model], inputs: Inputs | None, solution: Solution, subject: str = ""
) -> Iterator[Case]:
    """Each way to declare one computation, under each HAL version that can express it."""
    for way, model in models.items():
        since = _since(model, solution)
        for hal in Hal:
            if hal >= since:
                yield Case.with_id(CaseId(name, way, hal), model, inputs, expectation(solution, hal, since), subject)


def _lacks_values(case: Case) -> bool:
    assert case.expected is not None
    return case.inputs is not None and all(output.data is None for output in case.expected.outputs)


def _in_file_terms(refusal: Refusal, imported: Imported) -> str:
    """A refusal's message, naming the file's operator instead of the HAL operation that stands for it."""
    return re.sub(r"^operation (\d+) \(\w+\)", lambda found: str(imported.origin_of(int(found[1]))), str(refusal))
