"""A report as one HTML page that needs nothing else."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import jinja2
import msgspec
from markupsafe import Markup

from conformance.render import wording
from conformance.render.findings import anchor_of, declines_of, findings_of
from conformance.render.tally import KINDS, SIDES, tallies
from conformance.render.text import clipped, printable
from conformance.results.history import Point
from conformance.results.report import Report
from conformance.results.row import EXACT_DB, Outcome
from reference.hal import Hal

FINDINGS_SHOWN, ROWS_SHOWN, CASES_SHOWN, LONGEST_CASE = 400, 1000, 25, 50_000


def page(report: Report, folder: Path, trend: Sequence[Point], is_a_point: bool) -> str:
    """The text of report.html. `trend` has the totals of the runs to plot, which end with this one if it is a point."""
    findings = findings_of(report, folder)
    return _template().render(
        report=report,
        findings=findings[:FINDINGS_SHOWN],
        findings_left_out=len(findings[FINDINGS_SHOWN:]),
        anchors={finding.anchor for finding in findings[:FINDINGS_SHOWN]},
        spreads=report.tallies,
        trend=trend,
        is_a_point=is_a_point,
        hals=[hal for hal in Hal if any(hal in by_hal for by_hal in report.summary.values())],
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("conformance.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(
        number="{:,}".format, clipped=clipped, builtins=msgspec.to_builtins, breakable=_breakable, counts_of=_counts_of
    )
    environment.globals.update(
        rows_shown=ROWS_SHOWN,
        cases_shown=CASES_SHOWN,
        longest_case=LONGEST_CASE,
        every_hal=list(Hal),
        outcomes=list(Outcome),
        exact_db=EXACT_DB,
        kinds=KINDS,
        kinds_by_side=SIDES,
        anchor_of=anchor_of,
        declines_of=declines_of,
        runs_in=_runs_in,
        tallies=tallies,
        wording=wording,
    )
    return environment.get_template("page.html")


def _printable(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _breakable(name: str) -> Markup:
    """A long name may wrap after an underscore."""
    return Markup("_<wbr>").join(printable(name).split("_"))


def _counts_of(point: Point, target: str, outcome: str) -> list[int]:
    return [point.tallies.get(target, {}).get(hal, {}).get(Outcome(outcome), 0) for hal in Hal]


def _runs_in(row: str) -> Iterator[tuple[int, int, int]]:
    """The start, the length and the digit of each stretch of equal digits, but for the zeros."""
    return ((run.start(), len(run[0]), int(run[1])) for run in re.finditer(r"([1-9])\1*", row))
