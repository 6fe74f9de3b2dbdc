"""Benchmarks of whole runs."""

import json
import multiprocessing
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from benchmarks.figure import Figure, seconds
from cases import example, tensor
from conformance.results.row import Row
from conformance.results.settings import Settings
from conformance.run.checking import Checker
from conformance.run.selection import select_batches
from conformance.targets.builtin import BuiltinTarget
from reference.api import solve_all
from reference.solution import Problem

CHECKOUT = Path(__file__).parents[1]
LARGE_ROW = 21_000
WANTS_VALUES = "py:benchmarks.runs:WantsValues"


class WantsValues(BuiltinTarget):
    """Has the suite compute every value and tolerance, at no more cost of its own than `builtin`."""

    by_nature = replace(BuiltinTarget.by_nature, values=None)


class Run(NamedTuple):
    seconds: float
    size: str
    checks: int


def timed_run(folder: Path, *options: str, checkout: Path = CHECKOUT) -> Run:
    """`nnconform run` from this checkout, with its report and its store in the folder."""
    command = [sys.executable, "-m", "conformance", "run", "--out", str(folder / "report"), *options]
    environment = os.environ | {"NNCONFORM_CACHE": str(folder / "cache"), "PYTHONPATH": str(checkout)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    taken = seconds(lambda: subprocess.run(command, cwd=checkout, env=environment, capture_output=True, check=True))
    report = json.loads((folder / "report/report.json").read_text())
    return Run(taken, f"{report['checks']:,} checks of {report['computations']:,} computations", report["checks"])


def values(folder: Path) -> Iterator[Figure]:
    from benchmarks.batching import BASELINE, costs

    cold = timed_run(folder, "--no-cache", "--jobs=1", f"--target={WANTS_VALUES}")
    per_check = cold.seconds * 1000 / cold.checks
    yield Figure("A quick run with values, one worker, a check", per_check, "ms", costs()[1].wall, BASELINE)


def workers(folder: Path) -> Iterator[Figure]:
    one, two = (timed_run(folder, "--no-cache", f"--jobs={jobs}") for jobs in (1, 2))
    yield Figure(f"`nnconform run`, cold, two workers: {two.size}", two.seconds, "s", one.seconds, "one worker")


def nightly(folder: Path) -> Iterator[Figure]:
    run = timed_run(folder, "--no-cache", "--profile=nightly")
    yield Figure(f"The nightly profile, cold: {run.size}", run.seconds, "s")
    report = str(folder / "report")
    subprocess.run([sys.executable, "-m", "conformance", "diff", report, report], capture_output=True, check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    yield Figure("the peak memory of any process of it, or of its `diff`", peak, "MB")


def _must_pass(row: Row) -> None:
    if row.symptom:
        raise RuntimeError(f"{row.case}: {row.verdict}")


def _work(seeds: range) -> tuple[float, float]:
    """This process's CPU seconds and peak megabytes, after it has made one quick run for each seed."""
    for seed in seeds:
        settings = Settings(targets=(WANTS_VALUES,), seed=seed, stores_answers=False)
        with Checker(settings) as checker:
            for batch in select_batches(settings):
                checker.check(checker.prepare(batch), _must_pass)
    return time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _peak_on_large_inputs(count: int) -> float:
    """This process's peak megabytes, after it has solved that many softmaxes, each of another large shape."""
    made = [example("SOFTMAX", input=tensor(LARGE_ROW + number), beta=1.0) for number in range(count)]
    solve_all([Problem(each.model, each.inputs, wants_tolerances=True) for each in made])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def large() -> Iterator[Figure]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        one, many = worker.map(_peak_on_large_inputs, [1, 1000])
    yield Figure(f"Peak memory for 1,000 distinct softmaxes of about {LARGE_ROW:,} elements", many, "MB", one, "one")


def memory() -> Iterator[Figure]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        once, fourfold = worker.map(_work, [range(1), range(1, 4)])
    yield Figure("One worker, four quick runs with values: CPU time", fourfold[0], "s", once[0], "after one")
    yield Figure("its peak memory", fourfold[1], "MB", once[1], "after one")
