"""A report's folder."""

import contextlib
import tempfile
from collections.abc import Collection
from pathlib import Path

from cases.formats.reading import BadInput
from conformance.render.findings import FAILURES, findings_of, is_our_case_file
from conformance.render.junit import junit_xml
from conformance.render.markdown import job_summary
from conformance.render.page import page
from conformance.results import history
from conformance.results.atomic import write_all
from conformance.results.folder import DEFAULT_FOLDER, INCOMPLETE
from conformance.results.record import RECORD
from conformance.results.report import Report
from conformance.results.stored import REPORT, stored_report, text_of

PAGE, SUMMARY, JUNIT = "report.html", "summary.md", "junit.xml"


def check_writable(folder: Path) -> None:
    """To be called before a run, which may take hours. It leaves nothing behind."""
    try:
        for wanted in (folder, folder / FAILURES, _history_folder(folder)):
            nearest = next(path for path in (wanted, *wanted.parents) if path.exists() or path.is_symlink())
            tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise BadInput(f"cannot write a report in {wanted}: {error.strerror}") from None
    for name in (REPORT, RECORD, PAGE, SUMMARY, JUNIT):
        if (folder / name).is_dir():
            raise BadInput(f"cannot write a report in {folder}: {name} is a folder")


def write_report(report: Report, record: Path, folder: Path, home: Path) -> None:
    """Write every form of the report into `home`, move its record there, and add it to the history of `folder`."""
    past = _history_folder(folder)
    is_replay = _is_replay(report, folder)
    is_a_point = bool(report.checks) and not report.incomplete and not is_replay
    trend = history.earlier_points(report, past)
    if is_a_point:
        trend.append(history.point_of(report))
    findings = findings_of(report, home)
    cases: dict[Path, str | bytes] = {home / file: text for each in findings for file, text in each.files.items()}
    cases |= {home / file: content for each in findings for file, content in each.pieces.items()}
    write_all(
        {
            **cases,
            home / PAGE: page(report, home, trend, is_a_point),
            home / SUMMARY: job_summary(report, home),
            home / JUNIT: junit_xml(report, home),
            home / REPORT: text_of(report),
            **(history.new_entry(report, past) if is_a_point else {}),
        }
    )
    record.replace(home / RECORD)
    history.prune(past)
    if not is_replay:  # whoever replays one case will want it again, and its neighbours next
        _remove_cases(home, but=cases)
    if home == folder:
        _remove_report(folder / INCOMPLETE)


def _is_replay(report: Report, folder: Path) -> bool:
    """It ran case ids, or files that may be among the folder's."""
    paths, failures = [Path(path).resolve() for path in report.settings.paths], (folder / FAILURES).resolve()
    return any(batch.is_part for batch in report.batches) or any(
        path.is_relative_to(failures) or path.is_relative_to(folder.resolve() / INCOMPLETE) or path in failures.parents
        for path in paths
    )


def _history_folder(folder: Path) -> Path:
    return (folder.parent if folder == DEFAULT_FOLDER else folder) / "history"


def _remove_cases(folder: Path, but: Collection[Path] = ()) -> None:
    for path in (folder / FAILURES).glob("*"):
        if path not in but and is_our_case_file(path):
            path.unlink(missing_ok=True)


def _remove_report(folder: Path) -> None:
    if (stored := stored_report(folder)) and stored.incomplete:
        _remove_cases(folder)
        for name in (PAGE, SUMMARY, JUNIT, RECORD, REPORT):
            (folder / name).unlink(missing_ok=True)
        for emptied in (folder / FAILURES, folder):
            with contextlib.suppress(OSError):  # it has a user's files
                emptied.rmdir()
