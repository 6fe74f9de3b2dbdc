"""The report, as report.json holds it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from enum import StrEnum
from functools import cache
from typing import Any

import msgspec

from cases.capabilities import Capabilities
from cases.case import Kind
from cases.features.terms import spelled_for
from cases.network import Network, Split
from conformance.judge.differences import Differences
from conformance.judge.known import Entry
from conformance.judge.verdicts import Verdict
from conformance.results.row import UNREACHABLE, Outcome, Row, Symptom
from conformance.results.settings import Settings
from reference.hal import Hal

FORMAT = 2
NOT_ASKED = "-"
INVALID_KINDS = (Kind.INVALID.value, UNREACHABLE)
OUTCOMES = {outcome[0]: outcome for outcome in Outcome}
"""By their letters, the worst first."""
FAILED, UNPROVED = 1, 2
OPPOSITES = {" != ": " == ", " == ": " != ", " is ": " is not ", " in ": " not in ", " < ": " >= "}


class Tally(msgspec.Struct, frozen=True, array_like=True, order=True):
    """How many distinct cases of one sort fared alike."""

    target: str
    operator: str
    kind: str
    outcomes: str
    """For each HAL version in order, the outcome's letter, or NOT_ASKED."""
    cases: int
    type: str
    compared: str
    """The most that was compared of them: `values`, `shapes`, or nothing."""

    @property
    def is_valid(self) -> bool:
        return self.kind not in INVALID_KINDS

    @property
    def outcome(self) -> Outcome:
        return _worst_of(self.outcomes)

    @property
    def by_hal(self) -> Mapping[Hal, Outcome]:
        return _by_hal(self.outcomes)


@cache
def _worst_of(letters: str) -> Outcome:
    return next(outcome for letter, outcome in OUTCOMES.items() if letter in letters)


@cache
def _by_hal(letters: str) -> Mapping[Hal, Outcome]:
    return {hal: OUTCOMES[letter] for hal, letter in zip(Hal, letters, strict=True) if letter != NOT_ASKED}


class Example(msgspec.Struct, frozen=True):
    """One check, with all that it takes to ask it again."""

    case: str
    hal: Hal
    batch: str
    device: str = ""

    @classmethod
    def of(cls, row: Row) -> "Example":
        return cls(row.case, row.hal, row.batch, row.device)


class Declined(msgspec.Struct, frozen=True):
    """The cases of one operator that a target declined for one reason, and the smallest valid one among them."""

    target: str
    operator: str
    reason: str
    example: Example
    message: str
    tallies: list[Tally]

    @property
    def cases(self) -> int:
        return sum(each.cases for each in self.tallies)

    @property
    def in_words(self) -> str:
        """The reason has # for what differs from case to case, so the example's own words say more."""
        words = self.message.partition("\n")[0].removeprefix("unsupported: ")
        return f"{words} (and the like)" if words and "#" in self.reason else self.reason

    @property
    def is_of_valid_cases(self) -> bool:
        return any(each.is_valid for each in self.tallies)


class Measured(msgspec.Struct, frozen=True):
    """The errors of one operator alone in one type, over passes and failures."""

    target: str
    operator: str
    type: str
    unit: str
    worst: float
    mean: float
    used: float
    """The largest share of its allowance that any element took."""
    case: str
    checks: int
    by_input: dict[int, int] = {}
    """For an 8-bit function of one value: the error at each stored input, in the worst case that has them all."""


class Compared(msgspec.Struct, frozen=True):
    """How many answers to valid cases were compared by their values, and how many only by their shapes."""

    values: int
    shapes: int


class Slow(msgspec.Struct, frozen=True, order=True):
    seconds: float
    target: str
    case: str


class Test(msgspec.Struct, frozen=True, array_like=True):
    """One comparison of a feature, which is an expression of `when`, with a value."""

    feature: str
    relation: str
    value: Any


