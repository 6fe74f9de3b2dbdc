"""Check targets against the reference, and write the report."""

import argparse
import re
from pathlib import Path

from msgspec.structs import replace

from cases.formats.reading import BadInput
from conformance.analysis.conclusion import conclude
from conformance.cli.options import add_boards, add_judging, add_selection, settings_from
from conformance.cli.reporting import add_reporting, baseline_for, publish
from conformance.results.folder import begin, withdraw
from conformance.results.report import Report
from conformance.results.settings import Settings
from conformance.results.stored import Results
from conformance.run.budget import Budget
from conformance.run.checking import Checker
from conformance.run.runner import INTERRUPTED, LOST_A_WORKER, Run, report_at_first
from conformance.run.selection import select_batches, selected
from conformance.run.workers import all_cores
from conformance.targets import TargetUnavailable


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help="case files, folders, .tflite models or case ids (default: generated cases)",
    )
    add_selection(add)
    add_judging(add)
    add_boards(add)
    add("--inputs", dest="model_inputs", metavar="FILE", default="", help="a .npy or .npz file to feed a .tflite model")
    add("--failed", metavar="REPORT", default="", help="ask only that report's failures that are not known")
    add("--resume", action="store_true", help="go on from the record in DIR, and ask nothing that it has")
    add_reporting(parser)
    add("--shard", metavar="I/N", type=shard, default=(1, 1), help="only the Ith of N parts, for `merge` to join")
    add("--jobs", metavar="N", type=int, default=all_cores(), help="worker processes (default: one per core)")
    add("--no-shrink", action="store_true", help="report each group's smallest case as it was generated")


def shard(written: str) -> tuple[int, int]:
    """Parse `I/N`."""
    found = re.fullmatch(r"(\d{1,4})/(\d{1,4})", written)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError("write I/N, with I from 1 to N, as in 2/4")
    return int(found[1]), int(found[2])


def execute(options: argparse.Namespace) -> int:
    budget, settings = Budget(options.budget), settings_from(options)
    baseline = baseline_for(options, settings.targets)
    with Checker(settings) as checker:
        batches = select_batches(checker.settings, baseline and baseline.report)
        report, record = begin(report_at_first(checker), options.out, options.resume)
        try:
            run = Run(checker, batches, record, budget)
            report = run.ask(report, options.jobs)
            if not (run.has_answers or report.incomplete or _is_worth_a_report(report, checker.settings)):
                raise BadInput("\n".join(report.refused) or "the selection has no cases")
        except BadInput:
            withdraw(record)
            raise
        results = conclude(report, record, checker, not options.no_shrink, budget)
    status = publish(results, record, baseline, options, _home(results, record, options.out))
    if run.unavailable and not results.report.checks:
        raise TargetUnavailable(report.incomplete)
    return status


def _home(results: Results, record: Path, folder: Path) -> Path:
    """A run that the target brought to an end has a verdict, which no older report may stand in front of."""
    return record.parent if results.report.incomplete in (INTERRUPTED, LOST_A_WORKER) else folder


def _is_worth_a_report(report: Report, settings: Settings) -> bool:
    """A model has notes to show, a budget may have run out, and another shard may have the cases."""
    others = select_batches(replace(settings, shard=(1, 1))) if settings.is_shard and not report.refused else []
    has_cases = (selected(batch, batch.make(False, settings.store).cases, settings) for batch in others)
    return any(batch.networks or batch.selected for batch in report.batches) or any(has_cases)
