"""From a record to its report: the verdicts that need all rows, the groups, and the tables."""

import contextlib
import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from conformance.analysis.groups import grouped, regrouped
from conformance.analysis.library import Library, passes_in
from conformance.analysis.revising import asked_again, pooled_failures
from conformance.results.record import read_rows, write_rows
from conformance.results.report import Group, Report
from conformance.results.row import Key, Row, Showing
from conformance.results.stored import Results
from conformance.results.summary import summarized
from conformance.run.budget import Budget
from conformance.run.checking import Checker
from conformance.run.patience import Abandoned
from conformance.run.runner import INTERRUPTED
from conformance.run.signals import ignore_interruptions
from conformance.runtimes.deadline import OutOfTime, set_deadline
from conformance.targets import TargetUnavailable

SHARE_FOR_ASKING_AGAIN = 0.4
"""Of what is left of a budget."""
LEAST_SECONDS_OF_TRACING = 150
"""A target that took longer to check is slow, or has many cases, and is asked about its failures for as long again."""


def conclude(report: Report, record: Path, checker: Checker, shrinks: bool, budget: Budget) -> Results:
    """The record is brought up to date. A run that was cut short, or is now, asks nothing more."""
    rows = partial(read_rows, record)
    library, failures = Library(checker.cases_of, rows), dict[Key, Row]()

    def noting_failures() -> Iterator[Row]:
        for row in rows():
            if row.symptom:
                failures[row.key] = row
            yield row

    def explained(is_whole: bool) -> list[Group]:
        failures.update((row.key, row) for row in pooled_failures(noting_failures(), checker, library))
        if is_whole:
            set_deadline(time.monotonic() + SHARE_FOR_ASKING_AGAIN * (budget.end - time.monotonic()))
            with contextlib.suppress(OutOfTime, Abandoned, TargetUnavailable):
                list(asked_again(list(failures.values()), checker, library))
        set_deadline(budget.end)
        seconds = max(LEAST_SECONDS_OF_TRACING, time.monotonic() - budget.started) if shrinks and is_whole else 0
        return grouped(list(failures.values()), checker, library, seconds, learns=is_whole)

    try:
        groups = explained(is_whole=not report.incomplete)
    except KeyboardInterrupt:
        report, groups = replace(report, incomplete=INTERRUPTED), explained(is_whole=False)
    finally:
        set_deadline(math.inf)
    ignore_interruptions()
    if failures:
        write_rows(record, (failures.get(row.key, row) for row in rows()))
    seconds = round(report.seconds + time.monotonic() - budget.started, 1)
    report = replace(report, groups=groups, seconds=seconds, finished=datetime.now(UTC).replace(microsecond=0))
    return Results(_with_rates(summarized(report, rows())), rows)


def conclude_merge(whole: Results, shards: Sequence[Report], record: Path) -> Results:
    """Write the record of all the shards' rows, with one group for each fault."""
    failures = {row.key: row for row in whole.rows() if row.symptom}
    owners = {batch.name: number for number, shard in enumerate(shards) for batch in shard.batches}
    groups = whole.report.groups
    if shards[1:]:
        groups = regrouped(groups, list(failures.values()), owners, passes_in(whole.rows))
    write_rows(record, (failures.get(row.key, row) for row in whole.rows()))
    rows = partial(read_rows, record)
    return Results(_with_rates(summarized(replace(whole.report, groups=groups), rows())), rows)


def _with_rates(report: Report) -> Report:
    def rate_of(group: Group, rows: Iterable[Row]) -> float:
        operators = {row.operator for row in rows if (row.target, row.cause) == (group.target, group.cause)}
        answers = Counter[bool]()
        for each in (each for each in report.tallies if each.target == group.target and each.operator in operators):
            could_show = each.compared if group.verdict.endswith("_mismatch") else True
            answers[bool(could_show)] += each.cases * len(each.by_hal)
        return round(group.failures / max(group.failures, answers[True]), 4)

    is_intermittent = [each.symptom.showing is Showing.INTERMITTENT and not each.known for each in report.groups]
    pairs = zip(report.groups, is_intermittent, strict=True)
    return replace(
        report, groups=[replace(each, rate=rate_of(each, report.mismatches)) if has else each for each, has in pairs]
    )
