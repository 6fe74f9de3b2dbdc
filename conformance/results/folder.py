"""Where in `--out` a run keeps its record until it ends, and how a later one goes on from there."""

import contextlib
from pathlib import Path

from msgspec.structs import replace

from cases.formats.reading import BadInput
from conformance.results.atomic import write_all
from conformance.results.record import RECORD, read_rows, write_rows
from conformance.results.report import Report
from conformance.results.shards import difference_between
from conformance.results.stored import REPORT, read_report, stored_report, text_of

DEFAULT_FOLDER = Path("reports/latest")
INCOMPLETE = "incomplete"


def home_of_an_incomplete_run(folder: Path) -> Path:
    """It does not take the place of a complete one."""
    stored = stored_report(folder)
    return folder / INCOMPLETE if stored and not stored.incomplete else folder


def begin(report: Report, folder: Path, resumes: bool) -> tuple[Report, Path]:
    """Leave a report that says that the run did not end, and give the record beside it. Raises BadInput."""
    earlier = (
        next((each for each in (folder / INCOMPLETE, folder) if (each / RECORD).exists()), None) if resumes else None
    )
    if earlier:
        stopped = read_report(earlier / REPORT)
        if difference := difference_between(stopped, report) or "the shard" * (
            stopped.settings.shard != report.settings.shard
        ):
            raise BadInput(f"cannot resume the run in {earlier}: this one differs from it in {difference}")
        report = replace(report, seconds=stopped.seconds)
    home = home_of_an_incomplete_run(folder)
    write_rows(home / RECORD, read_rows(earlier / RECORD, may_be_torn=True) if earlier else ())
    write_all({home / REPORT: text_of(report)})
    return report, home / RECORD


def withdraw(record: Path) -> None:
    """Leave nothing of a run that turned out to be a wrong call before it had any answer."""
    if not any(read_rows(record, may_be_torn=True)):
        record.unlink()
        record.with_name(REPORT).unlink()
        with contextlib.suppress(OSError):  # it has other files
            record.parent.rmdir()
