"""Say what changed between two reports, per HAL version."""

import argparse
import json
from pathlib import Path

import msgspec
from rich.console import Console

from conformance.render.terminal import print_comparison
from conformance.render.wording import comparison_headline
from conformance.results.changes import changed_checks, comparison_of
from conformance.results.stored import read_results


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", type=Path, help="the baseline's report.json, or its folder")
    parser.add_argument("new", metavar="NEW", type=Path, help="the later one")
    parser.add_argument("--json", action="store_true", help="print the comparison as report.json would hold it")


def execute(options: argparse.Namespace) -> int:
    old, new = read_results(options.old), read_results(options.new)
    comparison, console = comparison_of(old.report, new.report, changed_checks(old, new)), Console()
    if options.json:
        console.out(json.dumps(msgspec.to_builtins(comparison), indent=2), highlight=False)
    else:
        print_comparison(comparison, console)
        console.out(comparison_headline(comparison), style="bold", highlight=False)
    return int(
        comparison.has_regressed
        or bool(new.report.incomplete or new.report.idle_targets or new.report.refused or not new.report.checks)
    )
