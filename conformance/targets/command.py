"""Any program that speaks the protocol. Whatever it does wrong is a verdict on the one case that caused it."""

import shlex
from collections.abc import Iterator, Sequence

import numpy as np

from cases.case import Answer, Request, Status
from conformance.runtimes.child import DEFAULT_TIMEOUT, Child, TargetUnavailable
from conformance.targets.base import Target
from conformance.targets.conversation import Conversation, Fault, Suspects
from conformance.targets.intermittence import intermittent
from reference.hal import Builder, Hal

SENT_AHEAD, SENT_AHEAD_IF_SLOW = 1024, 16


class CommandTarget(Target):
    """The target `cmd:COMMAND`."""

    def __init__(self, command: Sequence[str], timeout: float = DEFAULT_TIMEOUT, memory_limit: int = 0) -> None:
        self.child = Child(command, timeout, memory_limit)
        self._conversation = Conversation(self.child)
        self._at_once = 1
        self._has_answered = False
        self.child.start()

    def describe(self) -> str:
        return shlex.join(self.child.command)

    def answer(self, request: Request) -> Answer:
        return self.answer_all([request])[0]

    def answer_all(self, requests: Sequence[Request]) -> list[Answer]:
        return list(self.answers(requests))

    def answers(self, requests: Sequence[Request]) -> Iterator[Answer]:
        """The answers as they come, so that whoever reads them can give up on a sick program."""
        done = 0
        while done < len(requests):
            for answer in self._answer_some(requests[done : done + self._at_once], self.child.timeout):
                done += 1
                yield answer

    def _answer_some(self, requests: Sequence[Request], timeout: float) -> Iterator[Answer]:
        """The answers to the first of these requests, and to as many more as it takes to place a fault."""
        answers: list[Answer] = []
        try:
            self._conversation.ask(requests, answers, timeout)
        except Fault as fault:
            self._has_answered |= bool(answers)
            self._at_once = 1
            if fault.suspects is Suspects.EARLIER:
                yield from self._ask_again_with_care(requests[: fault.at + 1], fault)
            else:
                yield from answers
                yield from self._place(fault, requests[fault.at :])
        else:
            self._has_answered = True
            # A program may work on a whole stretch before it answers, and must not run into the timeout for that.
            is_brisk = self._conversation.longest_wait < self.child.timeout / 4
            self._at_once = min(2 * self._at_once, SENT_AHEAD if is_brisk else SENT_AHEAD_IF_SLOW)
            yield from answers

    def _place(self, fault: Fault, unanswered: Sequence[Request]) -> Iterator[Answer]:
        """Ask the first request alone. If it then passes, a later one caused the fault, or else it is intermittent."""
        first, *later = unanswered
        if fault.was_alone:
            self._refuse_if_hopeless(fault)
            yield fault.answer
            return
        timeout = self._timeout_after(fault)
        (retried,) = self._answer_some([first], timeout)
        if _has_failed(retried):
            was_hurried = retried.status is Status.TIMEOUT and timeout < self.child.timeout
            yield fault.answer if was_hurried else retried
            return
        answers: list[Answer] = []
        for request in later if fault.suspects is Suspects.LATER else ():
            answers += self._answer_some([request], timeout)
            if _has_failed(answers[-1]):
                break
        is_explained = answers and _is_alike(answers[-1], fault.answer)
        yield retried if is_explained else intermittent(fault.answer, fault.transcript)
        yield from answers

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
        if self._has_answered or fault.answer.status is Status.TIMEOUT:
            return
        for operator in ("RELU", "FLOOR"):
            try:
                self._conversation.ask([_trivial_request(operator)], [], self.child.timeout)
            except Fault:
                continue
            self._has_answered = True
            return
        message = fault.answer.message
        raise TargetUnavailable(f"the target `{self.describe()}` fails on every case, however simple: it {message}")

    def close(self) -> None:
        self.child.close(grace=1)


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
