"""The suite in batches. A batch makes the same cases anywhere, and is small enough to name and send to a worker."""

import itertools
import re
import runpy
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from cases.case import Case, Kind, Status
from cases.expansion import Expansion, GeneratorFault, answered, why_invalid
from cases.files import is_case_file, read_cases
from cases.generator import Generator, typings_of
from cases.generators import GENERATORS, SWEEPS
from cases.reading import BadInput, parse_operator
from cases.sketch import Example
from reference.hal import SIGNATURES, InvalidModel, LimitExceeded, plan_of
from reference.hal.structure import check_structure
from reference.hal.subgraphs import check_references

Profile = Literal["quick", "nightly"]
ROUNDS: dict[Profile, int] = {"quick": 1, "nightly": 6}
SWEEP_BATCH = 200
NOTES = 10
PINNED = Path(__file__).parent / "pinned"
CASE_ID = re.compile(r"(?P<operator>\w+)/seed(?P<seed>-?\d+)/(?P<part>round|sweep)(?P<number>\d+)/.+@.+")


class Made(NamedTuple):
    cases: list[Case]
    computations: int
    notes: Sequence[str] = ()
    """What the report should say of the batch, whatever the targets answer."""


@dataclass(frozen=True)
class GeneratedBatch:
    operator: str
    seed: int
    part: str = "round"
    number: int = 0

    def __str__(self) -> str:
        return f"{self.operator.lower()}/seed{self.seed}/{self.part}{self.number}"

    def make(self, wants_values: bool, store: Path | None = None) -> Made:
        expansion = Expansion(wants_values)
        if self.part == "sweep":
            self._add_sweep(expansion)
        for generator in GENERATORS[self.operator] if self.part == "round" else ():
            for turn, example in enumerate(generator.examples(str(self))):
                name = f"{self}/{generator.name}-{turn}"
                if generator.breaks:
                    expansion.add_invalid(name, example, generator.breaks)
                else:
                    expansion.add_valid(name, example, turn)
        return Made(list(expansion.cases(store)), expansion.computations)

    def _add_sweep(self, expansion: Expansion) -> None:
        typings, start = typings_of(self.operator), self.number * SWEEP_BATCH
        for turn, (sweep, chosen) in enumerate(
            itertools.islice(_swept(self.operator), start, start + SWEEP_BATCH), start
        ):
            name = f"{self}/{sweep.name}-{turn}"
            if example := sweep.example(name, turn, typings[(turn + self.seed) % len(typings)], chosen):
                expansion.add_either(name, example, turn)


def _swept(operator: str) -> Iterator[tuple[Generator, Sequence[object]]]:
    return (
        (sweep, chosen) for sweep in SWEEPS.get(operator, ()) for chosen in itertools.product(*sweep.choices.values())
    )


@dataclass(frozen=True)
class FileBatch:
    """A case file, or a Python file of examples."""

    path: Path

    def __str__(self) -> str:
        return f"pinned/{self.path.name}" if self.path.parent == PINNED else str(self.path)

    def make(self, wants_values: bool, store: Path | None = None) -> Made:
        if self.path.suffix == ".py":
            return self._expand(wants_values, store)
        written = list(read_cases(self.path))
        for case in written:
            self._refuse_if_malformed(case)
        cases = []
        for case, outcome in zip(written, answered(written, wants_values, store), strict=True):
            if not isinstance(outcome, Case):
                raise BadInput(f"{self.path}, case {case.name}: {outcome}")
            cases.append(outcome)
        # Any target that refuses it passes an invalid case, so its author must hear that it is one.
        invalid = [
            new for old, new in zip(written, cases, strict=True) if not old.expected and new.kind is Kind.INVALID
        ]
        notes = [f"{case.name} is invalid, so a refusal is expected: {why_invalid(case)}" for case in invalid[:NOTES]]
        return Made(cases, len(cases), notes)

    def _refuse_if_malformed(self, case: Case) -> None:
        """A slip in a model's wiring would otherwise make it an invalid case, which any target passes."""
        if case.expected and case.expected.status is Status.INVALID:
            return
        try:
            for graph in case.model.graphs():
                check_structure(graph)
            check_references(case.model)
        except (InvalidModel, LimitExceeded) as error:
            hint = '; if that is meant, add "expected": {"status": "invalid"}' * isinstance(error, InvalidModel)
            raise BadInput(f"{self.path}, case {case.name}: {error}{hint}") from None

    def _expand(self, wants_values: bool, store: Path | None) -> Made:
        expansion = Expansion(wants_values)
        for turn, (name, example) in enumerate(self.examples().items()):
            expansion.add_valid(f"{self}/{name}", example, turn, mutate=False)
        try:
            return Made(list(expansion.cases(store)), expansion.computations)
        except GeneratorFault as fault:
            raise BadInput(str(fault)) from None

    def examples(self) -> dict[str, Example]:
        try:
            found = runpy.run_path(str(self.path))
            examples = {name: value for name, value in found.items() if isinstance(value, Example)}
            for example in examples.values():
                plan_of(example.model)
        except Exception as error:
            raise BadInput(f"{self.path}: {type(error).__name__}: {error}") from None
        if not examples:
            raise BadInput(f"{self.path} has no example; write `name = example(...)`")
        return examples

    def operators(self) -> set[str]:
        if self.path.suffix == ".py":
            return {example.model.operations[-1].type for example in self.examples().values()}
        return {case.operator for case in read_cases(self.path)}


def suite_batches(profile: Profile, seed: int, operators: Collection[str] = ()) -> list[GeneratedBatch | FileBatch]:
    """The generated batches and the pinned files. The nightly profile has all of the quick one."""
    chosen = [operator for operator in SIGNATURES if operator in operators or not operators]
    batches: list[GeneratedBatch | FileBatch] = [
        GeneratedBatch(operator, seed, "round", number) for number in range(ROUNDS[profile]) for operator in chosen
    ]
    for operator in chosen if profile == "nightly" else ():
        starts = range(0, sum(1 for _ in _swept(operator)), SWEEP_BATCH)
        batches += (GeneratedBatch(operator, seed, "sweep", number) for number in range(len(starts)))
    pinned = [FileBatch(path) for path in sorted(PINNED.iterdir()) if is_case_file(path) or path.suffix == ".py"]
    return batches + [batch for batch in pinned if not operators or batch.operators() & set(operators)]


def batch_of(case_id: str) -> GeneratedBatch | FileBatch | None:
    """The batch that makes the case with this id, if the text is an id."""
    if found := CASE_ID.fullmatch(case_id):
        return GeneratedBatch(
            parse_operator(found["operator"]), int(found["seed"]), found["part"], int(found["number"])
        )
    if found := re.fullmatch(r"pinned/([^/]+)/.+", case_id):
        return FileBatch(PINNED / found[1])
    if found := re.fullmatch(r"(.+\.py)/.+@.+", case_id):
        return FileBatch(Path(found[1]))
    return None
