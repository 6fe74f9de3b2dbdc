"""Write one small Markdown page per target of a report, to keep in a repository."""

import argparse
import re
from pathlib import Path

from cases.formats.reading import BadInput
from conformance.report.atomic import write_all
from conformance.report.files import DEFAULT_FOLDER
from conformance.report.markdown import target_summary
from conformance.report.reading import read_report


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("report", nargs="?", metavar="REPORT.json", type=Path, default=DEFAULT_FOLDER, help="default: %(default)s")
    add("--into", metavar="DIR", type=Path, default=DEFAULT_FOLDER.parent, help="default: %(default)s")


def execute(options: argparse.Namespace) -> int:
    report = read_report(options.report)
    if report.incomplete:
        raise BadInput(f"{options.report} is incomplete: {report.incomplete}")
    pages: dict[Path, str] = {}
    for number, target in enumerate(report.settings.targets, 1):
        name = re.sub(r"\W+", "-", target, flags=re.ASCII).strip("-")[:100]
        path = options.into / f"{name}.md"
        pages[path.with_stem(f"{name}-{number}") if path in pages else path] = target_summary(report, target)
    write_all(pages)
    print(*pages, sep="\n")
    return 0
