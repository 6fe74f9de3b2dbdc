"""A run's results on the disk: report.json, and the record beside it."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from cases.formats.reading import BadInput
from conformance.results.record import RECORD, count_rows, read_rows
from conformance.results.report import FORMAT, Report
from conformance.results.row import Row
from conformance.results.upgrade import upgrade

REPORT = "report.json"


class Results(NamedTuple):
    """A report, and its rows, which are read anew each time that they are asked for."""

    report: Report
    rows: Callable[[], Iterator[Row]]


def read_report(path: Path) -> Report:
    """`path` is the file, or its folder. Raises BadInput."""
    return _read(path / REPORT if path.is_dir() else path)[0]


def read_results(path: Path) -> Results:
    """As `read_report`, with the record, which must be whole: a failure that went missing would read as fixed."""
    path = path / REPORT if path.is_dir() else path
    (report, rows), record = _read(path), path.with_name(RECORD)
    if rows:
        return Results(report, rows)
    if not record.exists():
        raise BadInput(f"{record} is missing. It has a row for each check, and must be kept beside {path.name}")
    if (count := count_rows(record)) != report.checks:
        raise BadInput(f"{record} has {count:,} checks and {path} {report.checks:,}: they are not of one run")
    return Results(report, partial(read_rows, record))


def stored_report(folder: Path) -> Report | None:
    """The report in a folder, or None if there is none that can be read."""
    try:
        return read_report(folder / REPORT)
    except BadInput:
        return None


def text_of(report: Report) -> str:
    """Unlike msgspec, json can write a name that is not valid Unicode."""
    return json.dumps(msgspec.to_builtins(report), separators=(",", ":")) + "\n"


def _read(path: Path) -> tuple[Report, Callable[[], Iterator[Row]] | None]:
    try:
        written, rows = upgrade(json.loads(path.read_bytes()))
        if isinstance(written, dict) and written.get("format") != FORMAT:
            raise BadInput(f"format {written.get('format')!r} is not one that this release reads (up to {FORMAT})")
        report = msgspec.convert(written, Report, str_keys=True)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BadInput(f"{path} is damaged, or is not a report of nnconform: {error}") from None
    counts = (each for by_hal in report.summary.values() for verdicts in by_hal.values() for each in verdicts.items())
    number, total = report.settings.shard
    if len(report.mismatches) != sum(n for verdict, n in counts if verdict.is_failure) or not 1 <= number <= total:
        raise BadInput(f"{path} is damaged: its summary and its mismatches do not agree")
    return report, rows
