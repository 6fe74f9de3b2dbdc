"""The totals of earlier runs, for the trend. Each run has a file of its own, so that none can harm another."""

import contextlib
import hashlib
import json
import time
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path

import msgspec

from conformance.results.report import FORMAT, Report
from conformance.results.row import Outcome
from conformance.results.upgrade import upgrade
from reference.hal import Hal

RUNS_KEPT, SERIES_KEPT = 60, 100
PATTERN = f"run-{'[0-9a-f]' * 12}-{'[0-9]' * 20}.json"


class Point(msgspec.Struct, frozen=True):
    """One run's totals, by target and HAL version."""

    finished: datetime
    seed: int
    tallies: dict[str, dict[Hal, dict[Outcome, int]]]
    cases: dict[str, dict[Outcome, int]] = {}
    """Distinct cases under all versions together. An older file lacks them."""
    note: str = ""
    """How its counts differ from today's."""
    format: int = FORMAT


def point_of(report: Report) -> Point:
    """The totals that the history keeps of a report."""
    totals: dict[str, dict[Hal, dict[Outcome, int]]] = {target: {} for target in report.targets}
    cases: dict[str, dict[Outcome, int]] = defaultdict(Counter)
    for tally in report.tallies:
        cases[tally.target][tally.outcome] += tally.cases
        for hal, outcome in tally.by_hal.items():
            totals[tally.target].setdefault(hal, dict.fromkeys(Outcome, 0))[outcome] += tally.cases
    return Point(report.finished, report.settings.seed, totals, {name: dict(each) for name, each in cases.items()})


def new_entry(report: Report, folder: Path) -> dict[Path, str]:
    """The file that adds a report to the history in this folder, and its text."""
    path = folder / f"run-{_series(report)}-{time.time_ns():020}.json"
    return {path: json.dumps(msgspec.to_builtins(point_of(report)))}


def earlier_points(report: Report, folder: Path) -> list[Point]:
    """Of runs with the same targets and selection, the oldest first."""
    points = []
    for path in _stored(folder)[_series(report)][1 - RUNS_KEPT :]:
        with contextlib.suppress(OSError, ValueError, msgspec.ValidationError):  # it only costs the trend a point
            points.append(msgspec.convert(upgrade(json.loads(path.read_bytes()))[0], Point))
    return points


def prune(folder: Path) -> None:
    """Each series has its own bound, so that a day of narrow runs does not push out the nights."""
    latest_first = sorted(_stored(folder).values(), key=lambda paths: paths[-1].name.split("-")[2], reverse=True)
    for rank, paths in enumerate(latest_first):
        for path in paths[:-RUNS_KEPT] if rank < SERIES_KEPT else paths:
            path.unlink(missing_ok=True)


def _series(report: Report) -> str:
    settings = report.settings
    selection = [sorted(settings.targets), settings.profile, settings.operators, settings.hals, settings.paths]
    narrowing = [*settings.leave_out, *settings.kinds, *filter(None, [settings.failed, settings.budget])]
    return hashlib.sha256(json.dumps([*selection, settings.shard, *narrowing]).encode()).hexdigest()[:12]


def _stored(folder: Path) -> defaultdict[str, list[Path]]:
    series = defaultdict(list)
    for path in sorted(folder.glob(PATTERN)):
        series[path.name.split("-")[1]].append(path)
    return series
