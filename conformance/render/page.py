"""A report as one HTML page that needs nothing else."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

import jinja2
import msgspec
from markupsafe import Markup

from conformance.render import wording
from conformance.render.findings import FailingCase, anchor_of, declines_of, findings_of
from conformance.render.tally import KINDS, SIDES, share_used, tallies, worst_error
from conformance.render.text import clipped, printable
from conformance.results.history import Point
from conformance.results.report import NOT_ASKED, Report, Tally
from conformance.results.row import EXACT_DB, Outcome
from reference.hal import Hal

FINDINGS_SHOWN, ROWS_SHOWN, CASES_SHOWN, LONGEST_CASE = 400, 1000, 25, 50_000
WIDEST_ERROR = 1024


def page(report: Report, folder: Path, trend: Sequence[Point], is_a_point: bool) -> str:
    """The text of report.html. `trend` has the totals of the runs to plot, which end with this one if it is a point."""
    findings = findings_of(report, folder)
    return _template().render(
        report=report,
        findings=findings[:FINDINGS_SHOWN],
        findings_left_out=len(findings[FINDINGS_SHOWN:]),
        anchors={finding.anchor for finding in findings[:FINDINGS_SHOWN]},
        operators=sorted({each.operator for each in report.tallies}),
        types=sorted({each.type for each in report.tallies} - {""}),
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
        number="{:,}".format,
        clipped=clipped,
        builtins=msgspec.to_builtins,
        breakable=_breakable,
        counts_of=_counts_of,
        tallied=_tallied,
        share_used=share_used,
        worst_error=worst_error,
        on_error_axis=_on_error_axis,
    )
    environment.tests.update(
        looser=lambda line: "(looser than" in line,
        under_contract=lambda target, report: wording.contract(report, target),
    )
    environment.globals.update(
        rows_shown=ROWS_SHOWN,
        cases_shown=CASES_SHOWN,
        longest_case=LONGEST_CASE,
        every_hal=list(Hal),
        outcomes=list(Outcome),
        widest_error=WIDEST_ERROR,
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


def _counts_of(point: Point, target: str, outcome: Outcome) -> dict[str, int]:
    """Under each HAL version, and as "" under all together."""
    by_hal = {hal.value: counts for hal, counts in point.tallies.get(target, {}).items()}
    return {hal: counts.get(outcome, 0) for hal, counts in (by_hal | {"": point.cases.get(target, {})}).items()}


def _tallied(cases: Iterable[FailingCase]) -> list[Tally]:
    """In the form from which the script recounts everything."""
    sorts = Counter(
        (row.operator, row.kind_shown, "".join(row.outcome[0] if hal in hals else NOT_ASKED for hal in Hal), row.type)
        for row, hals in cases
    )
    return [Tally("", operator, kind, letters, n, type, "") for (operator, kind, letters, type), n in sorts.items()]


def _on_error_axis(error: float) -> float:
    """From -50 to 50, and logarithmic, so that one step shows beside a thousand."""
    return round(math.copysign(50 * min(1, math.log1p(abs(error)) / math.log1p(WIDEST_ERROR)), error), 1)


def _runs_in(row: str) -> Iterator[tuple[int, int, int]]:
    """The start, the length and the digit of each stretch of equal digits, but for the zeros."""
    return ((run.start(), len(run[0]), int(run[1])) for run in re.finditer(r"([1-9])\1*", row))
