"""What changed between two runs, as a report holds it."""

from datetime import datetime
from enum import StrEnum

import msgspec

from conformance.run.results import Share
from reference.hal import Hal


class ChangeKind(StrEnum):
    """How a check's outcome changed. docs/nightly.md has a table."""

    NEWLY_FAILING = "newly_failing"
    NEWLY_UNSUPPORTED = "newly_unsupported"
    VALUES_LOST = "values_lost"
    """Its values were compared, and now only its shapes are."""
    FIXED = "fixed"
    NEWLY_SUPPORTED = "newly_supported"
    NEWLY_KNOWN = "newly_known"
    """It did not fail, and now fails as a known-failures entry says."""
    DECLINED_INSTEAD = "declined_instead"
    """It failed, and is now declined."""
    UNDER_OLDER_HAL = "under_older_hal"
    """Other cases showed one of the baseline's causes under an older version, which may be luck."""
    NOT_SEEN = "not_seen"
    """Other cases of the operator did not show the cause, which proves nothing."""

    @property
    def is_regression(self) -> bool:
        return self in (ChangeKind.NEWLY_FAILING, ChangeKind.NEWLY_UNSUPPORTED, ChangeKind.VALUES_LOST)

    @property
    def label(self) -> str:
        return self.replace("_", " ").replace(" hal", " HAL")


class Change(msgspec.Struct, frozen=True):
    """All the checks of one target that changed in one way, for one reason."""

    kind: ChangeKind
    target: str
    subject: str
    """The cause of failures, or else an operator or a file."""
    hals: dict[Hal, int]
    """How many checks changed."""
    example: str
    shares: list[Share] = []
    """The same checks, each as a case of its own."""

    @property
    def spread(self) -> str:
        return ", ".join(f"{hal} ({checks:,})" for hal, checks in self.hals.items())


class Comparison(msgspec.Struct, frozen=True):
    """What changed since the baseline, an earlier run's report."""

    baseline: datetime
    notes: list[str]
    """Where the runs are not alike, and what follows from it."""
    changes: list[Change]

    @property
    def has_regressed(self) -> bool:
        return any(change.kind.is_regression for change in self.changes)

    def totals(self) -> dict[tuple[str, ChangeKind], dict[Hal, int]]:
        """How many checks changed, by target, kind of change and HAL version."""
        totals: dict[tuple[str, ChangeKind], dict[Hal, int]] = {}
        for change in self.changes:
            row = totals.setdefault((change.target, change.kind), dict.fromkeys(Hal, 0))
            for hal, checks in change.hals.items():
                row[hal] += checks
        return totals
