"""The suite in batches. A batch makes the same cases anywhere, and is small enough to name and send to a worker."""

import hashlib
import inspect
import itertools
import runpy
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import reference
from cases.authoring.examples import Example
from cases.authoring.generator import GENERATORS, SWEEPS, Generator, typings_of
from cases.authoring.steering import FREE_GENERATORS, Coverage, filling
from cases.capabilities import Capabilities
from cases.case import Case, Kind, Status
from cases.derive.expansion import Expansion, GeneratorFault
from cases.derive.expectations import answered, why_invalid
from cases.formats.files import is_case_file, read_cases
from cases.formats.reading import BadInput
from cases.ids import BatchId, ExampleId, GeneratedId, PinnedId
from cases.network import Network
from cases.plugins import PLUGINS, added_files, load_generators
from cases.storage.packed_cases import pack_cases, unpack_cases
from cases.storage.store import Packing, code_digest, stored
from reference.hal import SIGNATURES, InvalidModel, LimitExceeded, plan_of
from reference.hal.structure import check_structure
from reference.hal.subgraphs import check_references

Profile = Literal["quick", "nightly"]
ROUNDS: dict[Profile, int] = {"quick": 1, "nightly": 6}
MOST_DEEPENING = 6
SWEEP_BATCH = 200
NOTES = 10
PACKAGE = Path(__file__).parent
PINNED = PACKAGE / "pinned"


class Made(NamedTuple):
    """What a batch makes."""

    cases: list[Case]
    computations: int
    """How many examples the cases derive from."""
    notes: Sequence[str] = ()
    """What the report should say of the batch, whatever the targets answer."""
    networks: Sequence[Network] = ()
    """For a model, the outline of each graph."""


class Generated(NamedTuple):
    """An example, and where it comes from."""

    generator: Generator
    id: ExampleId
    example: Example


class Batch(Protocol):
    """Some cases that are made together. `str` gives its name in reports."""

    def make(self, wants_values: bool, store: Path | None = None) -> Made:
        """Its cases with their expected answers, which have values if those are wanted. Raises BadInput."""

    def fingerprint(self) -> str:
        """Equal for two batches that make the same cases in one release. Raises OSError."""


