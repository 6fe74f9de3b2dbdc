"""The cases of a .tflite file: those of its main graph, and of each other signature's."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cases.batches import Made
from cases.case import Case
from cases.formats.reading import BadInput
from cases.network import Network
from conformance.models.feeding import Entry, FedGraph, entries_of
from conformance.models.inputs import DEFAULT_SIZE, inputs_of, read_inputs, seeded_for
from conformance.models.notes import on_the_reading, on_the_split
from conformance.models.pieces import Piece
from conformance.models.selection import Selection
from conformance.models.workshop import Workshop
from conformance.tflite.reader import refusing
from reference.hal import Array, Hal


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
        with refusing(self.path):
            entries = entries_of(self.path, workshop := Workshop(store))
            given = self._given_inputs(entries)
            graphs = [self._make_graph(entry, given.get(entry.wiring.number), wants_values) for entry in entries]
        workshop.rest()
        return Made(
            sorted((case for each in graphs for case in each.cases), key=lambda case: case.name),
            sum(each.computations for each in graphs),
            [note for each in graphs for note in each.notes],
            [network for each in graphs for network in each.networks],
        )

    def _given_inputs(self, entries: Sequence[Entry]) -> dict[int, list[Array]]:
        """The user's arrays for each graph that they fit. They must fit one."""
        given, refusals = {}, []
        for entry in entries if self.inputs else ():
            assert self.inputs is not None
            try:
                given[entry.wiring.number] = read_inputs(self.inputs, inputs_of(entry.wiring.graph))
            except BadInput as refusal:
                refusals.append(refusal)
        if refusals and not given:
            raise refusals[0]
        return given

    def _make_graph(self, entry: Entry, given: list[Array] | None, wants_values: bool) -> Made:
        name = f"{self.path}, signature {entry.signature}" if entry.signature else str(self.path)
        candidates = seeded_for(entry.wiring.graph, self.seed) if given is None else [given]
        fed = FedGraph(entry, candidates, self.seed, is_our_choice=given is None)
        chosen = Selection(fed, name, wants_values)
        cases = chosen.cases + self._as_stated(fed, wants_values)
        notes = [*_lowest_hal(cases, chosen.network), *on_the_split(chosen.network), *on_the_reading(fed)]
        notes += _undefined(chosen.undefined)
        return Made(cases, chosen.computations, [f"{name}: {note}" for note in notes], [chosen.network])

    def _as_stated(self, fed: FedGraph, wants_values: bool) -> list[Case]:
        """The file itself, where the other cases are of another size than it states."""
        if fed.is_as_stated or fed.wiring.number:
            return []
        stated = FedGraph(fed.entry, seeded_for(fed.graph, self.seed, [DEFAULT_SIZE]), self.seed, is_our_choice=True)
        stated.disputes |= fed.disputes
        return list(Piece(stated, fed.id_of("whole"), None, wants_values).as_files())


def _lowest_hal(cases: Sequence[Case], network: Network) -> Iterator[str]:
    """Of the whole model, if NNAPI can express that."""
    whole = (case.hal for case in cases if case.id and case.id.stem.endswith("whole/declared"))
    if since := min(whole, default=None):
        cause = next((str(node) for node in network.nodes if node.since is since), "its inputs or outputs")
        yield f"the lowest HAL version that can express it is {since}" + f", for {cause}" * (since is not Hal.V1_0)


def _undefined(operators: Sequence[str]) -> Iterator[str]:
    if operators:
        first, *later = operators
        others = f" and {len(later)} later ones" if later else ""
        yield f"the HAL defines no values for {first}{others}, even on positive inputs: only shapes are checked"
