"""Failures grouped by cause, each group with a minimal case."""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from cases.case import Case
from cases.formats.reading import case_from_json
from cases.formats.writing import case_to_json
from cases.shrinking import Budget, shrink
from conformance.judge.verdicts import Verdict
from conformance.run.checking import Checker
from conformance.run.explanation import describe_model, layer_graph
from conformance.run.results import BatchResult, Group, Mismatch, Sample
from conformance.targets import TargetUnavailable

SHRINKING_SECONDS = 120


class Grouping(NamedTuple):
    """The fields of RunResult that have these names."""

    groups: list[Group]
    final_causes: dict[tuple[str, str], str]


def group_failures(results: Sequence[BatchResult], checker: Checker | None) -> Grouping:
    """Shrink the smallest case of each cause, and group the failures by what comes out. No checker, no shrinking."""
    samples: dict[tuple[str, str], Sample] = {}
    everything = (sample for result in results for sample in result.samples)
    for sample in sorted(everything, key=lambda sample: (sample.size, sample.mismatch.hal, sample.mismatch.case)):
        samples.setdefault((sample.mismatch.target, sample.mismatch.cause), sample)
    deadline = time.monotonic() + SHRINKING_SECONDS
    minimal: dict[tuple[str, str], tuple[Case, Mismatch, list[str]]] = {}
    causes = {}
    for key, sample in samples.items():
        case, mismatch = case_from_json(json.loads(sample.case)), sample.mismatch
        if checker and _is_worth_shrinking(mismatch) and time.monotonic() < deadline:
            case, mismatch = _shrunk(case, mismatch, checker)
        # A graph may shrink to one operation, and so turn out to share another group's cause.
        causes[key] = mismatch.cause
        minimal.setdefault((mismatch.target, mismatch.cause), (case, mismatch, sample.requests))
    members: dict[tuple[str, str], list[Mismatch]] = defaultdict(list)
    for mismatch in (mismatch for result in results for mismatch in result.mismatches):
        cause = causes[mismatch.target, mismatch.cause]
        members[mismatch.target, cause].append(mismatch)
    groups = [_group(*minimal[key], members[key]) for key in sorted(members)]
    return Grouping(groups, causes)


def _is_worth_shrinking(mismatch: Mismatch) -> bool:
    """Each candidate that still hangs would cost a whole timeout."""
    return not (mismatch.known or mismatch.needs_others or mismatch.verdict is Verdict.TIMEOUT)


def _shrunk(case: Case, mismatch: Mismatch, checker: Checker) -> tuple[Case, Mismatch]:
    latest = case, mismatch

    def still_fails(candidate: Case) -> bool:
        nonlocal latest
        found = checker.check_alone(mismatch.target, candidate)
        if not found or found.verdict is not mismatch.verdict or found.needs_others:
            return False
        if found.known or (found.cause != latest[1].cause and candidate.operator == latest[0].operator):
            return False
        latest = candidate, found
        return True

    try:
        shrink(case, still_fails, checker.targets[mismatch.target].computes_values, Budget())
    except TargetUnavailable:
        return case, mismatch
    return latest


def _group(case: Case, mismatch: Mismatch, requests: list[str], members: Sequence[Mismatch]) -> Group:
    return Group(
        target=mismatch.target,
        cause=mismatch.cause,
        operator=mismatch.operator,
        verdict=mismatch.verdict,
        known=mismatch.known,
        hals=sorted({member.hal for member in members}),
        failures=len(members),
        detail=mismatch.detail,
        case=json.loads(case_to_json(case)),
        description=describe_model(case),
        graph=layer_graph(case),
        source=mismatch.source,
        needs_others=mismatch.needs_others,
        requests=requests,
    )
