"""Failures grouped by cause, each group with a minimal case."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from cases.case import Case
from cases.formats.reading import case_from_json
from cases.shrinking import Budget, shrink
from conformance.judge.verdicts import Verdict
from conformance.run.checking import Checker
from conformance.run.conditions import evidence_on, fault_of, faults_in
from conformance.run.explanation import describe_model, layer_graph
from conformance.run.results import BatchResult, CheckedBatch, Group, Mismatch, Sample, Spare
from conformance.targets import TargetUnavailable

SHRINKING_SECONDS = 120


class Grouping(NamedTuple):
    """The fields of RunResult that have these names."""

    groups: list[Group]
    final_causes: dict[tuple[str, str], str]
    spares: list[Spare]


class Shrinker:
    """Shrinks one sample after another, until the run's time for that is spent. No checker, no shrinking."""

    def __init__(self, checker: Checker | None) -> None:
        self.checker, self.deadline = checker, time.monotonic() + SHRINKING_SECONDS

    def minimal(self, sample: Sample, strays: Callable[[Sample], bool] = lambda _: False) -> Sample:
        """The smallest case found that fails in the same way, and that does not stray to another fault."""
        checker, first, latest = self.checker, sample.mismatch, sample
        # Each candidate that still hangs would cost a whole timeout.
        is_worth_it = not (first.known or first.needs_others or first.verdict is Verdict.TIMEOUT)
        if not (checker and is_worth_it and time.monotonic() < self.deadline):
            return sample

        def still_fails(candidate: Case) -> bool:
            nonlocal latest
            smaller = checker.check_alone(first.target, candidate)
            if not smaller or strays(smaller) or not _fails_alike(smaller.mismatch, latest.mismatch):
                return False
            latest = smaller
            return True

        try:
            shrink(_case_of(sample), still_fails, checker.targets[first.target].computes_values, Budget())
        except TargetUnavailable:
            return sample
        return latest


def group_failures(results: Sequence[BatchResult], checker: Checker | None) -> Grouping:
    """Shrink the smallest case of each cause, and group the failures by what comes out."""
    samples: dict[tuple[str, str], list[tuple[Sample, str]]] = defaultdict(list)
    everything = ((sample, result.batch.name) for result in results for sample in result.samples)
    for sample, batch in sorted(everything, key=lambda e: (e[0].size, e[0].mismatch.hal, e[0].mismatch.case)):
        samples[sample.mismatch.target, sample.mismatch.cause].append((sample, batch))
    shrinker, causes = Shrinker(checker), {}
    minimal: dict[tuple[str, str], tuple[Sample, Sample]] = {}
    for key, ((smallest, _), *_) in samples.items():
        shrunk = shrinker.minimal(smallest)
        # A graph may shrink to one operation, and so turn out to share another group's cause.
        causes[key] = shrunk.mismatch.cause
        minimal.setdefault((shrunk.mismatch.target, shrunk.mismatch.cause), (smallest, shrunk))
    members: dict[tuple[str, str], list[tuple[Mismatch, CheckedBatch]]] = defaultdict(list)
    for result in results:
        for mismatch in result.mismatches:
            members[mismatch.target, causes[mismatch.target, mismatch.cause]].append((mismatch, result.batch))
    groups = [_group(*minimal[key], [mismatch for mismatch, _ in members[key]]) for key in sorted(members)]
    batches, spares = [result.batch for result in results], list[Spare]()
    for group in (group for group in groups if not group.known):
        own = [each for each in members[group.target, group.cause] if each[0].cause == group.cause]
        spares += _spares(faults_in(evidence_on(own, batches)), samples.get((group.target, group.cause), []), shrinker)
    return Grouping(groups, causes, spares)


def _spares(
    faults: Sequence[Sequence[str]], samples: Sequence[tuple[Sample, str]], shrinker: Shrinker
) -> Iterator[Spare]:
    def meets_another(place: int, sample: Sample) -> bool:
        return any(set(fault) <= set(sample.traits) for at, fault in enumerate(faults) if at != place)

    for place in range(len(faults)):
        for sample, batch in [each for each in samples if fault_of(frozenset(each[0].traits), faults) == place][:1]:
            shrunk = shrinker.minimal(sample, partial(meets_another, place))
            yield Spare(sample.mismatch, sample.size, batch, _group(sample, shrunk, []))


def _fails_alike(found: Mismatch, before: Mismatch) -> bool:
    is_same_cause = found.cause == before.cause or found.operator != before.operator
    return found.verdict is before.verdict and is_same_cause and not (found.needs_others or found.known)


def _case_of(sample: Sample) -> Case:
    return case_from_json(json.loads(sample.case))


def _group(found: Sample, minimal: Sample, members: Sequence[Mismatch]) -> Group:
    case, mismatch = _case_of(minimal), minimal.mismatch
    pictured = {"found": found.differences} | ({"minimal": minimal.differences} if minimal is not found else {})
    return Group(
        target=mismatch.target,
        cause=mismatch.cause,
        operator=mismatch.operator,
        verdict=mismatch.verdict,
        known=mismatch.known,
        hals=sorted({member.hal for member in members}),
        failures=len(members),
        detail=mismatch.detail,
        case=json.loads(minimal.case),
        description=describe_model(case),
        graph=layer_graph(case),
        source=mismatch.source,
        needs_others=mismatch.needs_others,
        requests=found.requests,
        traits=minimal.traits,
        differences={name: each for name, each in pictured.items() if each},
    )
