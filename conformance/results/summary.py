"""A report's tables. Each is a query on the record, and one pass over it answers them all."""

import heapq
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from cases.case import Kind
from conformance.judge.errors import unit_of
from conformance.judge.known import Entry
from conformance.judge.messages import common_wording, reason_in
from conformance.judge.verdicts import Verdict
from conformance.results.networks import along_each, notes_on
from conformance.results.report import NOT_ASKED, Compared, Declined, Example, Group, Measured, Report, Slow, Tally
from conformance.results.row import Outcome, Row
from reference.hal import Hal

SLOWEST, MESSAGES_COMPARED = 10, 100
PLACES = {hal: place for place, hal in enumerate(Hal)}


class Tallies:
    """Counts distinct cases. One that is asked under several HAL versions counts once."""

    def __init__(self) -> None:
        self._cases: dict[tuple[str, str, str, str], dict[int, str]] = defaultdict(dict)
        """For each sort and case: what was compared, and then a letter for each HAL version."""

    def add(self, row: Row) -> None:
        alike = self._cases[row.target, row.operator, row.kind_shown, row.type]
        case, at = hash((row.batch, row.distinct_case)), 1 + PLACES[row.hal]
        letters = alike.get(case) or NOT_ASKED * (1 + len(Hal))
        compared = max(letters[0], row.compared[0]) if row.compared else letters[0]
        alike[case] = sys.intern(compared + letters[1:at] + row.outcome[0] + letters[at + 1 :])

    def result(self) -> list[Tally]:
        depths = {"v": "values", "s": "shapes", NOT_ASKED: ""}
        return sorted(
            Tally(target, operator, str(kind), letters[1:], cases, type, depths[letters[0]])
            for (target, operator, kind, type), alike in self._cases.items()
            for letters, cases in Counter(alike.values()).items()
        )


class Declines:
    """The declined checks of one operator that have one reason."""

    def __init__(self, first: Row) -> None:
        self.example, self.tallies, self.messages = first, Tallies(), {first.detail}

    def add(self, row: Row) -> None:
        self.example = min(self.example, row, key=lambda each: (each.kind is Kind.INVALID, each.order))
        self.tallies.add(row)
        if len(self.messages) < MESSAGES_COMPARED:
            self.messages.add(row.detail)

    def result(self) -> Declined:
        row = self.example
        reason = common_wording(self.messages, row.operator)
        return Declined(row.target, row.operator, reason, Example.of(row), row.detail, self.tallies.result())


class Errors:
    """The errors of one operator alone, in one type."""

    def __init__(self, first: Row) -> None:
        self.worst = self.worst_table = first
        self.checks, self.total, self.used = 0, 0.0, 0.0

    def add(self, row: Row) -> None:
        self.checks, self.total, self.used = self.checks + 1, self.total + row.mean, max(self.used, row.used)
        self.worst = max(self.worst, row, key=lambda each: (each.error, each.case))
        if row.by_input:
            self.worst_table = max(self.worst_table, row, key=lambda each: (bool(each.by_input), each.error, each.case))

    def result(self) -> Measured:
        row, mean = self.worst, float(f"{self.total / self.checks:.3g}")
        sort = row.target, row.operator, row.type, unit_of(row.type)
        return Measured(*sort, row.error or 0, mean, self.used, row.case, self.checks, self.worst_table.by_input)


