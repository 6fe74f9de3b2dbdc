"""Checking a batch: make its cases, ask each target, judge each answer. pytest and `nnconform run` both do this."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from cases.batches import Batch
from cases.case import Case
from cases.plugins import load_plugins
from conformance.judge.known import known_for
from conformance.judge.verdicts import Judgement, judge, with_pooled_bias
from conformance.run.ledger import Checked, Ledger, mismatch_of, sample_of
from conformance.run.patience import Patience
from conformance.run.results import BatchResult, Sample
from conformance.run.selection import for_target, selected
from conformance.run.settings import Settings
from conformance.targets import CommandTarget, ask, open_target, request_for
from reference.engine.gc_pacing import infrequent_gc


class Checker(ExitStack):
    """Holds a run's targets open until it is closed."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        load_plugins(settings.plugins)
        self.known = {
            name: known_for(name, Path(settings.known) if settings.known else None) for name in settings.targets
        }
        self._patience: dict[str, Patience] = defaultdict(Patience)
        self.gave_up = ""
        """Why a target should be asked no more, once that is so."""
        with ExitStack() as opened:
            self.targets = {
                name: opened.enter_context(open_target(name, settings.timeout, settings.memory_limit))
                for name in settings.targets
            }
            self.push(opened.pop_all())
        if settings.capabilities:
            for target in self.targets.values():
                target.claim(settings.capabilities)

    @infrequent_gc()
    def check(self, batch: Batch, **selection: Any) -> BatchResult:
        """Make a batch's selected cases, and judge every target's answer to each. `selection` overrides settings."""
        settings = replace(self.settings, **{name: value for name, value in selection.items() if value})
        wants_values = any(target.computes_values for target in self.targets.values())
        made = batch.make(wants_values, settings.store)
        cases = selected(batch, made.cases, settings)
        ledger = Ledger(batch, made, cases, settings)
        for name, target in self.targets.items():
            checks = self._check_all(name, for_target(cases, target.takes_executions, target.reads_tflite))
            ledger.enter(name, target.describe(), checks, self.known[name])
        return ledger.result(self.gave_up)

    def _check_all(self, name: str, cases: Sequence[Case]) -> list[Checked]:
        """One check for each case, or for the first few if the target turns out to be too sick to go on."""
        target = self.targets[name]
        requests = [request_for(target, case) for case in cases]
        is_program = isinstance(target, CommandTarget)
        coming = target.answers(requests) if isinstance(target, CommandTarget) else ask(target, requests)
        answers, judgements = [], []
        for case, answer in zip(cases, coming, strict=True):
            judgement = judge(case, answer, target, self.settings.tolerances)
            answers.append(answer)
            judgements.append(judgement)
            if is_program and self._loses_patience(name, case, judgement):
                break
        return list(map(Checked, cases, answers, with_pooled_bias(cases[: len(answers)], judgements)))

    def _loses_patience(self, name: str, case: Case, judgement: Judgement) -> bool:
        is_known = judgement.verdict.is_failure and any(entry.matches(case, judgement) for entry in self.known[name])
        if reason := self._patience[name].note(judgement, is_known):
            self.gave_up = f"{name} {reason}"
        return bool(reason)

    def check_alone(self, name: str, case: Case) -> Sample | None:
        """Ask the named target one case, and give its failure if it fails."""
        target = self.targets[name]
        (answer,) = ask(target, [request_for(target, case)])
        judgement = judge(case, answer, target, self.settings.tolerances)
        if not judgement.verdict.is_failure:
            return None
        return sample_of(mismatch_of(name, case, judgement, self.known[name]), Checked(case, answer, judgement))
