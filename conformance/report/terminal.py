"""A report in the terminal."""

from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from conformance.report.files import case_file
from conformance.report.model import Report
from conformance.verdicts import Verdict


def print_summary(report: Report, folder: Path, console: Console) -> None:
    for target, by_hal in report.summary.items():
        shown = [v for v in Verdict if not v.is_failure or any(v in verdicts for verdicts in by_hal.values())]
        table = Table("HAL", *shown, title=Text(target))
        for hal, verdicts in by_hal.items():
            table.add_row(hal, *(str(verdicts.get(verdict, 0)) for verdict in shown))
        console.print(table)
    for number, group in enumerate(report.groups, 1):
        console.print(Text(f"{group.failures} x {group.cause}"), soft_wrap=True)
        if not group.known:
            console.print(Text(f"    {group.detail[:300]}\n    {folder / case_file(number, group)}"), soft_wrap=True)
    console.print(f"{report.checks:,} checks of {report.computations:,} computations in {report.seconds} s")