def summarized(report: Report, rows: Iterable[Row]) -> Report:
    """The report with all that follows from these rows."""
    verdicts: Counter[tuple[str, Hal, Verdict, str | None]] = Counter()
    tallies, failures, of_models, slowest = Tallies(), list[Row](), list[Row](), list[Slow]()
    declines: dict[tuple[str, str, str], Declines] = {}
    errors: dict[tuple[str, str, str], Errors] = {}
    models = {batch.name for batch in report.batches if batch.networks}
    for row in rows:
        verdicts[row.target, row.hal, row.verdict, row.compared] += 1
        tallies.add(row)
        if row.symptom:
            failures.append(row)
        elif row.verdict is Verdict.UNSUPPORTED and row.outcome is Outcome.UNSUPPORTED:
            sort = row.target, row.operator, reason_in(row.detail, row.operator)
            (declines.get(sort) or declines.setdefault(sort, Declines(row))).add(row)
        if row.error is not None and row.operations == 1:
            sort = row.target, row.operator, row.type
            (errors.get(sort) or errors.setdefault(sort, Errors(row))).add(row)
        if row.batch in models:
            of_models.append(row)
        if row.seconds and (len(slowest) < SLOWEST or row.seconds > slowest[0].seconds):
            (heapq.heappush if len(slowest) < SLOWEST else heapq.heapreplace)(
                slowest, Slow(row.seconds, row.target, row.case)
            )
    along = list(along_each(report.batches, of_models))
    notes = [
        *report.notes,
        *(note for each in report.batches for note in each.notes),
        *notes_on(report, along, failures),
    ]
    return replace(
        report,
        checks=verdicts.total(),
        computations=sum(batch.computations for batch in report.batches),
        summary={name: _summary_of(name, verdicts) for name in report.targets},
        compared={name: _compared_of(name, verdicts) for name in report.targets},
        tallies=tallies.result(),
        declined=[declines[sort].result() for sort in sorted(declines)],
        accuracy=[errors[sort].result() for sort in sorted(errors)],
        slowest=sorted(slowest, reverse=True),
        along=along,
        notes=list(dict.fromkeys(notes)),
        groups=list(_counted_groups(report, failures)),
        stale=_stale(report, failures),
        mismatches=[
            _brief(row) for row in sorted(failures, key=lambda row: (row.target, row.case, row.hal, row.batch))
        ],
    )


def _summary_of(target: str, verdicts: Counter[tuple[str, Hal, Verdict, str | None]]) -> dict[Hal, dict[Verdict, int]]:
    summary: dict[Hal, dict[Verdict, int]] = {}
    for (name, hal, verdict, _), checks in sorted(verdicts.items(), key=lambda each: each[0][:3]):
        if name == target:
            summary.setdefault(hal, {})[verdict] = summary.get(hal, {}).get(verdict, 0) + checks
    return summary


def _compared_of(target: str, verdicts: Counter[tuple[str, Hal, Verdict, str | None]]) -> Compared:
    depths = ("values", "shapes")
    return Compared(
        *(sum(n for (name, *_, how), n in verdicts.items() if (name, how) == (target, each)) for each in depths)
    )


def _counted_groups(report: Report, failures: Sequence[Row]) -> Iterator[Group]:
    hals: dict[tuple[str, str], Counter[Hal]] = defaultdict(Counter)
    for row in failures:
        hals[row.target, row.cause][row.hal] += 1
    for group in report.groups:
        if counted := hals[group.target, group.cause]:
            yield replace(group, hals=sorted(counted), failures=counted.total())


def _brief(row: Row) -> Row:
    """There may be tens of thousands, and the record has the rest."""
    brief = replace(row, seconds=0, leanings=(), by_input={}, requests=(), digest="")
    return replace(brief, detail="", source="") if row.known else brief


def _stale(report: Report, failures: Sequence[Row]) -> list[Entry]:
    """The entries that matched nothing. Only a whole run of all an entry's operators and versions can tell."""
    settings = report.settings
    if report.incomplete or not settings.is_whole:
        return []
    hits = {(row.known, row.hal, row.verdict) for row in failures if row.known}

    def is_stale(entry: Entry) -> bool:
        pairs = (settings.operators, entry.operator), (settings.hals, entry.hal)
        was_run = all(not selected or (wanted and set(wanted) <= set(selected)) for selected, wanted in pairs)
        return was_run and not any((entry.reason, hal, v) in hits for hal in entry.hal or Hal for v in entry.verdict)

    return list(filter(is_stale, dict.fromkeys(entry for entries in report.known.values() for entry in entries)))