def in_words(tests: Iterable[Test], operator: str = "") -> str:
    """As a condition of `when` on this operator. Without one, `input` is the first tensor."""

    def words(test: Test) -> str:
        feature = spelled_for(operator, test.feature)
        if not isinstance(test.value, bool):
            return f"{feature} {test.relation} {test.value!r}"
        opposites = (feature.replace(one, other) for one, other in OPPOSITES.items() if one in feature)
        return feature if test.value else next(opposites, f"not {feature}")

    return " and ".join(map(words, tests))


class Group(msgspec.Struct, frozen=True, kw_only=True):
    """Failures with one cause."""

    target: str
    cause: str
    operator: str
    """That of the minimal case."""
    verdict: Verdict
    symptom: Symptom
    known: str = ""
    hals: list[Hal] = []
    failures: int = 0
    found: Example
    """The case from which the minimal one was shrunk."""
    case: dict[str, Any]
    """The minimal case, as a case file holds it."""
    detail: str
    description: str
    graph: str
    source: str = ""
    confirmed: list[Test] = []
    """What the minimal case must have to fail: it was changed in just that way, and passed."""
    unconfirmed: list[Test] = []
    """What else sets its cases apart from those that pass."""
    device: str = ""
    """The only board that shows it, of several."""
    rate: float | None = None
    """For an intermittent one, the share of the answers to its operators that it spoils."""
    requests: list[str] = []
    differences: dict[str, Differences] = {}
    """Where the values are wrong, in the case that was `found` and in the `minimal` one."""
    piece: str = ""
    """Which operators of a user's model the minimal case has."""
    files: dict[str, bytes] = {}
    """Those operators as a .tflite file, with its inputs and right outputs, by the ends of the files' names."""


class AtOperator(msgspec.Struct, frozen=True, array_like=True):
    """How a target fares on one operator of a model."""

    position: int
    verdict: Verdict
    snr: float | None
    """The signal-to-noise ratio of its values in dB, if it gave any."""
    compared: str = ""
    """The most that was compared: `values`, `shapes`, or nothing."""
    judge: str = ""
    """Who gave the right values, if not the reference."""


class Along(msgspec.Struct, frozen=True):
    """How a target fares along one graph of a model."""

    network: str
    target: str
    split: Split
    operators: list[AtOperator]
    folded: list[AtOperator] = []


