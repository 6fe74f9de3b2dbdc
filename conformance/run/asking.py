"""One target on one board: its answers to cases, each judged and made a row."""

import math
import time
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cases.case import Answer, Case, Status
from conformance.judge.known import known_for
from conformance.judge.verdicts import Judgement, judge
from conformance.results.row import Row
from conformance.results.settings import Settings
from conformance.run.patience import Abandoned, Patience
from conformance.run.rows import Origin, row_of
from conformance.runtimes.deadline import time_left
from conformance.targets import CommandTarget, TargetUnavailable, open_target, request_for

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 10


class Checked(NamedTuple):
    """One case, a target's answer to it, and what that amounts to."""

    case: Case
    answer: Answer
    judgement: Judgement
    row: Row


class Asker:
    """Holds its target open until it is closed. Raises TargetUnavailable or BadInput."""

    def __init__(self, name: str, device: str, settings: Settings) -> None:
        self.name, self.device, self.wait = name, device, settings.wait
        self.known = known_for(name, Path(settings.known) if settings.known else None)
        self.target = open_target(
            name.replace("{device}", device) if device else name, settings.timeout, settings.memory_limit
        )
        self.patience = Patience() if isinstance(self.target, CommandTarget) else None
        self.notes: set[str] = set()
        self._away_since, self._pause, self._last_words = math.inf, FIRST_PAUSE, ""
        self._transcribed: set[object] = set()

    def __str__(self) -> str:
        return f"{self.name} on {self.device}" if self.device else self.name

    @property
    def is_away(self) -> bool:
        return self._away_since < math.inf

    def check_all(self, cases: Sequence[Case], origin: Origin) -> Iterator[Checked]:
        """A check of each case, as it comes. It waits for a board that is away. Raises Abandoned or OutOfTime."""
        left = yield from self.attempt(cases, origin)
        while left:
            self.pause()
            if not (yield from self.attempt(left[:1], origin)):
                left = yield from self.attempt(left[1:], origin)

    def check(self, case: Case, origin: Origin) -> Checked:
        (checked,) = self.check_all([case], origin)
        return checked

    def attempt(self, cases: Sequence[Case], origin: Origin) -> Generator[Checked, None, list[Case]]:
        """As `check_all`, but it returns the cases that the board was away for."""
        unanswered = []
        time_left()
        for case, answer in zip(cases, self._answers(cases), strict=True):
            if answer.status is Status.UNAVAILABLE:
                unanswered.append(case)
                self._away_since, self._last_words = min(self._away_since, time.monotonic()), answer.message
                continue
            self._away_since, self._pause = math.inf, FIRST_PAUSE
            checked = self._checked(case, answer, origin)
            yield checked
            if self.patience and (reason := self.patience.note(answer, is_known=bool(checked.row.known))):
                raise Abandoned(f"{self} {reason}")
        return unanswered

    def _answers(self, cases: Sequence[Case]) -> Iterator[Answer]:
        try:
            yield from self.target.answers([request_for(self.target.claims, each) for each in cases])
        except TargetUnavailable:
            self._away_since = time.monotonic()
            raise

    def pause(self) -> None:
        """Wait for the board, longer each time. Raises Abandoned once it has been away for too long."""
        self.notes.add(f"{self} was away at times, and its cases were asked again.")
        if time.monotonic() - self._away_since > self.wait:
            last_words = "; ".join(self._last_words.splitlines()[:2])[:200]
            raise Abandoned(f"{self} was away for more than --wait, {self.wait:g} s ({last_words})")
        until = time.monotonic() + self._pause
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(left, time_left(), FIRST_PAUSE))
        self._pause = min(2 * self._pause, LONGEST_PAUSE, self.wait / 4)

    def excuse_for(self, case: Case, judgement: Judgement) -> str:
        """The reason of the first known-failures entry that covers this failure, or nothing."""
        return next((entry.reason for entry in self.known if entry.matches(case, judgement)), "")

    def _checked(self, case: Case, answer: Answer, origin: Origin) -> Checked:
        judgement = judge(case, answer, self.target.claims)
        row = row_of(self.name, origin, case, answer, judgement)
        row.device = self.device
        if row.symptom:
            row.known = self.excuse_for(case, judgement)
        if answer.transcript and row.symptom not in self._transcribed:
            self._transcribed.add(row.symptom)
            row.requests = tuple(line.decode() for line in answer.transcript)
        for key in sorted(map(str, answer.unknown_keys)) if answer.unknown_keys and len(self.notes) < 10 else ():
            self.notes.add(
                f"Warning: {self.name} answers with the unknown key {key[:60]!r}, which is ignored."
                ' An output has "shape" and "data".'
            )
        return Checked(case, answer, judgement, row)
