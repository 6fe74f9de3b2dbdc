"""A report in the terminal. Rich reads a plain string as markup, so whatever comes from outside goes in as Text."""

from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from conformance.render.files import PAGE
from conformance.render.findings import Finding, declines_of, findings_of
from conformance.render.tally import cases_in, error_table, hal_table, kind_table
from conformance.render.text import clipped, one_line, printable
from conformance.render.wording import STALE, contract, counted, credit, entry_in_brief, headline, notes
from conformance.results.report import ChangeKind, Comparison, Declined, Report

SHOWN, DECLINES_SHOWN, ERRORS_SHOWN = 20, 5, 5
SLOW_SECONDS = 0.05


def print_summary(report: Report, folder: Path, console: Console, is_written: bool = True) -> None:
    """Its last line says how much was proved."""
    findings = findings_of(report, folder)
    for target in report.settings.targets:
        _say(console, f"{target}: {report.targets.get(target, 'nothing was checked')}", "bold")
        _say(console, credit(report, target))
        for line in contract(report, target):
            _say(console, f"Contract: {line}", "yellow")
        console.print(_table(*kind_table(report, target)))
        console.print(_table(*hal_table(report, target)))
        heading, errors = error_table(report, target)
        if errors:
            console.print(_table(heading[:-1], [row[:-1] for row in errors[:ERRORS_SHOWN]]))
        _print_declines([declined for declined, _ in declines_of(report, target)], console)
    _print_known([finding for finding in findings if finding.group.known], console)
    if report.stale:
        _say(console, f"Stale. {STALE}:", "bold yellow")
        for entry in report.stale:
            _say(console, f"  {clipped(entry_in_brief(entry), 200)}")
        console.print()
    _print_failures([finding for finding in findings if not finding.group.known], console)
    for note in notes(report):
        _say(console, note)
    if slowest := [f"{each.case} ({each.seconds:.2f} s)" for each in report.slowest[:3] if each.seconds > SLOW_SECONDS]:
        _say(console, f"Slowest: {', '.join(slowest)}", "dim")
    if report.comparison:
        print_comparison(report.comparison, console, SHOWN)
    place = f"Report: {folder / PAGE}" if is_written else "The report could not be written."
    _say(console, f"{counted(cases_in(report.tallies), 'case')} in {report.seconds} s. {place}")
    _say(console, headline(report), "bold red" if report.exit_status else "bold green")


def print_comparison(comparison: Comparison, console: Console, limit: int | None = None) -> None:
    """Print what changed: the first `limit` changes."""
    _say(console, f"Compared with the run of {comparison.baseline:%Y-%m-%d %H:%M} UTC", "bold")
    for note in comparison.notes:
        _say(console, f"  {note}", "yellow")
    for change in comparison.changes[:limit]:
        style = "red" if change.kind.is_regression else "green" if change.kind is ChangeKind.FIXED else ""
        _say(console, f"{change.kind.label}: {change.target}: {clipped(change.subject, 200)}", style)
        example = f", such as {change.example}" if change.example else ""
        _say(console, f"    {counted(change.cases, 'case')} under HAL {', '.join(change.hals)}{example}")
    _print_rest(len(comparison.changes[limit:]) if limit else 0, console)


def _print_declines(declines: Sequence[Declined], console: Console) -> None:
    if declines:
        _say(console, "Unsupported:", "bold")
        for declined in declines[:DECLINES_SHOWN]:
            _say(console, f"{declined.cases:7,} {declined.operator}: {declined.in_words}", "dim")
        _print_rest(len(declines[DECLINES_SHOWN:]), console)


def _print_known(findings: Sequence[Finding], console: Console) -> None:
    if findings:
        _say(console, "Known failures, which do not fail the run:", "bold")
        for finding in findings[:SHOWN]:
            _say(console, f"{len(finding.cases):7,} {finding.group.target}: {clipped(finding.title, 300)}", "dim")
        _print_rest(len(findings[SHOWN:]), console)


def _print_failures(findings: Sequence[Finding], console: Console) -> None:
    if findings:
        _say(console, "Failures:", "bold red")
        for finding in findings[:SHOWN]:
            group = finding.group
            title = f"{'NEW ' if finding.is_new else ''}{group.target}: {group.cause}"
            _say(console, f"{len(finding.cases):7,} {title} (HAL {', '.join(group.hals)})", "red")
            detail = printable(clipped(group.detail, 400)).splitlines()
            for line in filter(None, [finding.extent, *detail, group.source, finding.minimal_command]):
                _say(console, f"        {line}")
        _print_rest(len(findings[SHOWN:]), console)


def _print_rest(count: int, console: Console) -> None:
    console.print(f"    and {count:,} more in the report\n" if count else "", highlight=False)


def _table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    first, *others = (Text(one_line(title)) for title in heading)
    columns = Column(first, overflow="fold"), *(Column(title, justify="right", overflow="fold") for title in others)
    table = Table(*columns, box=box.SIMPLE_HEAD, collapse_padding=True)
    for row in rows:
        table.add_row(*(Text(one_line(cell)) for cell in row))
    return table


def _say(console: Console, line: str, style: str = "") -> None:
    console.print(Text(one_line(line), style), soft_wrap=True)
