"""Say what changed between two reports, per HAL version."""

import argparse
import json
from pathlib import Path

import msgspec
from rich.console import Console

from conformance.report.diff import compare
from conformance.report.reading import read_report
from conformance.report.terminal import print_comparison
from conformance.report.wording import comparison_headline


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", type=Path, help="the baseline's report.json, or its folder")
    parser.add_argument("new", metavar="NEW", type=Path, help="the later one")
    parser.add_argument("--json", action="store_true", help="print the comparison as report.json would hold it")


def execute(options: argparse.Namespace) -> int:
    old, new = read_report(options.old), read_report(options.new)
    comparison, console = compare(old, new), Console()
    if options.json:
        console.out(json.dumps(msgspec.to_builtins(comparison), indent=2), highlight=False)
    else:
        print_comparison(comparison, console)
        console.out(comparison_headline(comparison), style="bold", highlight=False)
    return int(comparison.has_regressed or bool(new.incomplete))
