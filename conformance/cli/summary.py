"""Write one small Markdown page per target of some reports, to keep in a repository."""

import argparse
import re
from pathlib import Path

from cases.formats.reading import BadInput
from conformance.render.markdown import side_by_side, target_summary
from conformance.results.atomic import write_all
from conformance.results.folder import DEFAULT_FOLDER
from conformance.results.report import Report
from conformance.results.stored import read_report

SIDE_BY_SIDE = "by_operator.md"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reports", nargs="*", metavar="REPORT.json", type=Path, help=f"default: {DEFAULT_FOLDER}")
    add("--into", metavar="DIR", type=Path, default=DEFAULT_FOLDER.parent, help="default: %(default)s")
    add("--by-operator", action="store_true", help=f"also write {SIDE_BY_SIDE}, which compares the targets")


def execute(options: argparse.Namespace) -> int:
    reports = map(_whole_report, options.reports or [DEFAULT_FOLDER])
    targets = [(report, target) for report in reports for target in report.settings.targets]
    pages: dict[Path, str] = {}
    for number, (report, target) in enumerate(targets, 1):
        name = re.sub(r"\W+", "-", target, flags=re.ASCII).strip("-")[:100]
        path = options.into / f"{name}.md"
        pages[path.with_stem(f"{name}-{number}") if path in pages else path] = target_summary(report, target)
    if options.by_operator:
        pages[options.into / SIDE_BY_SIDE] = side_by_side(targets)
    write_all(pages)
    print(*pages, sep="\n")
    return 0


def _whole_report(path: Path) -> Report:
    report = read_report(path)
    if report.incomplete:
        raise BadInput(f"{path} is incomplete: {report.incomplete}")
    return report
