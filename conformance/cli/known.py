"""Print a known-failures file that covers a run's failures, each by the narrowest condition."""

import argparse
from pathlib import Path

from cases.formats.reading import BadInput
from cases.plugins import load_plugins
from conformance.cli.options import add_plugins
from conformance.report.reading import read_report
from conformance.triage.entries import known_failures_file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("report", metavar="REPORT.json", type=Path, help="or its folder")
    parser.add_argument("--target", help="which one, if the report has several")
    add_plugins(parser.add_argument)


def execute(options: argparse.Namespace) -> int:
    report = read_report(options.report)
    targets = report.settings.targets
    target = options.target or (targets[0] if len(targets) == 1 else None)
    if target not in targets:
        raise BadInput(f"choose one of the report's targets with --target: {', '.join(targets)}")
    # A report may be a stranger's, so it does not decide which code is imported.
    if missing := [name for name in report.settings.plugins if name not in options.plugin]:
        raise BadInput(f"the run had the plugin {missing[0]}; give --plugin as it did")
    load_plugins(options.plugin)
    print(known_failures_file(report, target), end="")
    return 0
