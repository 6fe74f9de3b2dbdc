"""From the checks of one batch to its result: counts, failures, and the smallest case of each cause."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from cases.batches import Batch, Made
from cases.case import Answer, Case, Kind, Mark
from cases.formats.writing import case_to_json
from cases.network import Network
from cases.shrinking import size_of
from conformance.judge.known import Entry
from conformance.judge.sources import rule_behind
from conformance.judge.verdicts import Judgement, Verdict
from conformance.run.coverage import checked_batch
from conformance.run.divergence import first_divergences
from conformance.run.networks import along, note_on
from conformance.run.results import UNREACHABLE_CAUSE, Along, BatchResult, Count, Mismatch, Sample
from conformance.run.settings import Settings
from reference.hal import Hal

LONGEST_DETAIL = 2500
KEYS_NAMED, LONGEST_KEY = 10, 60

Tallied = Counter[tuple[str, str, Hal, Kind, Verdict]]


class Checked(NamedTuple):
    """One case, one target's answer to it, and the judgement of that answer."""

    case: Case
    answer: Answer
    judgement: Judgement


class Ledger:
    """Takes each target's checks of one batch, and then gives the batch's result."""

    def __init__(self, batch: Batch, made: Made, cases: Sequence[Case], settings: Settings) -> None:
        self.batch, self.made, self.cases, self.settings = batch, made, cases, settings
        self._kinds = dict(zip(cases, _kinds_of(cases), strict=True))
        invalid = (case for case, kind in self._kinds.items() if kind is Kind.INVALID)
        self._stopped = {case for case in invalid if Mark.UNREACHABLE in case.marks}
        self._targets: dict[str, str] = {}
        self._counts: Tallied = Counter()
        self._valued: Tallied = Counter()
        self._unreachable: Tallied = Counter()
        self._declined: dict[str, list[Case]] = {}
        self._failures: list[tuple[Mismatch, Checked]] = []
        self._warnings: list[str] = []
        self._along: list[tuple[Along, Network]] = []

    def enter(self, target: str, description: str, checks: Sequence[Checked], known: Sequence[Entry]) -> None:
        """Record one target's checks."""
        self._targets[target] = description
        self._declined[target] = [case for case, _, judgement in checks if judgement.verdict is Verdict.UNSUPPORTED]
        self._warnings += _warnings(target, checks)
        self._along += [(along(network, target, checks), network) for network in self.made.networks]
        for check in checks:
            case, _, judgement = check
            sort = target, case.operator, case.hal, self._kinds[case], judgement.verdict
            self._counts[sort] += 1
            if judgement.compared_values:
                self._valued[sort] += 1
            if case in self._stopped:
                self._unreachable[sort] += 1
            if judgement.verdict.is_failure:
                self._failures.append((mismatch_of(target, case, judgement, known), check))

    def result(self, gave_up: str) -> BatchResult:
        """All that was entered."""
        failed = [(mismatch, check.case) for mismatch, check in self._failures]
        splits = [note_on(*each) for each in self._along if each[0].operators]
        notes = [*self.made.notes, *splits, *first_divergences(self.made.operators_of_a_model, failed), *self._warnings]
        batch = checked_batch(self.batch, self.cases, self._declined, notes, self.settings)
        batch = replace(batch, networks=list(self.made.networks), along=[result for result, _ in self._along])
        return BatchResult(
            # With its digest, the cases that were never asked would seem to have passed.
            batch=replace(batch, digest="") if gave_up else batch,
            computations=self.made.computations,
            targets=self._targets,
            counts=_as_counts(self._counts),
            mismatches=[mismatch for mismatch, _ in self._failures],
            samples=_samples(self._failures),
            valued=_as_counts(self._valued),
            unreachable=_as_counts(self._unreachable),
            gave_up=gave_up,
        )


def mismatch_of(target: str, case: Case, judgement: Judgement, entries: Sequence[Entry]) -> Mismatch:
    """The record of a failure, with its cause and the known-failures entry that covers it."""
    known = next((entry.reason for entry in entries if entry.matches(case, judgement)), "")
    marks = tuple(case.marks)
    return Mismatch(
        case=case.name,
        target=target,
        hal=case.hal,
        operator=case.operator,
        verdict=judgement.verdict,
        kind=case.kind,
        detail=judgement.detail[:LONGEST_DETAIL].encode(errors="backslashreplace").decode(),
        cause=f"known: {known}" if known else _cause(case, judgement, marks),
        known=known,
        source=rule_behind(case, judgement.verdict),
        marks=marks,
        needs_others=judgement.needs_others or bool(case.original),  # which no case file holds
    )


def _as_counts(tallied: Tallied) -> list[Count]:
    return [Count(*sort, checks) for sort, checks in tallied.items()]


def _warnings(target: str, checks: Sequence[Checked]) -> Iterator[str]:
    for key in sorted({str(key) for check in checks for key in check.answer.unknown_keys})[:KEYS_NAMED]:
        yield (
            f"Warning: {target} answers with the unknown key {key[:LONGEST_KEY]!r}, which is ignored."
            ' An output has "shape" and "data".'
        )


def _kinds_of(cases: Sequence[Case]) -> list[Kind]:
    """Neighbours that differ only in their HAL version are of one kind."""
    kinds: list[Kind] = []
    for case, before in zip(cases, [None, *cases], strict=False):
        is_alike = (
            before and before.model is case.model and before.expected is case.expected and before.inputs is case.inputs
        )
        kinds.append(kinds[-1] if is_alike else case.kind)
    return kinds


def _cause(case: Case, judgement: Judgement, marks: Sequence[Mark]) -> str:
    """The operator and the verdict, with the broken constraint or the target's message without its numbers."""
    parts = [case.operator, judgement.verdict.value]
    if case.expected and case.expected.constraint and not judgement.needs_others:
        parts.append(case.expected.constraint.name)
    if case.original:
        parts.append("on the original file")
    if judgement.detail.startswith("then["):
        parts.append("in a further execution")
    if judgement.verdict in (Verdict.REJECTED_VALID, Verdict.CRASH):
        first_line = judgement.detail.partition("\n")[0].encode(errors="replace").decode()
        parts.append(re.sub(r"\[[^][]*\]|-?\d[\w.+-]*", "#", first_line)[:80])
    elif judgement.needs_others:
        parts.append("intermittent" if judgement.verdict is Verdict.TIMEOUT else "biased over many cases")
    is_unreachable = Mark.UNREACHABLE in marks and not judgement.needs_others
    return ": ".join(parts) + (UNREACHABLE_CAUSE if is_unreachable else "")


def _samples(failures: Sequence[tuple[Mismatch, Checked]]) -> list[Sample]:
    def order(failure: tuple[Mismatch, Checked]) -> tuple[object, ...]:
        return size_of(failure[1].case), failure[0].hal, failure[0].case

    smallest: dict[tuple[str, str], tuple[Mismatch, Checked]] = {}
    for mismatch, check in sorted(failures, key=order):
        smallest.setdefault((mismatch.target, mismatch.cause), (mismatch, check))
    return [
        Sample(mismatch, case_to_json(case).decode(), size_of(case), [line.decode() for line in answer.transcript])
        for mismatch, (case, answer, _) in smallest.values()
    ]
