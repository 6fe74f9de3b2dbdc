"""Print a known-failures file for a run's faults, and propose a contract for its imprecision."""

import argparse
from functools import partial
from pathlib import Path

from cases.formats.reading import BadInput
from cases.plugins import load_plugins
from conformance.analysis.contracts import proposal_for
from conformance.analysis.entries import known_failures_file
from conformance.analysis.library import Library
from conformance.cli.options import add_plugins
from conformance.results.stored import read_results
from conformance.run.selection import cases_of, suite_digest


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("report", metavar="REPORT.json", type=Path, help="or its folder")
    parser.add_argument("--target", help="which one, if the report has several")
    add_plugins(parser.add_argument)


def execute(options: argparse.Namespace) -> int:
    report, rows = read_results(options.report)
    targets = report.settings.targets
    target = options.target or (targets[0] if len(targets) == 1 else None)
    if target not in targets:
        raise BadInput(f"choose one of the report's targets with --target: {', '.join(targets)}")
    # A report may be a stranger's, so it does not decide which code is imported.
    if missing := [name for name in report.settings.plugins if name not in options.plugin]:
        raise BadInput(f"the run had the plugin {missing[0]}; give --plugin as it did")
    if report.versions.get("cases") != suite_digest() and not all(row.known for row in report.mismatches):
        raise BadInput("the report is of another release's cases; repeat its run, and use the new report")
    load_plugins(options.plugin)
    library = Library(partial(cases_of, report), rows)
    print(known_failures_file(report, target, library, proposal_for(rows(), target)), end="")
    return 0
