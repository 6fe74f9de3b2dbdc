"""One check, as a line of checks.jsonl.gz holds it."""

from enum import StrEnum
from typing import Literal, TypeAlias

import msgspec

from cases.case import Kind, Mark
from conformance.judge.bias import Leaning
from conformance.judge.verdicts import Verdict
from reference.hal import Hal

UNREACHABLE = "unreachable"
"""Reports show the invalid cases that Android's validation stops as a kind of their own."""
EXACT_DB = 160.0
"""The signal-to-noise ratio that stands for no error at all. Rounding to float32 leaves about 150 dB."""
Key: TypeAlias = tuple[str, str, str, Hal]


class Outcome(StrEnum):
    """How reports count a check. A case counts under the first of these that it has under any HAL version."""

    FAILED = "failed"
    KNOWN = "known"
    """A failure that a known-failures entry describes."""
    UNSUPPORTED = "unsupported"
    SCREENED = "screened"
    """The case is invalid, and was refused before the code under test saw it. That earns the target nothing."""
    REFUSED = "refused"
    """The case is invalid, and the target itself refused it."""
    PASSED = "passed"


class Showing(StrEnum):
    """What it takes to see a failure."""

    ALONE = "alone"
    INTERMITTENT = "intermittent"
    BIASED = "biased"
    """Only the errors of many cases together show it."""
    WITHHELD = "withheld"
    """It has no values, and other answers for that operator and type have."""


class Symptom(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a failure shows, beside its verdict. Failures with other symptoms are never one group."""

    showing: Showing = Showing.ALONE
    constraint: str = ""
    """What its invalid model breaks."""
    message: str = ""
    """The target's, without what varies from case to case."""
    is_gross: bool | None = None
    """Of wrong values: the error is past all that rounding could do."""
    place: Literal["", "on the original file", "in a further execution"] = ""


class Row(msgspec.Struct, omit_defaults=True, gc=False):
    """One verdict on one target's answer to one case."""

    case: str
    target: str
    hal: Hal
    operator: str
    kind: Kind
    verdict: Verdict
    compared: Literal["values", "shapes"] | None
    """`values`, `shapes` or null."""
    error: float | None
    """The largest error, in steps or in units of the last place, or null."""
    batch: str
    digest: str = ""
    type: str = ""
    marks: tuple[Mark, ...] = ()
    """Why the case cannot reach a driver."""
    operations: int = 1
    size: int = 0
    seconds: float = 0
    device: str = ""
    screened: bool = False
    gave_values: bool | None = None
    needs: tuple[str, ...] = ()
    mean: float = 0
    """The mean signed error."""
    used: float = 0
    """The share of the tolerance that was used."""
    relative: float = 0
    snr: float | None = None
    """For a piece of a model, its signal-to-noise ratio in dB."""
    judge: str = ""
    """Who gave the right values, if not the reference."""
    leanings: tuple[Leaning, ...] = ()
    by_input: dict[int, int] = {}
    detail: str = ""
    symptom: Symptom | None = None
    source: str = ""
    """Where the rule behind a failure comes from."""
    known: str = ""
    """The reason of the entry that excuses it."""
    asked: int = 1
    failed: int = 0
    """How many of the times that it was `asked` it failed."""
    requests: tuple[str, ...] = ()
    cause: str = ""
    """Its group."""
    at_fault: str = ""

    @property
    def key(self) -> Key:
        """No two rows of a record share it."""
        return self.target, self.batch, self.case, self.hal

    @property
    def distinct_case(self) -> str:
        """What its case is called under any HAL version."""
        return self.case.removesuffix(f"@{self.hal}")

    @property
    def order(self) -> tuple[int, int, Hal, str]:
        """Sorts the best example first, whichever worker was done first."""
        return self.operations, self.size, self.hal, self.case

    @property
    def kind_shown(self) -> str:
        return UNREACHABLE if Mark.UNREACHABLE in self.marks else self.kind

    @property
    def outcome(self) -> Outcome:
        if self.symptom:
            return Outcome.KNOWN if self.known else Outcome.FAILED
        if self.screened and self.kind is Kind.INVALID:
            return Outcome.SCREENED
        if self.verdict is Verdict.UNSUPPORTED:
            return Outcome.UNSUPPORTED
        return Outcome.REFUSED if self.kind is Kind.INVALID else Outcome.PASSED
