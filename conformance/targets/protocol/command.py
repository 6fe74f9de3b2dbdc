"""Any program that speaks the protocol. Whatever it does wrong is a verdict on the one case that caused it."""

import shlex
import time
from collections.abc import Iterator, Sequence

import numpy as np

from cases.case import Answer, Request, Status
from conformance.runtimes.child import Child, TargetUnavailable
from conformance.targets.base import Target
from conformance.targets.intermittence import intermittent
from conformance.targets.protocol.conversation import Conversation, Fault, Suspects
from reference.hal import Builder, Hal

SENT_AHEAD, SENT_AHEAD_IF_SLOW = 1024, 16
SECONDS_IN_DOUBT = 0.5
"""Answers without names are held back until their stretch ends, so it is kept this short."""


class CommandTarget(Target):
    """A program as a target."""

    def __init__(self, conversation: Conversation) -> None:
        self.child, self._conversation = conversation.child, conversation
        self._at_once = 1
        self._harmless: Request | None = None
        """A request that it has answered. Whether it does so again tells a fault of a case from a lost device."""
        self._lost_at: set[str] = set()
        self._is_away, self._last_words = False, ""
        self.child.start()

    @property
    def works_in_bulk(self) -> bool:
        return False

    def describe(self) -> str:
        return shlex.join(self.child.command)

    def answer(self, request: Request) -> Answer:
        return self.answer_all([request])[0]

    def answer_all(self, requests: Sequence[Request]) -> list[Answer]:
        return list(self.answers(requests))

    def answers(self, requests: Sequence[Request]) -> Iterator[Answer]:
        done = 0
        while done < len(requests):
            if self._is_away and not self._is_there():
                yield from [Answer(Status.UNAVAILABLE, message=self._last_words)] * (len(requests) - done)
                return
            for answer in self._answer_some(requests[done : done + self._at_once], self.child.timeout):
                done += 1
                yield answer

    def _answer_some(self, requests: Sequence[Request], timeout: float) -> Iterator[Answer]:
        """The answers to the first of these requests, and to as many more as it takes to place a fault."""
        given, started = 0, time.monotonic()
        try:
            for answer in self._conversation.ask(requests, timeout):
                given += 1
                self._harmless = self._harmless or (None if _has_failed(answer) else requests[given - 1])
                yield answer
        except Fault as fault:
            self._at_once = 1
            if fault.suspects is Suspects.EARLIER:
                yield from self._ask_again_with_care(requests[given : fault.at + 1], fault)
            else:
                yield from self._place(fault, requests[fault.at :])
        else:
            # A program may work on a whole stretch before it answers, and must not run into the timeout for that.
            is_brisk = self._conversation.longest_wait < self.child.timeout / 4
            self._at_once = min(2 * self._at_once, SENT_AHEAD if is_brisk else SENT_AHEAD_IF_SLOW)
            if not self._conversation.echoes_names and time.monotonic() - started > SECONDS_IN_DOUBT:
                self._at_once = max(1, len(requests) // 2)

    def _place(self, fault: Fault, unanswered: Sequence[Request]) -> Iterator[Answer]:
        """Ask the first request alone. If it then passes, a later one caused the fault, or else it is intermittent."""
        first, *later = unanswered
        if fault.was_alone:
            yield self._blame(first, fault)
            return
        timeout = self._timeout_after(fault)
        (retried,) = self._answer_some([first], timeout)
        if retried.status is Status.UNAVAILABLE:
            yield retried
            return
        if _has_failed(retried):
            was_hurried = retried.status is Status.TIMEOUT and timeout < self.child.timeout
            yield fault.answer if was_hurried or self._is_away else retried
            return
        answers: list[Answer] = []
        for request in later if fault.suspects is Suspects.LATER else ():
            answers += self._answer_some([request], timeout)
            if _has_failed(answers[-1]) or answers[-1].status is Status.UNAVAILABLE:
                break
        is_explained = answers and _is_alike(answers[-1], fault.answer)
        yield retried if is_explained else intermittent(fault.answer, fault.transcript)
        yield from answers

    def _blame(self, request: Request, fault: Fault) -> Answer:
        """A request at which the device is lost is at fault only if that happens a second time."""
        if not self._harmless and fault.answer.status is not Status.TIMEOUT:
            self._refuse_if_hopeless(fault)
        elif self._harmless and not self._is_there() and request.name not in self._lost_at:
            self._lost_at.add(request.name)
            return Answer(Status.UNAVAILABLE, message=self._last_words)
        return fault.answer

    def _is_there(self) -> bool:
        assert self._harmless is not None
        try:
            list(self._conversation.ask([self._harmless], self.child.timeout))
            self._is_away = False
        except Fault as fault:
            self._is_away, self._last_words = True, fault.answer.message
        return not self._is_away

    def _timeout_after(self, fault: Fault) -> float:
        """Asking again gets only what a healthy answer needs, if the fault was a hang or its request is certain."""
        if fault.answer.status is not Status.TIMEOUT and fault.suspects is Suspects.LATER:
            return self.child.timeout
        return min(self.child.timeout, 2 * self._conversation.longest_wait + self.child.timeout / 10)

    def _ask_again_with_care(self, requests: Sequence[Request], fault: Fault) -> list[Answer]:
        self._conversation.awaits_surplus = True
        answers = self.answer_all(requests)
        if not any(map(_has_failed, answers)):
            answers[-1] = intermittent(fault.answer, fault.transcript)
        return answers

    def _refuse_if_hopeless(self, fault: Fault) -> None:
        """A program that dies before its first answer may not work at all."""
        for operator in ("RELU", "FLOOR"):
            self._harmless = _trivial_request(operator)
            if self._is_there():
                return
        message = fault.answer.message
        raise TargetUnavailable(f"the target `{self.describe()}` fails on every case, however simple: it {message}")

    def close(self) -> None:
        self.child.close(grace=1)


def open_command(command: str, timeout: float, memory_limit: int = 0) -> CommandTarget:
    """The target `cmd:COMMAND`. Raises TargetUnavailable."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise TargetUnavailable(f"cannot read the command {command!r}: {error}") from None
    if not words:
        raise TargetUnavailable("cmd: needs a command after the colon")
    return CommandTarget(Conversation(Child(words, timeout, memory_limit)))


def _has_failed(answer: Answer) -> bool:
    return answer.status in (Status.CRASH, Status.TIMEOUT)


def _is_alike(found: Answer, sought: Answer) -> bool:
    """Whether a request that fails by itself fails in the way that is to be explained."""
    if found.is_intermittent or found.status is not sought.status:
        return False
    return found.status is Status.TIMEOUT or found.message.partition("\n")[0] == sought.message.partition("\n")[0]


def _trivial_request(operator: str) -> Request:
    builder = Builder()
    model, inputs = builder.finish(builder.add(operator, input=np.ones((1, 2), np.float32)))
    return Request(Hal.V1_2, model.declaring({model.outputs[0]: (1, 2)}), inputs, name="probe")
