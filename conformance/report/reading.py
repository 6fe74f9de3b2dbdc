"""Reading report.json."""

import json
from pathlib import Path

import msgspec

from cases.formats.reading import BadInput
from conformance.report.model import FORMAT, Report

REPORT = "report.json"


def read_report(path: Path) -> Report:
    """`path` is the file, or its folder."""
    path = path / REPORT if path.is_dir() else path
    try:
        written = json.loads(path.read_bytes())
        if isinstance(written, dict) and written.get("format", FORMAT) != FORMAT:
            raise BadInput(f"{path}: format {written['format']!r} is not one that this release reads ({FORMAT})")
        report = msgspec.convert(written, Report)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BadInput(f"{path} is damaged, or is not a report of nnconform: {error}") from None
    if not _is_consistent(report):
        raise BadInput(f"{path} is damaged: its counts, mismatches and groups do not agree")
    return report


def stored_report(folder: Path) -> Report | None:
    """The report in a folder, or None if there is none that can be read."""
    try:
        return read_report(folder / REPORT)
    except BadInput:
        return None


def _is_consistent(report: Report) -> bool:
    """A failure that went missing would otherwise read as fixed."""
    batches, found_as = {batch.name for batch in report.batches}, {(e.target, e.found_as) for e in report.leads}
    number, total = report.settings.shard
    return (
        len(report.mismatches) == sum(count.checks for count in report.counts if count.verdict.is_failure)
        and all(e.batch in batches and (e.target, e.found_as or e.cause) in found_as for e in report.mismatches)
        and {(lead.target, lead.cause) for lead in report.leads} == {(g.target, g.cause) for g in report.groups}
        and all(count.target in report.settings.targets for count in report.counts)
        and 1 <= number <= total
    )
