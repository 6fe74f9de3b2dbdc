"""The main job."""

import time
from collections.abc import Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from conformance.checking import Checker
from conformance.grouping import group_failures
from conformance.report.coverage import suite_digest
from conformance.report.model import Report, assemble
from conformance.results import BatchResult
from conformance.selection import Batch
from conformance.settings import Settings
from conformance.targets import TargetUnavailable
from conformance.workers import check_all


def run(settings: Settings, batches: Sequence[Batch], jobs: int = 1, shrinks: bool = True) -> Report:
    """If the run is interrupted or loses a worker or a target, the report has what was done, marked incomplete."""
    started, console = time.monotonic(), Console(stderr=True)
    suite_digest()  # of the code that was loaded, not of what is on the disk hours later
    results: list[BatchResult] = []
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with (
        Checker(settings) as checker,
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress,
    ):
        try:
            with closing(check_all(batches, checker, jobs)) as coming:
                for result in progress.track(coming, total=len(batches), description="Checking"):
                    results.append(result)
            progress.add_task("Shrinking", total=None)
            groups, mismatches = group_failures(results, checker if shrinks else None)
            problem = ""
        except (KeyboardInterrupt, BrokenProcessPool, TargetUnavailable) as error:
            if isinstance(error, TargetUnavailable) and not results:
                raise
            groups, mismatches = group_failures(results, None)
            problem = f"{_what_happened(error)} after {len(results)} of {len(batches)} batches"
    return assemble(settings, results, groups, mismatches, time.monotonic() - started, problem, checker.known)


def _what_happened(error: BaseException) -> str:
    if isinstance(error, TargetUnavailable):
        return f"a target was lost ({error})"
    return "it was interrupted" if isinstance(error, KeyboardInterrupt) else "a worker was lost"
