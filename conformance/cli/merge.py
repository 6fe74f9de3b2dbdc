"""Join the reports and the records of a run's shards."""

import argparse
import tempfile
from pathlib import Path

from cases.formats.reading import BadInput
from conformance.analysis.conclusion import conclude_merge
from conformance.cli.reporting import add_reporting, baseline_for, publish
from conformance.results.folder import home_of_an_incomplete_run
from conformance.results.record import RECORD
from conformance.results.shards import concatenated, missing_shards
from conformance.results.stored import read_results


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reports", nargs="+", metavar="REPORT.json", help="each shard's report, or its folder")
    add_reporting(parser)


def execute(options: argparse.Namespace) -> int:
    shards = [read_results(Path(path)) for path in options.reports]
    whole, reports = concatenated(list(zip(options.reports, shards, strict=True))), [each.report for each in shards]
    if not any(report.checks for report in reports) and not whole.report.incomplete:
        raise BadInput("the selection has no cases")
    baseline = baseline_for(options, list(whole.report.targets))
    home = home_of_an_incomplete_run(options.out) if whole.report.incomplete else options.out
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        record = Path(scratch, RECORD)
        status = publish(conclude_merge(whole, reports, record), record, baseline, options, home)
    if missing := missing_shards(reports):
        raise BadInput(f"missing shard {', '.join(missing)}: the report is marked incomplete")
    return status
