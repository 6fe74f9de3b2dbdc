"""Checking a batch: make its cases, ask each target, judge each answer. pytest and `nnconform run` both do this."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from cases.batches import Batch
from cases.case import Case, Kind
from cases.formats.writing import case_to_json
from cases.shrinking import size_of
from conformance.judge.known import known_for
from conformance.judge.verdicts import Judgement, Verdict, judge
from conformance.run.coverage import checked_batch
from conformance.run.divergence import first_divergences
from conformance.run.results import BatchResult, Count, Mismatch, Sample
from conformance.run.selection import is_selected
from conformance.run.settings import Settings
from conformance.targets import ask, open_target
from reference.engine.gc_pacing import infrequent_gc
from reference.hal import Hal

LONGEST_DETAIL = 2500


class Checker(ExitStack):
    """Holds a run's targets open until it is closed."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.known = {
            name: known_for(name, Path(settings.known) if settings.known else None) for name in settings.targets
        }
        with ExitStack() as opened:
            self.targets = {
                name: opened.enter_context(open_target(name, settings.timeout)) for name in settings.targets
            }
            self.push(opened.pop_all())

    @infrequent_gc()
    def check(self, batch: Batch) -> BatchResult:
        """Make a batch's selected cases, and judge every target's answer to each."""
        wants_values = any(target.computes_values for target in self.targets.values())
        made = batch.make(wants_values, self.settings.store)
        cases = [case for case in made.cases if is_selected(case, self.settings)]
        kinds = _kinds_of(cases)
        counts: Counter[tuple[str, str, Hal, Kind, Verdict]] = Counter()
        failures: list[tuple[Mismatch, Case]] = []
        declined: dict[str, list[Case]] = {name: [] for name in self.targets}
        for name in self.targets:
            for case, kind, judgement in zip(cases, kinds, self.judge_all(name, cases), strict=True):
                counts[name, case.operator, case.hal, kind, judgement.verdict] += 1
                if judgement.verdict is Verdict.UNSUPPORTED:
                    declined[name].append(case)
                elif judgement.verdict is not Verdict.PASS:
                    failures.append((self.mismatch(name, case, judgement), case))
        notes = [*made.notes, *first_divergences(made.operators_of_a_model, failures)]
        return BatchResult(
            batch=checked_batch(batch, cases, declined, notes, self.settings),
            computations=made.computations,
            targets={name: target.describe() for name, target in self.targets.items()},
            counts=[Count(*key, checks) for key, checks in counts.items()],
            mismatches=[mismatch for mismatch, _ in failures],
            samples=_samples(failures),
        )

    def judge_all(self, name: str, cases: Sequence[Case]) -> list[Judgement]:
        """Ask the named target these cases, and judge its answers."""
        target, android = self.targets[name], self.settings.tolerances == "android"
        answers = ask(target, [case.request(target.computes_values) for case in cases])
        return [judge(case, answer, target, android) for case, answer in zip(cases, answers, strict=True)]

    def mismatch(self, name: str, case: Case, judgement: Judgement) -> Mismatch:
        """The record of a failure, with its cause and the known-failures entry that covers it."""
        known = next((entry.reason for entry in self.known[name] if entry.matches(case, judgement)), "")
        cause = f"known: {known}" if known else _cause(case, judgement)
        detail = judgement.detail[:LONGEST_DETAIL].encode(errors="backslashreplace").decode()
        return Mismatch(case.name, name, case.hal, case.operator, judgement.verdict, case.kind, detail, cause, known)


def _kinds_of(cases: Sequence[Case]) -> list[Kind]:
    """Neighbours that differ only in their HAL version are of one kind."""
    kinds: list[Kind] = []
    for case, before in zip(cases, [None, *cases], strict=False):
        is_alike = (
            before and before.model is case.model and before.expected is case.expected and before.inputs is case.inputs
        )
        kinds.append(kinds[-1] if is_alike else case.kind)
    return kinds


def _cause(case: Case, judgement: Judgement) -> str:
    """The operator and the verdict, with the broken constraint or the target's message without its numbers."""
    parts = [case.operator, judgement.verdict.value]
    if case.expected and case.expected.constraint:
        parts.append(case.expected.constraint.name)
    if judgement.verdict in (Verdict.REJECTED_VALID, Verdict.CRASH):
        first_line = judgement.detail.partition("\n")[0].encode(errors="replace").decode()
        parts.append(re.sub(r"\[[^][]*\]|-?\d[\w.+-]*", "#", first_line)[:80])
    return ": ".join(parts)


def _samples(failures: Sequence[tuple[Mismatch, Case]]) -> list[Sample]:
    smallest: dict[tuple[str, str], tuple[Mismatch, Case]] = {}
    for mismatch, case in sorted(failures, key=lambda failure: (size_of(failure[1]), failure[0].hal, failure[0].case)):
        smallest.setdefault((mismatch.target, mismatch.cause), (mismatch, case))
    return [Sample(mismatch, case_to_json(case).decode(), size_of(case)) for mismatch, case in smallest.values()]
