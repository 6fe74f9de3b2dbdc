"""Which cases a run asked, and which of them were declined.

A report lists no passes. A case passed if its batch was checked and it neither failed nor was declined, and that
says something about another run's case of the same name only if both batches have the same digest.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import cases
import reference
from cases.batches import PINNED, Batch, GeneratedBatch
from cases.case import Case
from cases.plugins import plugin_sources
from conformance import judge
from conformance.run.results import CheckedBatch
from conformance.run.selection import OneCase, is_sampled
from conformance.run.settings import Settings
from conformance.targets.base import version_of
from reference.hal import Hal


@cache
def suite_digest() -> str:
    """Changes with the code that makes and judges cases, as a release number does not. NumPy draws their data."""
    sources = [
        path for package in (cases, reference, judge) for path in sorted(Path(package.__path__[0]).rglob("*.py"))
    ]
    return _digest(version_of("numpy"), *(path.read_bytes() for path in sources if path.parent != PINNED))


def checked_batch(
    batch: Batch, asked: Sequence[Case], declined: Mapping[str, Sequence[Case]], notes: list[str], settings: Settings
) -> CheckedBatch:
    """The record of a batch, from the cases that were asked and those that each target declined."""
    is_one_case = isinstance(batch, OneCase)
    whole = batch.batch if isinstance(batch, OneCase) else batch
    abbreviates = not is_one_case and all(case.id for case in asked)
    try:
        digest = _digest(
            suite_digest(), settings.tolerances, *settings.leave_out, *_extras(settings), batch.fingerprint()
        )
    except OSError:  # its file has gone since it was read
        digest = ""
    return CheckedBatch(
        name=str(batch),
        digest=digest,
        operators=sorted({case.operator for case in asked}),
        unsupported={target: _by_hals(some, abbreviates) for target, some in declined.items() if some},
        abbreviates=abbreviates,
        is_generated=isinstance(whole, GeneratedBatch),
        is_one_case=is_one_case,
        is_sampled=is_sampled(batch, settings),
        notes=notes,
    )


def _extras(settings: Settings) -> Iterator[str | bytes]:
    if settings.capabilities:
        yield repr(settings.capabilities)
    yield from (path.read_bytes() for path in plugin_sources())


def _digest(*parts: str | bytes) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _by_hals(declined: Sequence[Case], abbreviates: bool) -> dict[str, list[str]]:
    hals: dict[str, set[Hal]] = defaultdict(set)
    for case in declined:
        hals[case.id.stem if abbreviates and case.id else case.name].add(case.hal)
    names = defaultdict(list)
    for name in sorted(hals):
        names[" ".join(sorted(hals[name]))].append(name)
    return dict(names)
