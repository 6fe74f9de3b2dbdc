"""The main job: check every batch, then group and shrink the failures."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing

from cases.batches import Batch
from conformance.judge.known import Entry
from conformance.run.checking import Checker
from conformance.run.coverage import suite_digest
from conformance.run.grouping import Grouping, group_failures
from conformance.run.progress import progress
from conformance.run.results import BatchResult, KnownEntry, RunResult
from conformance.run.settings import Settings
from conformance.run.signals import ignore_interruptions
from conformance.run.workers import check_all
from conformance.targets import TargetUnavailable
from conformance.targets.base import version_of


def run(settings: Settings, batches: Sequence[Batch], jobs: int = 1, shrinks: bool = True) -> RunResult:
    """Check the batches in `jobs` processes. A run that is cut short gives what was done, marked incomplete."""
    started = time.monotonic()
    suite_digest()  # of the code that was loaded, not of what is on the disk hours later
    results: list[BatchResult] = []
    with Checker(settings) as checker, progress(len(batches)) as tell:
        try:
            with closing(check_all(batches, checker, jobs)) as coming:
                for result in coming:
                    results.append(result)
                    tell(len(results))
                    if result.gave_up:
                        break
            problem = results[-1].gave_up if results else ""
            grouping = group_failures(results, checker if shrinks and not problem else None)
        except (KeyboardInterrupt, BrokenProcessPool, TargetUnavailable) as error:
            if isinstance(error, TargetUnavailable) and not results:
                raise
            grouping = group_failures(results, None)
            problem = f"{_what_happened(error)} after {len(results)} of {len(batches)} batches"
        ignore_interruptions()
    return conclude(checker, results, grouping, time.monotonic() - started, problem)


def conclude(
    checker: Checker, results: list[BatchResult], grouping: Grouping, seconds: float, incomplete: str
) -> RunResult:
    """Put together all that a report needs."""
    versions = {name: version_of(name) for name in ("nnapi-conformance", "jax")}
    return RunResult(
        settings=checker.settings,
        versions=versions | {"cases": suite_digest()},
        seconds=seconds,
        incomplete=incomplete,
        batches=results,
        groups=grouping.groups,
        final_causes=grouping.final_causes,
        spares=grouping.spares,
        known=_entries_of(checker.known),
    )


def _entries_of(known: Mapping[str, Sequence[Entry]]) -> list[KnownEntry]:
    """One file may serve several targets, and an entry is in use if any of them needs it."""
    targets = defaultdict(list)
    for target, entries in known.items():
        for entry in dict.fromkeys(entries):
            targets[entry].append(target)
    return [KnownEntry(tuple(names), e.operators, e.hals, e.verdicts, e.when, e.reason) for e, names in targets.items()]


def _what_happened(error: BaseException) -> str:
    if isinstance(error, TargetUnavailable):
        return f"a target was lost ({error})"
    return "it was interrupted" if isinstance(error, KeyboardInterrupt) else "a worker was lost"
