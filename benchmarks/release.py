"""Whole runs of this checkout, beside those of the first release."""

import io
import shutil
import statistics
import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.runs import ALSO_WANTS_VALUES, CHECKOUT, WANTS_VALUES, Run, timed_run

FIRST_RELEASE = "216ca05"
REPEATS = 3


def _first_release(folder: Path) -> Path:
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=CHECKOUT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "first", filter="data")
    return folder / "first"


def _cold(folder: Path, checkout: Path, *options: str) -> Run:
    shutil.rmtree(folder / "cache", ignore_errors=True)
    return timed_run(folder, *options, checkout=checkout)


def release(folder: Path) -> Iterator[Figure]:
    first, baseline = _first_release(folder), f"{FIRST_RELEASE}, cold"
    for what, target, other in ("of shapes", "builtin", "builtin"), ("with values", WANTS_VALUES, ALSO_WANTS_VALUES):
        then, now = (_cold(folder, checkout, f"--target={target}") for checkout in (first, CHECKOUT))
        yield Figure(f"A quick run {what}, cold: {now.size}", now.seconds, "s", then.seconds, baseline)
        again = timed_run(folder, f"--target={other}")
        yield Figure("That run again", again.seconds, "s", now.seconds, "cold")
    then, now = (_cold(folder, checkout, "--op=CONV_2D") for checkout in (first, CHECKOUT))
    yield Figure("`nnconform run --op CONV_2D`, cold", now.seconds, "s", then.seconds, baseline)
    repeated = statistics.median(timed_run(folder, "--op=CONV_2D").seconds for _ in range(REPEATS))
    yield Figure("That run again", repeated, "s", then.seconds, baseline)
