"""A report's folder."""

import contextlib
import json
import tempfile
from collections.abc import Collection
from pathlib import Path

import msgspec

from cases.formats.reading import BadInput
from conformance.report import history
from conformance.report.atomic import write_all
from conformance.report.findings import FAILURES, findings_of, is_our_case_file
from conformance.report.junit import junit_xml
from conformance.report.markdown import job_summary
from conformance.report.model import Report
from conformance.report.page import page
from conformance.report.reading import REPORT, stored_report

DEFAULT_FOLDER = Path("reports/latest")
PAGE, SUMMARY, JUNIT, INCOMPLETE = "report.html", "summary.md", "junit.xml", "incomplete"


def check_writable(folder: Path) -> None:
    """To be called before a run, which may take hours. It leaves nothing behind."""
    try:
        for wanted in (folder, folder / FAILURES, _history_folder(folder)):
            nearest = next(path for path in (wanted, *wanted.parents) if path.exists() or path.is_symlink())
            tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise BadInput(f"cannot write a report in {wanted}: {error.strerror}") from None
    for name in (REPORT, PAGE, SUMMARY, JUNIT):
        if (folder / name).is_dir():
            raise BadInput(f"cannot write a report in {folder}: {name} is a folder")


def home_of(report: Report, folder: Path) -> Path:
    """An incomplete report does not take the place of a complete one."""
    if report.incomplete and (stored := stored_report(folder)) and not stored.incomplete:
        return folder / INCOMPLETE
    return folder


def write_report(report: Report, folder: Path) -> None:
    """Write every form of the report into the folder, add it to the history, and remove what it replaces."""
    home, past = home_of(report, folder), _history_folder(folder)
    is_replay = _is_replay(report, folder)
    is_a_point = not report.incomplete and not is_replay
    trend = history.earlier_points(report, past)
    if is_a_point:
        trend.append(history.point_of(report))
    cases = {home / file: text for finding in findings_of(report, home) for file, text in finding.files.items()}
    write_all(
        {
            **cases,
            home / PAGE: page(report, home, trend, is_a_point),
            home / SUMMARY: job_summary(report, home),
            home / JUNIT: junit_xml(report, home),
            # Unlike msgspec, json can write a name that is not valid Unicode.
            home / REPORT: json.dumps(msgspec.to_builtins(report), separators=(",", ":")) + "\n",
            **(history.new_entry(report, past) if is_a_point else {}),
        }
    )
    history.prune(past)
    if not is_replay:  # whoever replays one case will want it again, and its neighbours next
        _remove_cases(home, but=cases)
        if not report.incomplete:
            _remove_report(folder / INCOMPLETE)


def _is_replay(report: Report, folder: Path) -> bool:
    """It ran case ids, or files that may be among the folder's."""
    paths, failures = [Path(path).resolve() for path in report.settings.paths], (folder / FAILURES).resolve()
    return any(batch.is_one_case for batch in report.batches) or any(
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
        for name in (PAGE, SUMMARY, JUNIT, REPORT):
            (folder / name).unlink(missing_ok=True)
        for emptied in (folder / FAILURES, folder):
            with contextlib.suppress(OSError):  # it has a user's files
                emptied.rmdir()
