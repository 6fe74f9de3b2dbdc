"""What a run finds. It is plain data, so that it can cross from any worker, and holds all that a report needs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any

import msgspec

from cases.case import Kind, Mark
from cases.ids import CaseId, PinnedId
from cases.network import Network, Split
from conformance.judge.differences import Differences
from conformance.judge.verdicts import Verdict
from conformance.run.settings import Settings
from reference.hal import Hal

UNREACHABLE_CAUSE = " (stopped by Android's validation)"
EXACT_DB = 160.0
"""The signal-to-noise ratio that stands for no error at all. Rounding to float32 leaves about 150 dB."""
HALS = {hal.value: hal for hal in Hal}
UNREACHABLE = "unreachable"
"""Reports show the invalid cases that Android's validation stops as a kind of their own."""
NOT_ASKED = "-"


class Outcome(StrEnum):
    """How reports count a check. A case counts under the first of these that it has under any HAL version."""

    FAILED = "failed"
    KNOWN = "known"
    UNSUPPORTED = "unsupported"
    SCREENED = "screened"
    """The case is invalid, and the suite's own validation refused it, which says nothing of the target."""
    REFUSED = "refused"
    """The case is invalid, and the target itself refused it."""
    PASSED = "passed"

    @property
    def letter(self) -> str:
        return self[0]


def name_without_hal(case: str, hal: Hal) -> str:
    """What a case is called under any HAL version."""
    return case.removesuffix(f"@{hal}")


class Count(msgspec.Struct, frozen=True, array_like=True):
    """How many checks of one sort there were. A check is one verdict on one target's answer to one case."""

    target: str
    operator: str
    hal: Hal
    kind: Kind
    verdict: Verdict
    checks: int


class Spread(msgspec.Struct, frozen=True, array_like=True, order=True):
    """How many distinct cases of one sort fared alike under each HAL version."""

    target: str
    operator: str
    kind: str
    outcomes: str
    """For each HAL version in order, the outcome's letter, or NOT_ASKED."""
    cases: int


class Share(msgspec.Struct, frozen=True, array_like=True, order=True):
    """A part of some distinct cases, as fine as the page's filters are. What is unknown is empty."""

    operator: str
    kind: str
    hals: tuple[Hal, ...]
    cases: int


def shares_of(parts: Iterable[tuple[str, str, Iterable[Hal], int]]) -> list[Share]:
    """Sum up rows of an operator, a kind, HAL versions and a number of cases."""
    totals: Counter[tuple[str, str, tuple[Hal, ...]]] = Counter()
    for operator, kind, hals, cases in parts:
        totals[operator, kind, tuple(sorted(hals))] += cases
    return sorted(Share(*sort, cases) for sort, cases in totals.items())


class Declined(msgspec.Struct, frozen=True, order=True):
    """The cases of one operator that a target declined for one reason, and the smallest case among them."""

    target: str
    operator: str
    reason: str
    size: tuple[int, ...]
    hal: Hal
    case: str
    batch: str
    message: str
    shares: list[Share]

    @property
    def cases(self) -> int:
        return sum(share.cases for share in self.shares)

    @property
    def is_of_valid_cases(self) -> bool:
        return any(share.kind not in (Kind.INVALID, UNREACHABLE) for share in self.shares)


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
    traits: str = ""
    """The case's, as `CheckedBatch.traits_in` reads them. A known failure has none."""

    @property
    def kind_shown(self) -> str:
        return UNREACHABLE if Mark.UNREACHABLE in self.marks else self.kind


class Sample(msgspec.Struct, frozen=True):
    """A failure with its case: the smallest of a cause, or of a fault that may hide behind that cause."""

    mismatch: Mismatch
    case: str
    """As a case file."""
    size: tuple[int, ...]
    requests: list[str] = []
    """Those that led to an intermittent failure, as lines of the protocol."""
    traits: list[str] = []
    differences: Differences | None = None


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
    traits: list[str] = []
    """Those of its cases. A set of them is written as a hexadecimal number, with a bit for each."""
    passing: dict[str, dict[str, list[str]]] = {}
    """For each target, and each operator that fails there, the traits of the cases that pass."""

    def traits_in(self, written: str) -> frozenset[str]:
        """The set of traits that a number stands for."""
        bits = f"{int(written or '0', 16):b}"[::-1]
        return frozenset(trait for trait, bit in zip(self.traits, bits, strict=False) if bit == "1")

    def passing_traits(self, target: str, operator: str) -> Iterator[frozenset[str]]:
        """The traits of each passing case of an operator, if any of its cases failed."""
        return map(self.traits_in, self.passing.get(target, {}).get(operator, ()))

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
    spreads: list[Spread] = []
    declined: list[Declined] = []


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
    traits: list[str] = []
    """Those of the minimal case."""
    in_common: list[str] = []
    """The traits that all its cases have, and that the passing ones lack, or most of them."""
    differences: dict[str, Differences] = {}
    """Where the values are wrong, in the case that was `found` and in the `minimal` one."""


class Spare(msgspec.Struct, frozen=True):
    """A group in waiting: the minimal case of one of the faults that a cause seems to hold."""

    found: Mismatch
    size: tuple[int, ...]
    batch: str
    group: Group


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
    spares: list[Spare] = []
