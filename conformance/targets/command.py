"""Any program that speaks the protocol. Whatever it does wrong is a verdict on one case."""

import shlex
from collections.abc import Sequence

import numpy as np

from cases.case import Answer, Request, Status
from cases.formats.reading import BadInput, answer_from_json, parse_json
from cases.formats.writing import request_to_json
from conformance.runtimes.child import DEFAULT_TIMEOUT, Child, ChildFailed, TargetUnavailable
from conformance.targets.base import Target
from reference.hal import Builder, Hal

DEATHS_BEFORE_A_PROBE = 20


class CommandTarget(Target):
    """The target `cmd:COMMAND`."""

    def __init__(self, command: Sequence[str], timeout: float = DEFAULT_TIMEOUT) -> None:
        self.child = Child(command, timeout)
        # The first death, before any answer, is enough to doubt that it works at all.
        self._deaths_in_a_row = DEATHS_BEFORE_A_PROBE
        self.child.start()

    def describe(self) -> str:
        return shlex.join(self.child.command)

    def answer(self, request: Request) -> Answer:
        return self.answer_all([request])[0]

    def answer_all(self, requests: Sequence[Request]) -> list[Answer]:
        """Requests are sent ahead. After a failure they go one at a time, so that the right one is blamed."""
        answers: list[Answer] = []
        at_once = len(requests)
        while len(answers) < len(requests):
            asked = requests[len(answers) : len(answers) + at_once]
            try:
                self._ask(asked, answers)
                at_once *= 2
            except ChildFailed as failure:
                if len(asked) == 1:
                    answers.append(Answer(Status.TIMEOUT if failure.timed_out else Status.CRASH, message=str(failure)))
                    self._count_death(failure)
                at_once = 1
        return answers

    def _ask(self, requests: Sequence[Request], answers: list[Answer]) -> None:
        before = len(answers)
        with self.child.conversation() as process:
            lines = process.exchange([request_to_json(request) for request in requests], self.child.timeout)
            for request, line in zip(requests, lines, strict=True):
                try:
                    answers.append(answer_from_json(parse_json(line), request.model))
                except BadInput as error:
                    raise process.failure(f"gave a garbled answer\n{error}: {line[:200]!r}") from None
                self._deaths_in_a_row = 0
            if process.has_said_more:
                del answers[before:]
                raise process.failure("gave more answers than it had requests")

    def _count_death(self, failure: ChildFailed) -> None:
        self._deaths_in_a_row += 1
        if self._deaths_in_a_row <= DEATHS_BEFORE_A_PROBE:
            return None
        for operator in ("RELU", "FLOOR"):
            try:
                return self._ask([_trivial_request(operator)], [])
            except ChildFailed:
                continue
        raise TargetUnavailable(f"the target `{self.describe()}` fails on every case, however simple: it {failure}")

    def close(self) -> None:
        self.child.close(grace=1)


def _trivial_request(operator: str) -> Request:
    builder = Builder()
    model, inputs = builder.finish(builder.add(operator, input=np.ones((1, 2), np.float32)))
    return Request(Hal.V1_2, model.declaring({model.outputs[0]: (1, 2)}), inputs, name="probe")
