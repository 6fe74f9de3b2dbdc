"""Speaking the protocol with a program, and noticing when its answers fall out of step."""

import time
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from cases.case import Answer, Request
from cases.formats.reading import BadInput, answer_from_json, parse_json
from cases.formats.writing import request_to_json
from conformance.runtimes.child import Child, JobFailed, Process
from conformance.targets.intermittence import TRANSCRIPT_LINES

SURPLUS_SECONDS = 0.005


class Suspects(Enum):
    """Which requests, besides the one at which it showed, may have caused a fault."""

    NONE = auto()
    LATER = auto()
    """They had been sent ahead, and a program may work on all that are waiting."""
    EARLIER = auto()
    """An answer too many came, and nothing says since when the answers have lagged."""


class Fault(Exception):
    """The program died, hung or broke the protocol, and has been ended. `at` is a place among the requests."""

    def __init__(self, failure: JobFailed, at: int, suspects: Suspects = Suspects.NONE) -> None:
        self.answer = failure.answer
        self.at, self.suspects = at, suspects
        self.transcript: Sequence[Request] = ()
        """The last requests that this life of the program was sent, up to the one at `at`."""
        self.was_alone = False
        """This life of the program was sent no other request."""


class Conversation:
    """Requests are sent ahead only to a program that echoes their names. Any other could lose step unseen."""

    def __init__(self, child: Child) -> None:
        self.child = child
        self.echoes_names = False
        self.awaits_surplus = False
        """After each answer without a name, wait a moment for a second one."""
        self.longest_wait = 0.0
        """For any answer so far, in seconds. The first includes the program's start."""
        self._answered: list[Request] = []

    def ask(self, requests: Sequence[Request], timeout: float) -> Iterator[Answer]:
        """Each request's answer, once nothing can call it into doubt. Raises Fault, after the answers before it."""
        answers: list[Answer] = []
        given = 0
        try:
            with self.child.conversation() as process:
                for answer in self._exchange(process, requests, list(map(self.line_of, requests)), timeout):
                    answers.append(answer)
                    # The next reply may repeat this one, and without names, any earlier one.
                    if answer.name and given + 2 == len(answers):
                        yield answers[given]
                        given += 1
        except Fault as fault:
            fault.transcript = [*self._answered, *requests[: fault.at + 1]]
            fault.was_alone = not (self._answered or fault.at or fault.suspects is Suspects.LATER)
            self._answered.clear()
            yield from answers[given : given if fault.suspects is Suspects.EARLIER else fault.at]
            raise
        except BaseException as stop:
            self._answered.clear()
            if not isinstance(stop, GeneratorExit):
                yield from answers[given:]
            raise
        self._answered = [*self._answered, *requests][-TRANSCRIPT_LINES:]
        yield from answers[given:]

    def _exchange(
        self, process: Process, requests: Sequence[Request], lines: Sequence[bytes], timeout: float
    ) -> Iterator[Answer]:
        sends_ahead, last = self.echoes_names, len(requests) - 1
        stretches = [lines] if sends_ahead else [[line] for line in lines]
        replies = (reply for stretch in stretches for reply in process.exchange(stretch, timeout))
        for at in range(len(requests)):
            started = time.monotonic()
            try:
                reply = next(replies)
            except JobFailed as failure:
                raise Fault(failure, at, Suspects.LATER if sends_ahead and at < last else Suspects.NONE) from None
            seconds = time.monotonic() - started
            self.longest_wait = max(self.longest_wait, seconds)
            answer = self.answer_in(process, reply, requests, at)
            self.echoes_names |= bool(answer.name)
            if at == last or not sends_ahead:
                self._refuse_surplus(process, answer, at, is_last=at == last)
            yield answer if answer.seconds else answer.replace(seconds=seconds)

    def _refuse_surplus(self, process: Process, answer: Answer, at: int, is_last: bool) -> None:
        if process.says_more(SURPLUS_SECONDS if is_last or self.awaits_surplus else 0):
            may_lag = not (answer.name or self.awaits_surplus)
            raise Fault(process.failure("answered twice"), at, Suspects.EARLIER if may_lag else Suspects.NONE)

    def line_of(self, request: Request) -> bytes:
        return request_to_json(request)

    def answer_in(self, process: Process, reply: bytes, requests: Sequence[Request], at: int) -> Answer:
        """The answer to the request at this place, if that is what the reply is. Raises Fault."""
        try:
            document = parse_json(reply)
            # The name is read first, because another request's values may not even parse as this one's.
            name = document.get("name") if isinstance(document, dict) else None
            if name in (None, "", requests[at].name):
                return answer_from_json(document, requests[at].model)
        except BadInput as error:
            raise Fault(process.failure(f"gave a garbled answer\n{error}: {reply[:200]!r}"), at) from None
        if at and name == requests[at - 1].name:
            raise Fault(process.failure("answered twice"), at - 1)
        is_skipped = any(name == later.name for later in requests[at + 1 :])
        what = "skipped its answer" if is_skipped else "answered out of step"
        raise Fault(process.failure(f"{what}\nThe answer in its place names {name!r}."), at)
