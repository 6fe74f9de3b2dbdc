"""Check targets against the reference, and write the report."""

import argparse
from pathlib import Path

from rich.console import Console

from cases.reading import BadInput
from conformance.cli.options import add_judging, add_selection, settings_from
from conformance.report.files import DEFAULT_FOLDER, write_report
from conformance.report.terminal import print_summary
from conformance.runner import run
from conformance.selection import select_batches
from conformance.workers import all_cores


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
    add("--inputs", dest="model_inputs", metavar="FILE", default="", help="a .npy or .npz file to feed a .tflite model")
    add(
        "--out",
        metavar="DIR",
        type=Path,
        default=DEFAULT_FOLDER,
        help=f"where the report goes (default: {DEFAULT_FOLDER})",
    )
    add("--jobs", metavar="N", type=int, default=all_cores(), help="worker processes (default: one per core)")
    add("--no-shrink", action="store_true", help="report each cause's smallest case as it was generated")


def execute(options: argparse.Namespace) -> int:
    settings = settings_from(options)
    report = run(settings, select_batches(settings), options.jobs, shrinks=not options.no_shrink)
    if not report.checks and not report.incomplete:
        raise BadInput("the selection has no cases")
    write_report(report, options.out)
    print_summary(report, options.out, Console())
    return int(report.has_failed or bool(report.incomplete))
