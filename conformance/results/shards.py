"""The results of one run, from those of its shards. Their records are simply put one after another."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from cases.formats.reading import BadInput
from conformance.results.report import Report
from conformance.results.stored import Results

# These may differ between machines without changing what is asked.
LOCAL_SETTINGS = ("shard", "stores_answers", "known", "memory_limit", "capabilities_file", "devices", "budget", "wait")


def concatenated(named: Sequence[tuple[str, Results]]) -> Results:
    """Each shard comes with its file's name, for messages. A missing one makes the result incomplete."""
    _refuse_overlap(named)
    for name, (report, _) in named[1:]:
        if difference := difference_between(named[0][1].report, report):
            raise BadInput(f"{name} is not of the same run as {named[0][0]}: they differ in {difference}")
    shards = sorted((results for _, results in named), key=lambda each: each.report.settings.shard)
    reports = [shard.report for shard in shards]
    whole = replace(
        reports[0],
        finished=max(each.finished for each in reports),
        seconds=round(sum(each.seconds for each in reports), 1),
        incomplete="; ".join(_gaps(reports)),
        settings=replace(reports[0].settings, shard=(1, 1)),
        batches=sorted((batch for each in reports for batch in each.batches), key=lambda batch: batch.name),
        selected=sum(each.selected for each in reports),
        notes=[note for each in reports for note in each.notes],
        groups=[group for each in reports for group in each.groups],
        comparison=None,
        accepted=False,
    )
    return Results(whole, lambda: itertools.chain.from_iterable(shard.rows() for shard in shards))


def missing_shards(shards: Sequence[Report]) -> list[str]:
    """The shards of the run that are not among these, each as `I/N`."""
    total, present = shards[0].settings.shard[1], {shard.settings.shard[0] for shard in shards}
    return [f"{number}/{total}" for number in range(1, total + 1) if number not in present]


def difference_between(one: Report, other: Report) -> str:
    """The first thing, in words, for which two reports cannot be of one run. Empty if there is none."""
    expected, found = _identity(one), _identity(other)
    for what in (what for what in expected | found if expected.get(what) != found.get(what)):
        is_short = what not in ("known failures", "capabilities", "the version of files")
        return f"{what} ({found.get(what)}, not {expected.get(what)})" if is_short else what
    return ""


def _gaps(shards: Sequence[Report]) -> Iterator[str]:
    yield from (f"shard {shard} is missing" for shard in missing_shards(shards))
    for shard in (each for each in shards if each.incomplete):
        yield "shard {}/{}: ".format(*shard.settings.shard) * shard.settings.is_shard + shard.incomplete


def _identity(report: Report) -> dict[str, Any]:
    settings: Mapping[str, Any] = {k: v for k, v in asdict(report.settings).items() if k not in LOCAL_SETTINGS}
    return {
        **{name: list(map(str, value)) if isinstance(value, tuple) else value for name, value in settings.items()},
        "the number of shards": report.settings.shard[1],
        "known failures": report.known,
        **{f"the version of {name}": text for name, text in (report.versions | report.targets).items()},
    }


def _refuse_overlap(named: Sequence[tuple[str, Results]]) -> None:
    owners: dict[str, int] = {}
    for index, (name, (report, _)) in enumerate(named):
        if owners.setdefault(part := "shard {}/{}".format(*report.settings.shard), index) != index:
            raise BadInput(f"{named[owners[part]][0]} and {name} overlap: both hold {part}")
