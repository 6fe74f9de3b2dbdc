"""A user's Python object as a target. It runs in a supervised child, since it may load a library that kills it."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cases.case import Answer, Request
from cases.plugins import NAMED
from conformance.runtimes.child import Child, Process, TargetUnavailable
from conformance.runtimes.launching import python_command
from conformance.runtimes.worker import packed, unpacked
from conformance.targets.protocol.command import CommandTarget
from conformance.targets.protocol.conversation import Conversation, Fault

# A target that runs children of its own gives each its time, and may have to start one again.
TIMEOUTS_OF_A_SUPERVISOR, RESTART_SECONDS = 3, 120


class Introduction(NamedTuple):
    """What the child says of its target once that is loaded."""

    description: str
    attributes: dict[str, Any]
    """Those of Target that say what it claims."""
    works_in_bulk: bool
    supervises: bool


class PythonConversation(Conversation):
    def line_of(self, request: Request) -> bytes:
        return packed(request)

    def answer_in(self, process: Process, reply: bytes, requests: Sequence[Request], at: int) -> Answer:
        answer = unpacked(reply)
        if isinstance(answer, TargetUnavailable):
            raise answer
        if answer.name != requests[at].name:
            raise Fault(process.failure("answered out of step"), at)
        return answer  # type: ignore[no-any-return]


class PythonTarget(CommandTarget):
    """The target `py:MODULE:OBJECT`. Raises TargetUnavailable."""

    def __init__(self, path: str, timeout: float, memory_limit: int = 0) -> None:
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        worker = "conformance.targets.protocol.python_worker"
        command = python_command(worker, path, str(timeout), str(memory_limit), *NAMED)
        child = Child(command, timeout, memory_limit, loads=f"the target {path}")
        super().__init__(PythonConversation(child))
        said = unpacked(child.greeting)
        if isinstance(said, TargetUnavailable):
            self.close()
            raise said
        self._introduction: Introduction = said
        vars(self).update(said.attributes)
        if said.supervises:
            child.timeout = TIMEOUTS_OF_A_SUPERVISOR * timeout + RESTART_SECONDS

    @property
    def works_in_bulk(self) -> bool:
        return self._introduction.works_in_bulk

    def describe(self) -> str:
        return self._introduction.description
