"""The accepted results, against which each night is judged. A regression never becomes part of them by itself."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from cases.ids import GeneratedId
from conformance.results.atomic import write_all
from conformance.results.changes import Changed, identity_of, pair_targets
from conformance.results.record import RECORD, read_rows, write_rows
from conformance.results.report import CheckedBatch
from conformance.results.row import Row
from conformance.results.stored import REPORT, Results, read_results, text_of
from conformance.results.summary import summarized

ACCEPTED = "accepted"


def last_accepted(folder: Path) -> Results | None:
    """Until a folder has accepted results, the report in it becomes those. Raises BadInput."""
    if not (folder / ACCEPTED / REPORT).exists():
        if not (folder / REPORT).exists() or (last := read_results(folder)).report.incomplete:
            return None
        _store(folder / ACCEPTED, last)
    return read_results(folder / ACCEPTED)


def accept(folder: Path, old: Results, new: Results, regressions: Sequence[Changed]) -> None:
    """Bring the accepted results up to date with a complete run, but for these regressions."""
    names = pair_targets(list(old.report.targets), list(new.report.targets))
    batches = _batches_kept(old, new, regressions)
    renamed = {names.get(name, name): text for name, text in old.report.targets.items()}
    report = replace(new.report, targets=renamed | new.report.targets, batches=list(batches.values()), comparison=None)
    rows = _rows(old, new, names, regressions, batches)
    _store(folder / ACCEPTED, Results(replace(report, groups=[], notes=[], known={}), lambda: rows))


def _batches_kept(old: Results, new: Results, regressions: Sequence[Changed]) -> dict[str, CheckedBatch]:
    """Each later run asks these again. So one of another seed joins only where there is none, or for a failure."""

    def place_of(name: str) -> object:
        id = GeneratedId.parse(name)
        return (id.operator, id.part, id.number) if id else name

    is_same_suite = old.report.versions.get("cases") == new.report.versions.get("cases")
    taken = {place_of(batch.name) for batch in old.report.batches if is_same_suite}
    failing = {each.row.batch for each in regressions}
    failing |= {row.batch for row in new.report.mismatches if new.report.accepted and not row.known}
    joining = [batch for batch in new.report.batches if place_of(batch.name) not in taken or batch.name in failing]
    replaced = set() if is_same_suite else {place_of(batch.name) for batch in joining}
    kept = [batch for batch in old.report.batches if place_of(batch.name) not in replaced]
    return {batch.name: CheckedBatch(batch.name) for batch in (*kept, *joining)}


def _rows(
    old: Results, new: Results, names: dict[str, str], regressions: Sequence[Changed], batches: dict[str, CheckedBatch]
) -> Iterator[Row]:
    regressed = {each.row.key for each in regressions}
    unsettled = {(each.row.target, each.row.operator) for each in regressions}
    # An error that grows a little each night must not take its baseline along.
    errors = {identity_of(row, names.get(row.target, row.target)): row.error for row in old.report.mismatches}
    known_before = {identity_of(row, names.get(row.target, row.target)) for row in old.rows()}
    parts = {batch.name for batch in new.report.batches if batch.is_part}
    superseded, digests = set(), {}
    for row in new.rows():
        identity, is_settled = identity_of(row, row.target), (row.target, row.operator) not in unsettled
        has_grown = row.symptom and (row.error or 0) > (errors.get(identity) or row.error or 0)
        is_sound = row.key not in regressed and (is_settled or identity in known_before)
        if row.batch in batches and is_sound and (new.report.accepted or not has_grown):
            superseded.add(identity)
            yield row
        if row.digest and is_settled and new.report.settings.is_whole and row.batch not in parts:
            digests[row.target, row.operator, row.hal] = row.digest
    for row in old.rows():
        row.target = names.get(row.target, row.target)
        # A row of another release's cases can never be joined again, and goes once this release has its like.
        digest = digests.get((row.target, row.operator, row.hal), row.digest)
        is_outdated = digest != row.digest and (row.digest or not row.batch)
        if identity_of(row, row.target) not in superseded and not is_outdated:
            yield row


def _store(folder: Path, results: Results) -> None:
    written = folder / f"new-{RECORD}"
    write_rows(written, results.rows())
    write_all({folder / REPORT: text_of(summarized(results.report, read_rows(written)))})
    written.replace(folder / RECORD)