class CheckedBatch(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is known of a batch, whatever the targets answer."""

    name: str
    selected: int = 0
    """How many checks the selection has of it."""
    computations: int = 0
    is_part: bool = False
    """Only some of its cases were named."""
    notes: list[str] = []
    networks: list[Network] = []
    refused: str = ""
    """Why its file could not be checked."""


class ChangeKind(StrEnum):
    """How a check's outcome changed."""

    NEWLY_FAILING = "newly_failing"
    """A regression: it passed and now fails, known or not. Or it has a new failure that is not known."""
    WORSE = "worse"
    """A regression: its error is over four times as large."""
    NEWLY_UNSUPPORTED = "newly_unsupported"
    """A regression: it passed, and is now declined."""
    VALUES_LOST = "values_lost"
    """A regression: its values were compared, and now only its shapes are."""
    FIXED = "fixed"
    NEWLY_SUPPORTED = "newly_supported"
    NEWLY_KNOWN = "newly_known"
    """It was declined, or failed otherwise, and now fails as a known entry says."""
    DECLINED_INSTEAD = "declined_instead"
    NOT_SEEN = "not_seen"
    """It failed and was not asked again, and its operator's other cases do not fail so."""

    @property
    def is_regression(self) -> bool:
        return self in (
            ChangeKind.NEWLY_FAILING,
            ChangeKind.WORSE,
            ChangeKind.NEWLY_UNSUPPORTED,
            ChangeKind.VALUES_LOST,
        )

    @property
    def label(self) -> str:
        return self.replace("_", " ")


class Change(msgspec.Struct, frozen=True):
    """All the checks of one target that changed in one way, for one reason."""

    kind: ChangeKind
    target: str
    subject: str
    """The cause of failures, or else an operator."""
    hals: dict[Hal, int]
    """How many checks changed."""
    example: str
    operators: list[str] = []
    cases: int = 0
    """How many distinct cases did."""


class Comparison(msgspec.Struct, frozen=True):
    """What changed since the baseline, an earlier run's results."""

    baseline: datetime
    notes: list[str]
    """Where the runs are not alike, and what follows from it."""
    changes: list[Change]

    @property
    def has_regressed(self) -> bool:
        return any(change.kind.is_regression for change in self.changes)


class Report(msgspec.Struct, frozen=True, kw_only=True):
    """What a run says of itself, and from `checks` on, what follows from its record."""

    format: int = FORMAT
    finished: datetime
    seconds: float = 0
    incomplete: str = ""
    """Why the run stopped early, if it did."""
    settings: Settings
    versions: dict[str, str]
    """Of the suite and of JAX, and a digest of the code that makes the `cases`."""
    targets: dict[str, str]
    """What each says that it is."""
    claims: dict[str, Capabilities] = {}
    known: dict[str, list[Entry]] = {}
    batches: list[CheckedBatch] = []
    selected: int = 0
    """How many checks the selection has, or would have if the batches that a budget left unmade are like the others."""
    notes: list[str] = []
    groups: list[Group] = []
    comparison: Comparison | None = None
    accepted: bool = False
    """Its results were taken as the baseline, whatever they are."""

    checks: int = 0
    computations: int = 0
    """The examples from which the cases derive."""
    summary: dict[str, dict[Hal, dict[Verdict, int]]] = {}
    """Checks by target, HAL version and verdict, known failures included. A missing count is 0."""
    compared: dict[str, Compared] = {}
    """By target, the answers to valid cases that were compared by `values`, and only by `shapes`."""
    tallies: list[Tally] = []
    """Rows of target, operator, kind, a letter for each HAL version's outcome, cases, type and what was compared."""
    declined: list[Declined] = []
    """Each `target`, `operator` and `reason`, with an `example`, its `message`, and `tallies`."""
    accuracy: list[Measured] = []
    """Each `target`, `operator` and `type`, with `unit`, `worst`, `mean`, `used`, `case`, and errors `by_input`."""
    slowest: list[Slow] = []
    along: list[Along] = []
    """For each model and target, rows of position, verdict, signal-to-noise ratio, what was compared, and judge."""
    stale: list[Entry] = []
    """The known-failures entries that matched nothing."""
    mismatches: list[Row] = []
    """The record's rows of failures. A known one has no `detail` here."""

    @property
    def refused(self) -> list[str]:
        """Why each of the files that could not be checked could not be."""
        return [batch.refused for batch in self.batches if batch.refused]

    @property
    def idle_targets(self) -> list[str]:
        """Those that answered no valid case, so that the run proves nothing. A shard leaves that to the merge."""
        answered = cases_by_target(each for each in self.tallies if each.is_valid and each.compared)
        declined = cases_by_target(each for each in self.tallies if each.is_valid and "u" in each.outcomes)
        idle = (name for name in self.targets if not answered[name] and (declined[name] or not self.summary.get(name)))
        return [] if self.settings.is_shard or not self.checks else list(idle)

    @property
    def has_failed(self) -> bool:
        """With a baseline, only what is new counts."""
        if self.comparison:
            return self.comparison.has_regressed
        return any(not mismatch.known for mismatch in self.mismatches)

    @property
    def exit_status(self) -> int:
        if self.refused or not (self.checks or self.incomplete or self.settings.is_shard):
            return UNPROVED
        return FAILED if self.incomplete or self.idle_targets or (self.has_failed and not self.accepted) else 0


def cases_by_target(tallies: Iterable[Tally]) -> Counter[str]:
    cases: Counter[str] = Counter()
    for each in tallies:
        cases[each.target] += each.cases
    return cases
