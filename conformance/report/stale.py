"""Known-failure entries that cover nothing any more."""

from collections.abc import Collection, Sequence

from conformance.run.results import KnownEntry, Mismatch
from conformance.run.settings import Settings
from reference.hal import Hal


def stale_entries(
    entries: Sequence[KnownEntry], mismatches: Sequence[Mismatch], settings: Settings
) -> list[KnownEntry]:
    """Of a complete run. It can tell only of an entry whose operators and versions it ran in full."""
    if settings.paths or settings.is_shard:
        return []
    hits = {(each.known, each.target, each.hal, each.verdict) for each in mismatches if each.known}

    def is_hit(entry: KnownEntry) -> bool:
        return any(
            reason == entry.reason
            and target in entry.targets
            and hal in (entry.hals or Hal)
            and verdict in entry.verdicts
            for reason, target, hal, verdict in hits
        )

    return [
        entry
        for entry in entries
        if _has_all(settings.operators, entry.operators) and _has_all(settings.hals, entry.hals) and not is_hit(entry)
    ]


def _has_all(selected: Collection[str], wanted: Collection[str]) -> bool:
    """Either is empty for all."""
    return not selected or (bool(wanted) and set(wanted) <= set(selected))
