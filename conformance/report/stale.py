"""Known-failure entries that cover nothing any more."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import msgspec

from conformance.known import Entry
from conformance.results import Mismatch
from conformance.settings import Settings
from conformance.verdicts import Verdict
from reference.hal import Hal


class KnownEntry(msgspec.Struct, frozen=True):
    targets: tuple[str, ...]
    operators: tuple[str, ...]
    hals: tuple[Hal, ...]
    verdicts: tuple[Verdict, ...]
    when: str
    reason: str

    def __str__(self) -> str:
        return f"{', '.join(self.targets)}: {', '.join(self.operators) or 'any operator'}: {self.reason}"


def entries_of(known: Mapping[str, Sequence[Entry]]) -> list[KnownEntry]:
    """One file may serve several targets, and an entry is in use if any of them needs it."""
    targets = defaultdict(list)
    for target, entries in known.items():
        for entry in dict.fromkeys(entries):
            targets[entry].append(target)
    return [KnownEntry(tuple(names), e.operators, e.hals, e.verdicts, e.when, e.reason) for e, names in targets.items()]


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
