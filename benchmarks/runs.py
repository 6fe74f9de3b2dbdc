"""Benchmarks of whole runs."""

import json
import multiprocessing
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.figure import Figure, seconds
from conformance.run.checking import Checker
from conformance.run.selection import select_batches
from conformance.run.settings import Settings
from conformance.targets.builtin import BuiltinTarget

WANTS_VALUES, ALSO_WANTS_VALUES = "py:benchmarks.runs:WantsValues", "py:benchmarks.runs:AlsoWantsValues"


class WantsValues(BuiltinTarget):
    """Has the suite compute every value and tolerance, at no more cost of its own than `builtin`."""

    computes_values = True


class AlsoWantsValues(WantsValues):
    """Another target, for a repeated run."""


class Run(NamedTuple):
    seconds: float
    size: str
    checks: int


def _run(folder: Path, *options: str) -> Run:
    command = [sys.executable, "-m", "conformance", "run", "--out", str(folder / "report"), *options]
    environment = os.environ | {"NNCONFORM_CACHE": str(folder / "cache")}
    taken = seconds(lambda: subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True))
    report = json.loads((folder / "report/report.json").read_text())
    return Run(taken, f"{report['checks']:,} checks of {report['computations']:,} computations", report["checks"])


def _run_twice(folder: Path, jobs: int, *targets: str) -> tuple[Run, Run]:
    """A cold run, and the same for another target."""
    shutil.rmtree(folder / "cache", ignore_errors=True)
    cold, again = (_run(folder, f"--jobs={jobs}", f"--target={target}") for target in targets)
    return cold, again


def values(folder: Path) -> Iterator[Figure]:
    from benchmarks.batching import BASELINE, costs

    cold, again = _run_twice(folder, 1, WANTS_VALUES, ALSO_WANTS_VALUES)
    per_check = cold.seconds * 1000 / cold.checks
    yield Figure("A quick run with values, one worker, a check", per_check, "ms", costs()[1].wall, BASELINE)
    yield Figure("That run again, for another target", again.seconds, "s", cold.seconds, "cold")
    cold, again = _run_twice(folder, 2, WANTS_VALUES, ALSO_WANTS_VALUES)
    yield Figure("The same with two workers", again.seconds, "s", cold.seconds, "cold")
    cold, again = _run_twice(folder, 2, "builtin", "builtin")
    yield Figure("The same where neither run needs values", again.seconds, "s", cold.seconds, "cold")


def workers(folder: Path) -> Iterator[Figure]:
    one, two = (_run(folder, "--no-cache", f"--jobs={jobs}") for jobs in (1, 2))
    yield Figure(f"`nnconform run`, cold, two workers: {two.size}", two.seconds, "s", one.seconds, "one worker")
    yield Figure("`nnconform run --op CONV_2D`, cold", _run(folder, "--no-cache", "--op=CONV_2D").seconds, "s")


def nightly(folder: Path) -> Iterator[Figure]:
    run = _run(folder, "--no-cache", "--profile=nightly")
    yield Figure(f"The nightly profile, cold: {run.size}", run.seconds, "s")


def _work(seeds: range) -> tuple[float, float]:
    """This process's CPU seconds and peak megabytes, after it has made one quick run for each seed."""
    for seed in seeds:
        settings = Settings(targets=(WANTS_VALUES,), seed=seed, stores_answers=False)
        with Checker(settings) as checker:
            for batch in select_batches(settings):
                if mismatches := checker.check(batch).mismatches:
                    raise RuntimeError(f"{mismatches[0].case}: {mismatches[0].verdict}")
    return time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def memory() -> Iterator[Figure]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        once, tenfold = worker.map(_work, [range(1), range(1, 10)])
    yield Figure("One worker, ten quick runs with values: CPU time", tenfold[0], "s", once[0], "after one")
    yield Figure("its peak memory", tenfold[1], "MB", once[1], "after one")