class GeneratedBatch(GeneratedId, frozen=True):
    """A round of an operator's generators, a stretch of its sweeps, or the gaps among more traits than a round has."""

    within: Capabilities | None = None
    """It makes cases only of the examples that lie within these, and in round 0 of one for each thing they lack."""

    def fingerprint(self) -> str:
        return str(self)

    def make(self, wants_values: bool, store: Path | None = None) -> Made:
        if store is None or has_a_plugin_s_generator([self.operator]):
            return self._generate(wants_values)
        id = GeneratedId(self.operator, self.seed, self.part, self.number)
        packing = Packing[Made](
            pack=lambda made: pack_cases(made.cases, made.computations),
            unpack=lambda packed: Made(*unpack_cases(packed, id)),
        )
        key = f"{self} {self.within} {code_of_the_cases()}"
        return stored(store, key, wants_values, partial(self._generate, wants_values), packing)

    def examples(self, is_wanted: Callable[[Generator], bool] = lambda _: True) -> Iterator[Generated]:
        """The examples from which its cases derive, or those of the wanted generators."""
        load_generators()
        return {"round": self._of_a_round, "sweep": self._of_a_sweep, "gaps": self._of_the_gaps}[self.part](is_wanted)

    def _generate(self, wants_values: bool) -> Made:
        expansion = Expansion(str(self), wants_values)
        for generator, id, example in self._worth_solving():
            if self.part == "sweep":
                expansion.add_either(id, example)
            elif generator.breaks:
                expansion.add_invalid(id, example, generator.breaks)
            elif generator.is_varied:
                expansion.add_valid(id, example)
            else:
                expansion.add_plain(id, example, generator in FREE_GENERATORS.get(self.operator, ()))
        return Made(list(expansion.cases(store=None)), expansion.computations)

    def _worth_solving(self) -> Iterator[Generated]:
        sampled: set[str] = set()
        is_claimed = not self.within or self.within.has_operator(self.operator)
        for each in self.examples() if is_claimed else itertools.islice(self.examples(), 1):
            lacking = self.within.lacks_for_example(each.example.model, each.example.inputs) if self.within else ""
            if not lacking:
                yield each
            elif self.part == "round" and not (self.number or each.generator.makes_graphs or lacking in sampled):
                sampled.add(lacking)
                yield each

    def _of_a_round(self, is_wanted: Callable[[Generator], bool]) -> Iterator[Generated]:
        def is_excluded(example: Example) -> bool:
            return bool(self.within and self.within.excludes(example.model, example.inputs))

        coverage, fills = Coverage(self.operator), not self.number and self.operator in FREE_GENERATORS
        for generator in filter(is_wanted, GENERATORS[self.operator]):
            counts = fills and _is_ours(generator) and not (generator.breaks or generator.makes_graphs)
            for number, example in enumerate(generator.examples(str(self), is_excluded)):
                if counts and not (self.within and self.within.lacks_for_example(example.model, example.inputs)):
                    coverage.credit(example)
                yield Generated(generator, self._example_id(generator, number), example)
        yield from self._filling(coverage, is_wanted) if fills else ()

    def _of_the_gaps(self, is_wanted: Callable[[Generator], bool]) -> Iterator[Generated]:
        return self._filling(Coverage(self.operator, deeper=1), is_wanted)

    def _filling(self, coverage: Coverage, is_wanted: Callable[[Generator], bool]) -> Iterator[Generated]:
        for generator in filter(is_wanted, FREE_GENERATORS[self.operator]):
            for number, example in enumerate(filling(generator, str(self), coverage, self.within)):
                yield Generated(generator, self._example_id(generator, number), example)

    def _of_a_sweep(self, is_wanted: Callable[[Generator], bool]) -> Iterator[Generated]:
        typings, start = typings_of(self.operator), self.number * SWEEP_BATCH
        stretch = itertools.islice(enumerate(_swept(self.operator)), start, start + SWEEP_BATCH)
        for number, (sweep, chosen) in stretch:
            id = self._example_id(sweep, number)
            typing = typings[(number + self.seed) % len(typings)]
            if is_wanted(sweep) and (example := sweep.example(str(id), number, typing, chosen)):
                yield Generated(sweep, id, example)

    def _example_id(self, generator: Generator, number: int) -> ExampleId:
        return ExampleId(GeneratedId(self.operator, self.seed, self.part, self.number), f"{generator.name}-{number}")


def code_of_the_cases() -> str:
    """Changes with all that decides the cases of our own generators."""
    return code_digest(PACKAGE, Path(reference.__file__).parent)


def has_a_plugin_s_generator(operators: Iterable[str]) -> bool:
    """Such a generator may read any module or file, so what it makes is never stored."""
    generators = (each for name in operators for table in (GENERATORS, SWEEPS) for each in table.get(name, ()))
    return not all(map(_is_ours, generators))


def _is_ours(generator: Generator) -> bool:
    return Path(inspect.getfile(inspect.unwrap(generator.function))).is_relative_to(PACKAGE)


def _swept(operator: str) -> Iterator[tuple[Generator, Sequence[object]]]:
    load_generators()
    return (
        (sweep, chosen) for sweep in SWEEPS.get(operator, ()) for chosen in itertools.product(*sweep.choices.values())
    )


