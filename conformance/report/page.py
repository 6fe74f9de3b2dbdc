"""A report as one HTML page that needs nothing else."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from conformance.report import wording
from conformance.report.findings import findings_of
from conformance.report.history import Point
from conformance.report.model import Report
from conformance.report.tally import KINDS, tallies
from conformance.report.text import clipped, printable
from conformance.run.results import EXACT_DB
from reference.hal import Hal

FINDINGS_SHOWN, CHANGES_SHOWN, LONGEST_CASE = 400, 400, 10_000


def page(report: Report, folder: Path, trend: Sequence[Point]) -> str:
    """The text of report.html. `trend` has the totals of the runs to plot."""
    findings = findings_of(report, folder)
    return _template().render(
        report=report,
        findings=findings[:FINDINGS_SHOWN],
        findings_left_out=len(findings[FINDINGS_SHOWN:]),
        changes_shown=CHANGES_SHOWN,
        longest_case=LONGEST_CASE,
        trend=trend,
        hals=[hal for hal in Hal if any(hal in by_hal for by_hal in report.summary.values())],
        every_hal=list(Hal),
        exact_db=EXACT_DB,
        kinds=KINDS,
        tallies=tallies,
        wording=wording,
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("conformance.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number="{:,}".format, clipped=clipped)
    return environment.get_template("page.html")


def _printable(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
