"""A report in Markdown: for a CI job's page, and one small page per target to keep in a repository."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from conformance.render.findings import Finding, declines_of, findings_of
from conformance.render.tally import Counts, error_table, hal_table, kind_table, tallies
from conformance.render.text import clipped, one_line, printable
from conformance.render.wording import STALE, contract, counted, credit, entry_in_brief, facts, headline, notes, proof
from conformance.results.report import Comparison, Report
from conformance.results.row import Outcome
from reference.hal import Hal

# GitHub drops a job's summary of more than 1 MiB.
FAILURES_SHOWN, ROWS_SHOWN, LONGEST_TEXT = 30, 200, 600
DECLINES_SHOWN, ERRORS_SHOWN = 30, 30
# An underscore within a word, as in CONV_2D, is no markup. The last two keep addresses from turning into links.
MARKUP = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def job_summary(report: Report, folder: Path) -> str:
    """The text of summary.md, for a report that is written into this folder."""
    findings = findings_of(report, folder)
    blocks = ["# NNAPI conformance", f"**{_text(headline(report))}**", _facts(report)]
    if report.comparison:
        blocks += _comparison(report.comparison)
    for target in report.settings.targets:
        blocks += f"## {_text(target)}", _description(report, target), _table(*kind_table(report, target))
        blocks += _table(*hal_table(report, target)), *_accuracy(report, target)
    blocks += [*_failures(findings, with_files=True), *_known(findings), *_declines(report, report.settings.targets)]
    if report.slowest:
        rows = [[each.case, each.target, f"{each.seconds:.3f}"] for each in report.slowest]
        blocks += "## Slowest cases", _table(["Case", "Target", "Seconds"], rows)
    if rows := [[note] for note in notes(report)]:
        blocks += "## Notes", _table(["Note"], rows)
    if report.stale:
        blocks += (
            "## Stale entries",
            f"{STALE}:",
            _table(["Entry"], [[entry_in_brief(entry)] for entry in report.stale]),
        )
    return "\n\n".join(blocks) + "\n"


def target_summary(report: Report, target: str) -> str:
    """It refers to nothing in the report's folder."""
    findings = [finding for finding in findings_of(report, Path()) if finding.group.target == target]
    blocks = [
        f"# {_text(target)}",
        _description(report, target),
        _facts(report),
        _table(*kind_table(report, target)),
        _table(*hal_table(report, target)),
        *_accuracy(report, target),
        *_failures(findings, with_files=False),
        *_known(findings),
        *_declines(report, [target]),
    ]
    return "\n\n".join(blocks) + "\n"


def side_by_side(targets: Sequence[tuple[Report, str]]) -> str:
    """How each target, of the report that it is given with, does on each operator's valid cases."""
    columns = [tallies(report, target, "operator", "side") for report, target in targets]
    operators = sorted({operator for column in columns for operator, side in column if side == "valid"})
    rows = [[operator, *(_cell(column[operator, "valid"]) for column in columns)] for operator in operators]
    blocks = [
        "# The targets, operator by operator",
        "A cell counts distinct valid cases: those that passed, then any that failed, known failures included."
        " The rest were unsupported.",
        _table(["Operator", *(_text(target) for _, target in targets)], rows),
        _table(["Target", "Under test"], [[target, report.targets.get(target, "")] for report, target in targets]),
        *dict.fromkeys(_facts(report) for report, _ in targets),
    ]
    return "\n\n".join(blocks) + "\n"


def _cell(counts: Counts) -> str:
    if counts[Outcome.UNSUPPORTED] == counts.total():
        return "unsupported" if counts else "not run"
    failed = counts[Outcome.FAILED] + counts[Outcome.KNOWN]
    return f"{counts[Outcome.PASSED]:,} of {counts.total():,}" + f", {failed:,} failed" * bool(failed)


def _accuracy(report: Report, target: str) -> Iterator[str]:
    if lines := contract(report, target):
        yield _table(["Accuracy contract"], [[line] for line in lines])
    heading, rows = error_table(report, target)
    if rows:
        yield _table(heading, rows[:ERRORS_SHOWN])
    if rest := rows[ERRORS_SHOWN:]:
        yield f"And {len(rest):,} smaller errors in report.html."


def _facts(report: Report) -> str:
    return " · ".join(f"{_text(name)} {_text(value)}" for name, value in facts(report).items())


def _description(report: Report, target: str) -> str:
    under_test = _text(report.targets.get(target, "nothing was checked"))
    return f"Under test: {under_test}. {proof(report, target)}. {credit(report, target)}"


def _comparison(comparison: Comparison) -> Iterator[str]:
    yield f"## Since the run of {comparison.baseline:%Y-%m-%d %H:%M} UTC"
    yield from (f"Note: {_text(note)}" for note in comparison.notes)
    rows = [
        [change.kind.label, change.target, change.subject, *(f"{change.hals.get(hal, 0):,}" for hal in Hal)]
        for change in comparison.changes
    ]
    yield _table(["Change", "Target", "What", *Hal], rows) if rows else "No change found."


def _failures(findings: Sequence[Finding], with_files: bool) -> Iterator[str]:
    failures = [finding for finding in findings if not finding.group.known]
    if failures:
        yield "## Failures"
    for finding in failures[:FAILURES_SHOWN]:
        group = finding.group
        yield f"### {'New: ' if finding.is_new else ''}{_text(group.target)}: {_text(group.cause)}"
        remarks = _text(f"{finding.extent} {group.source}".strip())
        yield f"{counted(len(finding.cases), 'case')} under HAL {', '.join(group.hals)}. {remarks}"
        yield _code(f"{clipped(group.detail, LONGEST_TEXT)}\n\n{clipped(group.description, 3 * LONGEST_TEXT)}", "text")
        commands = [finding.command, finding.minimal_command] if with_files else [finding.command]
        yield _code("\n".join(commands), "sh")
    if rest := failures[FAILURES_SHOWN:]:
        yield f"And {len(rest):,} more in report.html."


def _known(findings: Sequence[Finding]) -> Iterator[str]:
    rows = [
        [
            each.group.target,
            each.operators_in_brief,
            each.group.known,
            ", ".join(each.group.hals),
            f"{len(each.cases):,}",
        ]
        for each in findings
        if each.group.known
    ]
    if rows:
        yield from ("## Known failures", _table(["Target", "Operators", "Reason", "HAL", "Cases"], rows))


def _declines(report: Report, targets: Sequence[str]) -> Iterator[str]:
    for target in targets:
        declined = [each for each, _ in declines_of(report, target)]
        if rows := [
            [each.operator, each.in_words, f"{each.cases:,}", each.example.case] for each in declined[:DECLINES_SHOWN]
        ]:
            yield from (f"## Why {_text(target)} declined", _table(["Operator", "Reason", "Cases", "Example"], rows))
        if rest := declined[DECLINES_SHOWN:]:
            yield f"And {len(rest):,} more in report.html."


def _table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    is_number = [at > 0 and all(re.fullmatch(r"[\d,]+", row[at]) for row in rows) for at in range(len(heading))]
    lines = [line(heading), line("---:" if number else "---" for number in is_number)]
    lines += (line(map(_text, row)) for row in rows[:ROWS_SHOWN])
    if len(rows) > ROWS_SHOWN:
        lines += "", f"And {len(rows) - ROWS_SHOWN:,} more in report.json."
    return "\n".join(lines)


def _text(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", one_line(clipped(text, LONGEST_TEXT))).translate(ENTITIES)


def _code(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text)}\n{fence}"
