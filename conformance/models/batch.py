"""The cases of a .tflite file: those of its main graph, and of each other signature's."""

import contextlib
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cases.batches import Made
from cases.case import Case
from cases.formats.reading import BadInput
from cases.network import Network
from conformance.models.feeding import Entry, FedGraph
from conformance.models.inputs import DEFAULT_SIZE, inputs_of, read_inputs, seeded_for
from conformance.models.notes import on_the_reading, on_the_split
from conformance.models.pieces import Pieces
from conformance.runtimes.child import TargetUnavailable
from conformance.runtimes.litert import Litert
from conformance.tflite.exporting.jobs import warm_up_job
from conformance.tflite.reader import open_tflite, refusing
from reference.hal import Array, Hal, limits

LITERT_BYTES = 8 * limits.TOTAL_ELEMENTS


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
        with refusing(self.path), _litert_if_installed() as litert:
            file = open_tflite(self.path)
            signatures = {0: None} | {number: name for name, number in file.signatures.items() if number}
            entries = [Entry(self.path, file, number, name, litert, store) for number, name in signatures.items()]
            given = self._given_inputs(entries)
            graphs = [self._make_graph(entry, given.get(entry.number), wants_values) for entry in entries]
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
                given[entry.number] = read_inputs(self.inputs, inputs_of(entry.graph))
            except BadInput as refusal:
                refusals.append(refusal)
        if refusals and not given:
            raise refusals[0]
        return given

    def _make_graph(self, entry: Entry, given: list[Array] | None, wants_values: bool) -> Made:
        name = f"{self.path}, signature {entry.signature}" if entry.number else str(self.path)
        candidates = seeded_for(entry.graph, self.seed) if given is None else [given]
        fed = FedGraph(entry, candidates, self.seed, is_our_choice=given is None)
        pieces = Pieces(fed, wants_values)
        cases = list(pieces.operator_cases())
        network = pieces.network(name)
        cases += [
            *pieces.graph_cases(network),
            *pieces.conversion_time_cases(),
            *self._original_case(fed, wants_values),
        ]
        notes = [*_lowest_hal(cases, network), *on_the_split(network), *on_the_reading(fed), *_unchecked(pieces)]
        return Made(cases, pieces.computations, [f"{name}: {note}" for note in notes], [network])

    def _original_case(self, fed: FedGraph, wants_values: bool) -> Iterator[Case]:
        """A converter that reads the file runs its main graph, on inputs of the size that the file states."""
        entry = fed.entry
        if entry.number or fed.imported.left_out or not fed.imported.origins or not wants_values:
            return
        if any(array.shape != entry.graph.tensors[index].shape for index, array in fed.trial.given.items()):
            fed = FedGraph(entry, seeded_for(entry.graph, self.seed, [DEFAULT_SIZE]), self.seed, is_our_choice=True)
        yield from Pieces(fed, wants_values).original_case()


@contextlib.contextmanager
def _litert_if_installed() -> Iterator[Litert | None]:
    try:
        litert = Litert(warm_up_job(), memory_limit=LITERT_BYTES)
    except TargetUnavailable:
        yield None
    else:
        with contextlib.closing(litert):
            yield litert


def _lowest_hal(cases: Sequence[Case], network: Network) -> Iterator[str]:
    """Of the whole model, if NNAPI can express that."""
    whole = (case.hal for case in cases if case.id and case.id.stem.endswith("whole/declared"))
    if since := min(whole, default=None):
        cause = next((str(node) for node in network.nodes if node.since is since), "its inputs or outputs")
        yield f"the lowest HAL version that can express it is {since}" + f", for {cause}" * (since is not Hal.V1_0)


def _unchecked(pieces: Pieces) -> Iterator[str]:
    if pieces.unchecked:
        first, *later = pieces.unchecked
        others = f" and {len(later)} later ones" if later else ""
        yield f"the HAL defines no values on these inputs for {first}{others}: only shapes are checked"
