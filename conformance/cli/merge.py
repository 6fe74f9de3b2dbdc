"""Join the reports of a run's shards."""

import argparse
from pathlib import Path

from cases.formats.reading import BadInput
from conformance.cli.reporting import add_reporting, prepare, publish
from conformance.report.merge import merge, missing_shards
from conformance.report.reading import read_report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reports", nargs="+", metavar="REPORT.json", help="each shard's report, or its folder")
    add_reporting(parser)


def execute(options: argparse.Namespace) -> int:
    shards = [read_report(Path(path)) for path in options.reports]
    report = merge(list(zip(options.reports, shards, strict=True)))
    if not report.checks and not report.incomplete:
        raise BadInput("the selection has no cases")
    status = publish(report, prepare(options, report.settings.targets), options.out)
    if missing := missing_shards(shards):
        raise BadInput(f"missing shard {', '.join(missing)}: the report is marked incomplete")
    return status
