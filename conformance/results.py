"""What checking a batch gives. It is plain data, so that it can cross from any worker."""

import msgspec

from cases.case import Kind
from conformance.verdicts import Verdict
from reference.hal import Hal


class Count(msgspec.Struct, frozen=True, array_like=True):
    target: str
    operator: str
    hal: Hal
    kind: Kind
    verdict: Verdict
    checks: int


class Mismatch(msgspec.Struct, frozen=True, omit_defaults=True):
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


class Sample(msgspec.Struct, frozen=True):
    """The smallest case of one cause."""

    mismatch: Mismatch
    case: str
    """As a case file."""
    size: tuple[int, ...]


class BatchResult(msgspec.Struct, frozen=True):
    batch: str
    computations: int
    targets: dict[str, str]
    """What each target says that it is."""
    counts: list[Count]
    mismatches: list[Mismatch]
    unsupported: dict[str, list[str]]
    """The cases that each target declined."""
    samples: list[Sample]
    notes: list[str] = []
