"""Whole runs of this checkout, beside those of the last release."""

import io
import shutil
import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.runs import CHECKOUT, Run, timed_run

LAST_RELEASE = "d8cf0f9"


def _last_release(folder: Path) -> Path:
    archive = subprocess.run(["git", "archive", LAST_RELEASE], cwd=CHECKOUT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "last", filter="data")
    return folder / "last"


def _cold_and_again(folder: Path, checkout: Path, *options: str) -> tuple[Run, Run]:
    shutil.rmtree(folder / "cache", ignore_errors=True)
    shutil.rmtree(folder / "report", ignore_errors=True)
    return timed_run(folder, *options, checkout=checkout), timed_run(folder, *options, checkout=checkout)


def release(folder: Path) -> Iterator[Figure]:
    last = _last_release(folder)
    for what, options in {"A quick run": [], "`--op CONV_2D`": ["--op=CONV_2D"]}.items():
        then, now = (_cold_and_again(folder, checkout, *options) for checkout in (last, CHECKOUT))
        yield Figure(f"{what}, cold: {now[0].size}", now[0].seconds, "s", then[0].seconds, LAST_RELEASE)
        yield Figure("The same, repeated", now[1].seconds, "s", then[1].seconds, LAST_RELEASE)
