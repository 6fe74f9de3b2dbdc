"""The report that one run would have given, from the reports of its shards."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from cases.formats.reading import BadInput
from conformance.report.gathering import gathered
from conformance.report.model import Failure, Lead, Report, first_leads, in_order, with_cause
from conformance.report.stale import stale_entries
from conformance.report.totals import totals_of
from conformance.run.results import Group
from reference.hal import Hal

# These may differ between machines without changing what is asked.
LOCAL_SETTINGS = ("shard", "stores_answers", "known", "memory_limit", "capabilities_file")


def merge(named: Sequence[tuple[str, Report]]) -> Report:
    """Each report comes with its file's name, for messages. A missing shard makes the result incomplete."""
    _refuse_foreign(named)
    _refuse_overlap(named)
    shards = sorted((report for _, report in named), key=lambda report: report.settings.shard)
    if not shards[0].settings.is_shard:
        return replace(shards[0], comparison=None)
    settings = replace(shards[0].settings, shard=(1, 1))
    incomplete = "; ".join(_gaps(shards))
    leads = first_leads(lead for shard in shards for lead in shard.leads)
    causes = {(lead.target, lead.found_as): lead.cause for lead in leads}
    failures = in_order(
        with_cause(each, causes[each.target, each.found_as or each.cause]) for s in shards for each in s.mismatches
    )
    totals = totals_of(shards, settings.targets)
    if not shards[0].compared:
        totals["compared"] = {}
    whole = replace(
        shards[0],
        finished=max(shard.finished for shard in shards),
        seconds=round(sum(shard.seconds for shard in shards), 1),
        incomplete=incomplete,
        settings=settings,
        comparison=None,
        stale=[] if incomplete else stale_entries(shards[0].known, failures, settings),
        groups=_groups(shards, leads, failures),
        mismatches=failures,
        leads=leads,
        spares=[spare for shard in shards for spare in shard.spares],
        batches=sorted((batch for shard in shards for batch in shard.batches), key=lambda batch: batch.name),
        **totals,
    )
    return gathered(whole)


def missing_shards(shards: Sequence[Report]) -> list[str]:
    """The shards of the run that are not among these, each as `I/N`."""
    total, present = shards[0].settings.shard[1], {shard.settings.shard[0] for shard in shards}
    return [f"{number}/{total}" for number in range(1, total + 1) if number not in present]


def _gaps(shards: Sequence[Report]) -> Iterator[str]:
    yield from (f"shard {shard} is missing" for shard in missing_shards(shards))
    yield from ("shard {}/{}: {}".format(*s.settings.shard, s.incomplete) for s in shards if s.incomplete)


def _refuse_foreign(named: Sequence[tuple[str, Report]]) -> None:
    first: dict[str, tuple[str, Any]] = {}
    for name, report in named:
        for what, value in _identity(report).items():
            other, expected = first.setdefault(what, (name, value))
            if value != expected:
                values = "" if what == "known failures" else f" ({value}, not {expected})"
                raise BadInput(f"{name} is not of the same run as {other}: they differ in {what}{values}")


def _identity(report: Report) -> Mapping[str, Any]:
    settings = {name: value for name, value in asdict(report.settings).items() if name not in LOCAL_SETTINGS}
    return {
        **{name: list(map(str, value)) if isinstance(value, tuple) else value for name, value in settings.items()},
        "the number of shards": report.settings.shard[1],
        "known failures": report.known,
        **{f"the version of {name}": text for name, text in (report.versions | report.targets).items()},
    }


def _refuse_overlap(named: Sequence[tuple[str, Report]]) -> None:
    owners: dict[str, int] = {}
    for index, (name, report) in enumerate(named):
        for part in ("shard {}/{}".format(*report.settings.shard), *(f"batch {b.name}" for b in report.batches)):
            if owners.setdefault(part, index) != index:
                raise BadInput(f"{named[owners[part]][0]} and {name} overlap: both hold {part}")


def _groups(shards: Sequence[Report], leads: Sequence[Lead], failures: Sequence[Failure]) -> list[Group]:
    """Each cause's minimal case comes from the shard that set out from its smallest case."""
    owners = {lead: shard for shard in shards for lead in shard.leads}
    minimal: dict[tuple[str, str], Group] = {}
    for lead in leads:
        key = lead.target, lead.cause
        minimal.setdefault(key, next(group for group in owners[lead].groups if (group.target, group.cause) == key))
    hals: dict[tuple[str, str], Counter[Hal]] = defaultdict(Counter)
    for failure in failures:
        hals[failure.target, failure.cause][failure.hal] += 1
    return [replace(minimal[key], hals=sorted(hals[key]), failures=hals[key].total()) for key in sorted(hals)]
