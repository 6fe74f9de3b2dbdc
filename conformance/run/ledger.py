"""From the checks of one batch to its result: counts, failures, and the smallest case of each cause."""

from collections import Counter, defaultdict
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
from conformance.run.conditions import evidence_on, fault_of, faults_in
from conformance.run.counting import Entered, declined_of, spreads_of
from conformance.run.coverage import checked_batch
from conformance.run.divergence import first_divergences
from conformance.run.messages import HAVE_MESSAGES, symptom_in
from conformance.run.networks import along, note_on
from conformance.run.results import (
    UNREACHABLE,
    UNREACHABLE_CAUSE,
    Along,
    BatchResult,
    CheckedBatch,
    Count,
    Declined,
    Mismatch,
    Outcome,
    Sample,
    Spread,
    name_without_hal,
)
from conformance.run.settings import Settings
from conformance.run.traits import HAS_VALUES, Vocabulary, traits_of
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
        self._spreads: list[Spread] = []
        self._reasons: list[Declined] = []
        self._vocabulary = Vocabulary()
        self._passing: dict[str, dict[str, list[str]]] = {}
        self._warnings: list[str] = []
        self._along: list[tuple[Along, Network]] = []

    def enter(self, target: str, description: str, checks: Sequence[Checked], known: Sequence[Entry]) -> None:
        """Record one target's checks."""
        self._targets[target] = description
        self._declined[target] = [case for case, _, judgement in checks if judgement.verdict is Verdict.UNSUPPORTED]
        self._warnings += _warnings(target, checks)
        self._along += [(along(network, target, checks), network) for network in self.made.networks]
        entered = []
        for check in checks:
            case, _, judgement = check
            sort = target, case.operator, case.hal, self._kinds[case], judgement.verdict
            self._counts[sort] += 1
            if judgement.compared_values:
                self._valued[sort] += 1
            if case in self._stopped:
                self._unreachable[sort] += 1
            if judgement.verdict.is_failure:
                outcome = self._enter_failure(target, check, known)
            else:
                outcome = _outcome(self._kinds[case], judgement)
            kind = UNREACHABLE if case in self._stopped else self._kinds[case].value
            entered.append(Entered(case, kind, outcome, judgement.detail))
        self._spreads += spreads_of(target, entered)
        self._reasons += declined_of(target, str(self.batch), entered)
        self._enter_passes(target, checks, {each.case.operator for each in entered if each.outcome is Outcome.FAILED})

    def _enter_failure(self, target: str, check: Checked, known: Sequence[Entry]) -> Outcome:
        mismatch = mismatch_of(target, check.case, check.judgement, known)
        if not mismatch.known:
            mismatch = replace(mismatch, traits=self._vocabulary.written(traits_of(check.case)))
        self._failures.append((mismatch, check))
        return Outcome.KNOWN if mismatch.known else Outcome.FAILED

    def _enter_passes(self, target: str, checks: Sequence[Checked], operators: set[str]) -> None:
        """Keep the traits of these operators' valid cases that pass under every HAL version."""
        of_these = (each for each in checks if each.case.operator in operators)
        valid = [each for each in of_these if self._kinds[each.case] is not Kind.INVALID]
        distinct: dict[str, Checked] = {}
        for check in sorted(valid, key=lambda each: each.judgement.verdict is Verdict.PASS):
            distinct.setdefault(name_without_hal(check.case.name, check.case.hal), check)
        passing = defaultdict(set)
        for case, _, judgement in distinct.values():
            if judgement.verdict is Verdict.PASS:
                traits = traits_of(case) | ({HAS_VALUES} if judgement.compared_values else set())
                passing[case.operator].add(self._vocabulary.written(traits))
        if passing:
            self._passing[target] = {operator: sorted(each) for operator, each in passing.items()}

    def result(self, gave_up: str) -> BatchResult:
        """All that was entered."""
        failed = [(mismatch, check.case) for mismatch, check in self._failures]
        splits = [note_on(*each) for each in self._along if each[0].operators]
        notes = [*self.made.notes, *splits, *first_divergences(self.made.operators_of_a_model, failed), *self._warnings]
        batch = checked_batch(self.batch, self.cases, self._declined, notes, self.settings)
        batch = replace(batch, networks=list(self.made.networks), along=[result for result, _ in self._along])
        batch = replace(batch, traits=list(self._vocabulary), passing=self._passing)
        return BatchResult(
            # With its digest, the cases that were never asked would seem to have passed.
            batch=replace(batch, digest="") if gave_up else batch,
            computations=self.made.computations,
            targets=self._targets,
            counts=_as_counts(self._counts),
            mismatches=[mismatch for mismatch, _ in self._failures],
            samples=list(_samples(self._failures, batch)),
            valued=_as_counts(self._valued),
            unreachable=_as_counts(self._unreachable),
            gave_up=gave_up,
            spreads=self._spreads,
            declined=self._reasons,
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


def sample_of(mismatch: Mismatch, check: Checked) -> Sample:
    """A failure with all that a group shows of it."""
    case, answer, judgement = check
    requests, traits = [line.decode() for line in answer.transcript], [] if mismatch.known else sorted(traits_of(case))
    return Sample(mismatch, case_to_json(case).decode(), size_of(case), requests, traits, judgement.differences)


def _outcome(kind: Kind, judgement: Judgement) -> Outcome:
    if judgement.is_screened:
        return Outcome.SCREENED
    if judgement.verdict is Verdict.UNSUPPORTED:
        return Outcome.UNSUPPORTED
    return Outcome.REFUSED if kind is Kind.INVALID else Outcome.PASSED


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
    """The operator and the verdict, with the broken constraint or the steady part of the target's message."""
    parts = [case.operator, judgement.verdict.value]
    if case.expected and case.expected.constraint and not judgement.needs_others:
        parts.append(case.expected.constraint.name)
    if case.original:
        parts.append("on the original file")
    if judgement.detail.startswith("then["):
        parts.append("in a further execution")
    if judgement.verdict in HAVE_MESSAGES:
        parts.append(symptom_in(judgement.detail[:LONGEST_DETAIL]))
    elif judgement.needs_others:
        parts.append("intermittent" if judgement.verdict is Verdict.TIMEOUT else "biased over many cases")
    is_unreachable = Mark.UNREACHABLE in marks and not judgement.needs_others
    return ": ".join(parts) + (UNREACHABLE_CAUSE if is_unreachable else "")


def _samples(failures: Sequence[tuple[Mismatch, Checked]], batch: CheckedBatch) -> Iterator[Sample]:
    """The smallest case of each cause, and of each fault where a cause seems to hold several."""
    by_cause = defaultdict(list)
    for failure in sorted(failures, key=lambda each: (size_of(each[1].case), each[0].hal, each[0].case)):
        by_cause[failure[0].target, failure[0].cause].append(failure)
    for members in by_cause.values():
        smallest: dict[int | None, tuple[Mismatch, Checked]] = {None: members[0]}
        if not members[0][0].known and (faults := faults_in(evidence_on([(m, batch) for m, _ in members], [batch]))):
            for member in members:
                smallest.setdefault(fault_of(batch.traits_in(member[0].traits), faults), member)
        yield from (sample_of(*each) for each in dict(smallest.values()).items())
