"""What a run finds. It is plain data, so that it can cross from any worker, and holds all that a report needs."""

from collections.abc import Iterator
from typing import Any

import msgspec

from cases.case import Kind, Mark
from cases.ids import CaseId, PinnedId
from cases.network import Network, Split
from conformance.judge.verdicts import Verdict
from conformance.run.settings import Settings
from reference.hal import Hal

UNREACHABLE_CAUSE = " (stopped by Android's validation)"
EXACT_DB = 160.0
"""The signal-to-noise ratio that stands for no error at all. Rounding to float32 leaves about 150 dB."""
HALS = {hal.value: hal for hal in Hal}


class Count(msgspec.Struct, frozen=True, array_like=True):
    """How many checks of one sort there were. A check is one verdict on one target's answer to one case."""

    target: str
    operator: str
    hal: Hal
    kind: Kind
    verdict: Verdict
    checks: int


class Mismatch(msgspec.Struct, frozen=True, omit_defaults=True):
    """One check that failed."""

    case: str
    target: str
    hal: Hal
    operator: str
    verdict: Verdict
    kind: Kind
    detail: str
    cause: str
    """Equal for failures that seem to have one cause, on any seed."""
    known: str = ""
    """The reason of the known-failures entry that covers it."""
    source: str = ""
    """Where the rule that it breaks comes from."""
    marks: tuple[Mark, ...] = ()
    needs_others: bool = False
    """The case passes when it is asked alone: the failure is intermittent, or a bias that many cases show."""


class Sample(msgspec.Struct, frozen=True):
    """The smallest case of one cause."""

    mismatch: Mismatch
    case: str
    """As a case file."""
    size: tuple[int, ...]
    requests: list[str] = []
    """Those that led to an intermittent failure, as lines of the protocol."""


class AtOperator(msgspec.Struct, frozen=True, array_like=True):
    """How a target fares on one operator of a model."""

    position: int
    verdict: Verdict
    snr: float | None
    """The signal-to-noise ratio of its values in dB, if it gave any."""


class Along(msgspec.Struct, frozen=True):
    """How a target fares along one graph of a model."""

    network: str
    target: str
    split: Split
    operators: list[AtOperator]


class CheckedBatch(msgspec.Struct, frozen=True, omit_defaults=True):
    """A batch that was checked. `coverage.py` says how that tells which cases passed."""

    name: str
    digest: str
    """Of all that decides its cases and how they are judged. Empty if that is unknown."""
    operators: list[str]
    unsupported: dict[str, dict[str, list[str]]] = {}
    """For each target, the declined cases under the HAL versions, joined by spaces, at which they were declined."""
    abbreviates: bool = False
    """`unsupported` holds the stems of case ids, and not whole names."""
    is_generated: bool = False
    is_one_case: bool = False
    is_sampled: bool = False
    """Its cases were asked under only some of their HAL versions."""
    notes: list[str] = []
    networks: list[Network] = []
    along: list[Along] = []
    refused: str = ""
    """Why its file could not be checked."""

    @property
    def is_of_the_suite(self) -> bool:
        """Its cases are ours, generated or pinned, so that another release may have others under other names."""
        return self.is_generated or self.name.startswith(str(PinnedId("")))

    def declined(self, target: str) -> Iterator[tuple[str, Hal]]:
        """The name and the HAL version of each case that the target declined."""
        for hals, names in self.unsupported.get(target, {}).items():
            for hal in filter(None, map(HALS.get, hals.split())):
                for name in names:
                    yield str(CaseId.from_stem(self.name, name, hal)) if self.abbreviates else name, hal


class BatchResult(msgspec.Struct, frozen=True):
    """What checking one batch on every target gives."""

    batch: CheckedBatch
    computations: int
    targets: dict[str, str]
    """What each target says that it is."""
    counts: list[Count]
    mismatches: list[Mismatch]
    samples: list[Sample]
    valued: list[Count]
    """The part of `counts` that compared values."""
    unreachable: list[Count]
    """The part of `counts` whose cases are invalid, and stopped by Android's validation."""
    gave_up: str = ""
    """Why a target was asked only a part of the batch, and should be asked no more."""


class Group(msgspec.Struct, frozen=True):
    """Failures with one cause."""

    target: str
    cause: str
    operator: str
    verdict: Verdict
    known: str
    hals: list[Hal]
    failures: int
    detail: str
    """What is wrong with the answer to `case`."""
    case: dict[str, Any]
    """The minimal case, as a case file holds it."""
    description: str
    graph: str
    source: str = ""
    needs_others: bool = False
    requests: list[str] = []


class KnownEntry(msgspec.Struct, frozen=True):
    """A known-failures entry, and the targets for which it was in force."""

    targets: tuple[str, ...]
    operators: tuple[str, ...]
    hals: tuple[Hal, ...]
    verdicts: tuple[Verdict, ...]
    when: str
    reason: str

    def __str__(self) -> str:
        return f"{', '.join(self.targets)}: {', '.join(self.operators) or 'any operator'}: {self.reason}"


class RunResult(msgspec.Struct, frozen=True, kw_only=True):
    """A whole run, or as much of it as was done."""

    settings: Settings
    versions: dict[str, str]
    seconds: float
    incomplete: str
    """Why the run stopped early, if it did."""
    batches: list[BatchResult]
    groups: list[Group]
    final_causes: dict[tuple[str, str], str]
    """For each target and cause, the cause of the minimal case. A graph may shrink to another operator."""
    known: list[KnownEntry]
