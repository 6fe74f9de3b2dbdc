"""From a run's result to its report."""

from collections.abc import Iterator
from datetime import UTC, datetime

from msgspec.structs import asdict, replace

from conformance.report.gathering import gathered
from conformance.report.model import Failure, Lead, Report, first_leads, in_order, with_cause
from conformance.report.stale import stale_entries
from conformance.report.totals import totals_of
from conformance.run.results import RunResult

DETAIL_KEPT = 400


def assemble(run: RunResult) -> Report:
    """The report of a run, not yet compared with any baseline."""
    failures = in_order(_failures(run))
    report = Report(
        finished=datetime.now(UTC).replace(microsecond=0),
        seconds=round(run.seconds, 1),
        incomplete=run.incomplete,
        settings=run.settings,
        versions=run.versions,
        stale=[] if run.incomplete else stale_entries(run.known, failures, run.settings),
        groups=run.groups,
        mismatches=failures,
        known=run.known,
        spares=run.spares,
        leads=first_leads(_leads(run)),
        batches=sorted((result.batch for result in run.batches), key=lambda batch: batch.name),
        **totals_of(run.batches, run.settings.targets),
    )
    return gathered(report)


def _failures(run: RunResult) -> Iterator[Failure]:
    for result in run.batches:
        for mismatch in result.mismatches:
            # There may be tens of thousands, and the group has one detail in full.
            brief = replace(mismatch, detail=mismatch.detail[:DETAIL_KEPT])
            if mismatch.known:
                brief = replace(mismatch, detail="", source="")
            failure = Failure(**asdict(brief), batch=result.batch.name)
            yield with_cause(failure, run.final_causes[mismatch.target, mismatch.cause])


def _leads(run: RunResult) -> Iterator[Lead]:
    for result in run.batches:
        for sample in result.samples:
            found = sample.mismatch
            cause = run.final_causes[found.target, found.cause]
            yield Lead(sample.size, found.hal, found.case, found.target, found.cause, cause, result.batch.name)
