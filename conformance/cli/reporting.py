"""What the commands that write a report share."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console

from cases.formats.reading import BadInput
from conformance.report.diff import compare, pair_targets
from conformance.report.files import DEFAULT_FOLDER, check_writable, write_report
from conformance.report.model import Report
from conformance.report.reading import REPORT, read_report
from conformance.report.terminal import print_summary


def add_reporting(parser: argparse.ArgumentParser) -> None:
    """Add the options that say where the report goes, and what it is compared with."""
    parser.add_argument(
        "--out", metavar="DIR", type=Path, default=DEFAULT_FOLDER, help="where the report goes (default: %(default)s)"
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--baseline", metavar="REPORT.json", type=Path, help="say what changed since then, and fail only for that")
    add("--since-last", action="store_true", help="take the report already in DIR, if there is one, as the baseline")


def prepare(options: argparse.Namespace, targets: Sequence[str]) -> Report | None:
    """The baseline. Whatever would go wrong with it, or with the folder, goes wrong before the work is done."""
    check_writable(options.out)
    last = options.out / REPORT
    path = options.baseline or (last if options.since_last and last.exists() else None)
    if path is None:
        return None
    baseline = read_report(path)
    pair_targets(baseline.settings.targets, targets)
    return baseline


def publish(report: Report, baseline: Report | None, folder: Path) -> int:
    """Compare the report with its baseline, write it, print its summary, and give the exit status."""
    if baseline:
        report = replace(report, comparison=compare(baseline, report))
    write_and_print(report, folder, Console())
    return report.exit_status


def write_and_print(report: Report, folder: Path, console: Console) -> None:
    """The summary is printed even if the report cannot be written, since it is then all that is left of the run."""
    try:
        write_report(report, folder)
    except OSError as error:
        print_summary(report, folder, console, is_written=False)
        raise BadInput(f"cannot write {error.filename}: {error.strerror}") from None
    print_summary(report, folder, console)