@dataclass(frozen=True)
class FileBatch:
    """A case file, or a Python file of examples."""

    path: Path

    @property
    def is_pinned(self) -> bool:
        return self.path.parent == PINNED

    @property
    def id(self) -> BatchId:
        return PinnedId(self.path.name) if self.is_pinned else str(self.path)

    def __str__(self) -> str:
        return str(self.id)

    def fingerprint(self) -> str:
        # The file's name is a part of the names of its unnamed cases.
        return f"{self.path.name} {hashlib.sha256(self.path.read_bytes()).hexdigest()}"

    def make(self, wants_values: bool, store: Path | None = None) -> Made:
        if self.path.suffix == ".py":
            return self._expand(wants_values, store)
        written = list(read_cases(self.path))
        self._refuse_duplicates(written)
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

    def _refuse_duplicates(self, cases: Sequence[Case]) -> None:
        """A report, a baseline and an echoed name could not tell two such cases apart."""
        for (name, hal), count in Counter((case.name, case.hal) for case in cases).items():
            if count > 1:
                raise BadInput(f"{self.path} has {count} cases named {name!r} under HAL {hal}; rename the duplicates")

    def _refuse_if_malformed(self, case: Case) -> None:
        """A slip in a model's wiring would otherwise make it an invalid case, which any target passes."""
        if case.expected and case.expected.status is Status.INVALID:
            return
        try:
            for graph in case.model.graphs():
                check_structure(graph)
            check_references(case.model)
        except (InvalidModel, LimitExceeded) as error:
            hint = (
                '; if that is meant, add "expected": {"status": "invalid"}' if isinstance(error, InvalidModel) else ""
            )
            raise BadInput(f"{self.path}, case {case.name}: {error}{hint}") from None

    def _expand(self, wants_values: bool, store: Path | None) -> Made:
        expansion = Expansion(self.path.name, wants_values)
        for name, example in self.examples().items():
            expansion.add_in_every_way(ExampleId(self.id, name), example)
        try:
            return Made(list(expansion.cases(store)), expansion.computations)
        except GeneratorFault as fault:
            raise BadInput(str(fault)) from None

    def examples(self) -> dict[str, Example]:
        """Run a Python file, and give the examples that it assigns to names."""
        try:
            plugin = PLUGINS.get(self.path.resolve())
            found = vars(plugin) if plugin else runpy.run_path(str(self.path))
            examples = {name: value for name, value in found.items() if isinstance(value, Example)}
            for example in examples.values():
                plan_of(example.model)
        except Exception as error:
            raise BadInput(f"{self.path}: {type(error).__name__}: {error}") from None
        if not examples:
            raise BadInput(f"{self.path} has no example; write `name = example(...)`")
        return examples

    def operators(self) -> set[str]:
        """The operators that its cases are filed under."""
        if self.path.suffix == ".py":
            return {example.model.operations[-1].type for example in self.examples().values()}
        return {case.operator for case in read_cases(self.path)}


def suite_batches(
    profile: Profile, seed: int, operators: Collection[str] = (), within: Capabilities | None = None
) -> list[GeneratedBatch | FileBatch]:
    """The generated batches and the pinned files. The nightly profile has all of the quick one.

    Narrow capabilities leave out most of each round, so they get more rounds.
    """
    chosen = [operator for operator in SIGNATURES if operator in operators or not operators]
    claimed = [operator for operator in chosen if not within or within.has_operator(operator)]
    deepening = round(1 / max(within.share, 1 / MOST_DEEPENING)) if within else 1
    batches: list[GeneratedBatch | FileBatch] = [
        GeneratedBatch(operator, seed, "round", number, within)
        for number in range(ROUNDS[profile] * deepening)
        for operator in (claimed if number else chosen)
    ]
    for operator in claimed if profile == "nightly" else ():
        starts = range(0, sum(1 for _ in _swept(operator)), SWEEP_BATCH)
        batches += (GeneratedBatch(operator, seed, "sweep", number, within) for number in range(len(starts)))
        batches += [GeneratedBatch(operator, seed, "gaps", 0, within)] * (operator in FREE_GENERATORS)
    files = [path for path in sorted(PINNED.iterdir()) if is_case_file(path) or path.suffix == ".py"]
    pinned = map(FileBatch, dict.fromkeys([*files, *added_files()]))
    return batches + [batch for batch in pinned if not operators or batch.operators() & set(operators)]
