"""The cases of a .tflite model: the whole of it, and each operator alone."""

import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cases.answers import solve_stored
from cases.authoring.examples import Example
from cases.batches import Made
from cases.case import Case
from cases.derive.excerpts import excerpt
from cases.derive.expectations import expectation
from cases.derive.rewriting import with_constants_as_inputs
from cases.formats.reading import BadInput
from cases.ids import CaseId, ExampleId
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
GLUE = ("DEQUANTIZE", "QUANTIZE", "RESHAPE", "SQUEEZE")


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
            study = Study(self, imported, wants_values, store)
            cases = [*study.operator_cases(), *study.whole_cases(), *study.conversion_time_cases()]
        except (InvalidModel, LimitExceeded) as refusal:
            raise BadInput(f"{self.path}: {_in_file_terms(refusal, imported)}") from None
        notes = [f"{self.path}: {note}" for note in study.notes(cases)]
        operators = {study.id_of(origin): str(origin) for origin in imported.origins}
        return Made(sorted(cases, key=lambda case: case.name), len(imported.origins) + 1, notes, operators)


class Study:
    """One model, solved on one set of inputs. The reference is told none of the shapes that the file declares."""

    def __init__(self, batch: ModelBatch, imported: Imported, wants_values: bool, store: Path | None) -> None:
        self.batch, self.imported, self.wants_values, self.store = batch, imported, wants_values, store
        self.whole = ExampleId(str(batch), "whole")
        self.undeclared = _without_ranks(imported.model)
        self.inputs = read_inputs(batch.inputs, imported.inputs) if batch.inputs else self._seeded_inputs()
        (self.solution,) = self._solve([Example(self.undeclared, self.inputs)])
        self.declared = imported.model.declaring(
            {at: _declaration(o, self.solution.inferable[at]) for at, o in _computed(imported.model).items()}
        )

    def whole_cases(self) -> Iterator[Case]:
        models = {"declared": self.declared, **_hidden_ways(self.declared), "unknown-ranks": self.undeclared}
        return _cases(self.whole, models, self.inputs, self.solution)

    def operator_cases(self) -> Iterator[Case]:
        """Each is fed what the reference computed for the earlier ones, so that no error is passed on."""
        solution = replace(self.solution, operands=_with_some_data(self.solution.operands))
        model = self.declared.declaring({at: declarable(o.shape) for at, o in enumerate(solution.operands)})
        parts = [_part(model, solution, origin) for origin in self.imported.origins]
        for origin, part, solved in zip(self.imported.origins, parts, self._solve(parts), strict=True):
            models = {"declared": part.model, **_hidden_ways(part.model)}
            yield from _cases(self.id_of(origin), models, part.inputs, solved, _subject(part.model))

    def conversion_time_cases(self) -> Iterator[Case]:
        """If an input has -1: what is known of the shapes before there are any inputs."""
        if not _has_unknown_input(self.undeclared):
            return
        (whole,) = solve_stored([Problem(self.undeclared, None, wants_values=False)], self.store)
        if not isinstance(whole, Solution) or not whole.is_conclusive:
            return
        parts = {self.id_of(origin): _part(self.undeclared, whole, origin).model for origin in self.imported.origins}
        models = {name: part for name, part in parts.items() if _has_unknown_input(part)}
        models[self.whole] = self.undeclared
        outcomes = solve_stored([Problem(model, None, wants_values=False) for model in models.values()], self.store)
        for (name, model), solved in zip(models.items(), outcomes, strict=True):
            if isinstance(solved, Solution):
                subject = "" if model is self.undeclared else _subject(model)
                yield from _cases(name, {"conversion-time": model}, None, solved, subject)

    def notes(self, cases: Sequence[Case]) -> Iterator[str]:
        yield self._lowest_hal()
        for origin in self.imported.origins:
            if contradiction := self._contradiction(origin):
                yield f"{contradiction}; as in LiteRT, computed shapes replace wrong ones"
                break
        unchecked = {case.id.example for case in cases if case.id and case.hal is max(Hal) and _lacks_values(case)}
        origins = [origin for origin in self.imported.origins if self.id_of(origin) in unchecked]
        if origins and self.wants_values:
            others = f" and {len(origins) - 1} later ones" * (len(origins) > 1)
            yield f"the HAL defines no values on these inputs for {origins[0]}{others}: only shapes are checked"

    def _lowest_hal(self) -> str:
        since = _since(self.declared, self.solution)
        note = f"the lowest HAL version that can express it is {since}"
        if since is Hal.V1_0:
            return note
        newest = (s.position for s in plan_of(self.declared).steps if Call(s, self.solution.operands).since is since)
        position = next(newest, None)
        return f"{note}, for {'its inputs or outputs' if position is None else self.imported.origin_of(position)}"

    def _contradiction(self, origin: Origin) -> str | None:
        model = self.imported.model
        for index in (index for position in origin.operations for index in model.operations[position].outputs):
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


def _hidden_ways(model: Model) -> dict[str, Model]:
    return {"unknown-extents": model.declaring({at: hidden(o.shape) for at, o in _computed(model).items()})}


def _declaration(operand: Operand, actual: Shape) -> Shape:
    """The file's shape, unless it has none or a wrong one."""
    return operand.shape if operand.shape and operand.admits(actual) else declarable(actual)


def _with_some_data(operands: Sequence[Operand]) -> tuple[Operand, ...]:
    """A run that wants only shapes has computed no intermediates, and needs none: zeros stand in."""
    blank = {
        at: o.shape
        for at, o in enumerate(operands)
        if o.lifetime in COMPUTED and o.data is None and is_complete(o.shape)
    }
    sizes = list(map(math.prod, blank.values()))
    limits.check(max(sizes, default=0), limits.TENSOR_ELEMENTS, "elements in one tensor")
    limits.check(sum(sizes), limits.TOTAL_ELEMENTS, "elements in all tensors")
    return tuple(o.holding(np.zeros(blank[at], o.type.dtype)) if at in blank else o for at, o in enumerate(operands))


def _part(model: Model, solution: Solution, origin: Origin) -> Example:
    case = excerpt(Case("", Hal.AIDL3, model), solution, origin.operations.start, origin.operations.stop)
    part = Example(case.model, case.inputs or ())
    # A HAL model must have an input.
    return part if part.inputs else with_constants_as_inputs(part, scalars=False) or part


def _subject(model: Model) -> str:
    return min((operation.type for operation in model.operations), key=GLUE.__contains__)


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
    return re.sub(r"^operation (\d+) \(\w+\)", lambda found: str(imported.origin_of(int(found[1]))), str(refusal))
