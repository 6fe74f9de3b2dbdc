"""Asking all of a run's cases, or as many as its budget allows, into its record."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from cases.batches import Batch
from cases.ids import GeneratedId
from conformance.results.record import Recorder, read_rows
from conformance.results.report import CheckedBatch, Report
from conformance.results.row import Row
from conformance.run.boards import Boards
from conformance.run.budget import Budget
from conformance.run.checking import Checker, Prepared
from conformance.run.ordering import Question, most_telling_first
from conformance.run.patience import Abandoned
from conformance.run.progress import Progress
from conformance.run.selection import files_digest, suite_digest
from conformance.run.workers import check_all
from conformance.runtimes.deadline import OutOfTime, set_deadline
from conformance.targets import TargetUnavailable
from conformance.targets.base import version_of
from reference.hal import Hal

INTERRUPTED, LOST_A_WORKER = "it was interrupted", "a worker was lost"


def report_at_first(checker: Checker) -> Report:
    """What is known of a run before it asks anything."""
    settings = checker.settings
    versions = {name: version_of(name) for name in ("nnapi-conformance", "jax")} | {"cases": suite_digest()}
    targets = {name: checker.askers_of(name)[0] for name in settings.targets}
    return Report(
        finished=datetime.now(UTC).replace(microsecond=0),
        incomplete="it did not end",
        settings=settings,
        versions=versions | ({"files": files_digest(settings)} if settings.paths or settings.plugins else {}),
        targets={
            name: name.removeprefix("cmd:") if asker.device else asker.target.describe()
            for name, asker in targets.items()
        },
        claims=checker.claims,
        known={name: asker.known for name, asker in targets.items()},
    )


class Run:
    """Asks what the record lacks. Whatever ends it, each answer that came is in the record."""

    def __init__(self, checker: Checker, batches: Sequence[Batch], record: Path, budget: Budget) -> None:
        self.checker, self.batches, self.record, self.budget = checker, batches, record, budget
        self.progress = Progress(len(batches))
        self.unavailable = False
        """It ended because a target could not be used at all."""
        self.checked: dict[str, CheckedBatch] = {}
        self.done: dict[str, set[tuple[str, str, Hal]]] = defaultdict(set)
        for row in read_rows(record):
            self.done[row.batch].add((row.target, row.case, row.hal))
        self.progress.add(checks=sum(map(len, self.done.values())))

    @property
    def has_answers(self) -> bool:
        return any(read_rows(self.record))

    def ask(self, report: Report, jobs: int) -> Report:
        """The report with its batches, and with why it is incomplete, if it is."""
        settings, problem = self.checker.settings, ""
        try:
            with self.progress.shown(settings.budget):
                if settings.budget or settings.devices:
                    self._ask_boards()
                else:
                    with closing(
                        check_all(self.batches, self.checker, self.record, self.done, self.progress, jobs)
                    ) as coming:
                        for batch in coming:
                            self.checked[batch.name] = batch
        except OutOfTime:
            pass
        except (KeyboardInterrupt, BrokenProcessPool) as error:
            problem = INTERRUPTED if isinstance(error, KeyboardInterrupt) else LOST_A_WORKER
        except (Abandoned, TargetUnavailable) as error:
            problem, self.unavailable = str(error), isinstance(error, TargetUnavailable)
        finally:
            set_deadline(math.inf)
        batches = [self.checked[name] for name in sorted(self.checked)]
        unmade = sorted(
            {str(batch).partition("/")[0].upper() for batch in self.batches if GeneratedId.parse(str(batch))}
            - {name.partition("/")[0].upper() for name in self.checked}
        )
        notes = [f"The budget ran out before any case of {', '.join(unmade)} was made."] * bool(unmade and not problem)
        return replace(
            report, incomplete=problem, batches=batches, selected=self.progress.total, notes=self.checker.notes + notes
        )

    def _ask_boards(self) -> None:
        def record(row: Row) -> None:
            recorder.add(row)
            if row.symptom and not row.known:
                self.budget.keep_time_for_failures()

        with Recorder(self.record, self.progress.add) as recorder:
            self.budget.start_asking()
            Boards(list(self.checker.askers.values()), record).ask(self._questions())

    def _questions(self) -> Iterator[list[Question]]:
        for some in most_telling_first(self.batches, self._prepare, only_reachable=bool(self.checker.settings.budget)):
            yield [
                each for each in some if (each.target, each.case.name, each.case.hal) not in self.done[each.origin.name]
            ]

    def _prepare(self, batch: Batch) -> Prepared:
        with self.budget.making():
            prepared = self.checker.prepare(batch)
        if prepared.batch.name not in self.checked:
            self.checked[prepared.batch.name] = prepared.batch
            self.progress.add(selected=prepared.batch.selected, batches=1)
        return prepared
