"""What the commands that write a report share."""

import argparse
import contextlib
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console

from cases.formats.reading import BadInput
from conformance.render.files import check_writable, write_report
from conformance.render.terminal import print_summary
from conformance.results.baseline import accept, last_accepted
from conformance.results.changes import changed_checks, comparison_of, pair_targets
from conformance.results.folder import DEFAULT_FOLDER
from conformance.results.report import Report
from conformance.results.stored import Results, read_results


def add_reporting(parser: argparse.ArgumentParser) -> None:
    """Add the options that say where the report goes, and what it is compared with."""
    parser.add_argument(
        "--out", metavar="DIR", type=Path, default=DEFAULT_FOLDER, help="where the report goes (default: %(default)s)"
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--baseline", metavar="REPORT.json", type=Path, help="say what changed since then, and fail only for that")
    add("--since-last", action="store_true", help="take the last accepted results in DIR as the baseline")
    parser.add_argument(
        "--accept", action="store_true", help="make this run's results the accepted ones, whatever they are"
    )


def baseline_for(options: argparse.Namespace, targets: Sequence[str]) -> Results | None:
    """Whatever would go wrong with it, or with the folder, goes wrong before the work is done."""
    check_writable(options.out)
    if options.baseline and options.accept:
        raise BadInput("--accept changes the accepted results in --out, and --baseline names others; leave one out")
    baseline = (
        read_results(options.baseline)
        if options.baseline
        else last_accepted(options.out)
        if _is_gated(options)
        else None
    )
    if baseline and baseline.report.incomplete:  # this run may write over it
        rows = list(baseline.rows())
        baseline = Results(baseline.report, lambda: iter(rows))
    if baseline:
        pair_targets(list(baseline.report.targets), targets)
    return baseline


def _is_gated(options: argparse.Namespace) -> bool:
    return bool(options.since_last or options.accept) and not options.baseline


def publish(results: Results, record: Path, baseline: Results | None, options: argparse.Namespace, home: Path) -> int:
    """Compare the results with their baseline, write the report, print its summary, and give the exit status."""
    report = results.report
    is_sound = bool(report.checks) and not (report.incomplete or report.idle_targets or report.refused)
    report = replace(report, accepted=options.accept and is_sound)
    nothing = Results(replace(report, batches=[], mismatches=[]), lambda: iter(()))
    changed = changed_checks(baseline or nothing, results) if baseline or _is_gated(options) else []
    if baseline:
        report = replace(report, comparison=comparison_of(baseline.report, report, changed))
    if _is_gated(options) and is_sound:
        regressions = [each for each in changed if each.kind.is_regression and not report.accepted]
        accept(options.out, baseline or nothing, Results(report, results.rows), regressions)
    write_and_print(report, record, options.out, home, Console())
    if report.refused or not (report.checks or report.incomplete or report.settings.is_shard):
        raise BadInput("\n".join(report.refused) or "the selection has no cases")
    return report.exit_status


def write_and_print(report: Report, record: Path, folder: Path, home: Path, console: Console) -> None:
    """The summary is printed even if the report cannot be written, since it is then all that is left of the run."""
    try:
        write_report(report, record, folder, home)
    except OSError as error:
        print_summary(report, home, console, is_written=False)
        raise BadInput(f"cannot write {error.filename}: {error.strerror}") from None
    with contextlib.suppress(BrokenPipeError):
        print_summary(report, home, console)
