"""A library in a supervised process of its own, which is loaded once and then does one job for each line."""

import base64
import gc
import pickle
import pkgutil
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from cases.case import Status
from conformance.runtimes.child import Child, JobFailed
from conformance.runtimes.forking import in_a_fork, take_standard_output
from conformance.runtimes.launching import python_command
from reference.hal import Array


def packed(message: object) -> bytes:
    """One line between this process and its own child. Unlike JSON, it keeps all of a request and of an answer."""
    return base64.b64encode(pickle.dumps(message))


def unpacked(line: bytes) -> Any:
    return pickle.loads(base64.b64decode(line))


class Worker(Child):
    """`loader` is MODULE:FUNCTION. It is called there with `arguments`, and gives the object that does the jobs."""

    def __init__(
        self, loader: str, *arguments: object, timeout: float, memory_limit: int, loads: str, forks: bool = True
    ) -> None:
        setting = packed((loader, arguments, timeout, forks)).decode()
        super().__init__(python_command(__name__, setting), timeout, memory_limit, loads)

    def call(self, method: str, *arguments: object) -> Any:
        """What that object's method gives. Raises JobFailed."""
        result, failure = unpacked(self.ask(packed((method, arguments))))
        if failure:
            raise JobFailed(*failure)
        return result


def failure_of(error: Exception) -> JobFailed:
    """NotImplementedError declines a job, and any other exception is an error."""
    message = " ".join(str(error).split())
    if isinstance(error, JobFailed):
        return error
    if isinstance(error, NotImplementedError):
        return JobFailed(Status.UNSUPPORTED, message)
    return JobFailed(Status.ERROR, f"{type(error).__name__}: {message}")


def require_intact(given: Sequence[Array], left: Sequence[Array]) -> None:
    """Raise JobFailed if a run has changed an input. That is damage to its caller's memory, and so a crash."""
    for number, (before, after) in enumerate(zip(given, left, strict=True)):
        if before.tobytes() != after.tobytes():
            raise JobFailed(Status.CRASH, f"overwrote its input {number}")


def serve(loader: str, arguments: tuple[object, ...], timeout: float, forks: bool) -> None:
    answers = take_standard_output()
    library = pkgutil.resolve_name(loader)(*arguments)
    gc.freeze()  # a collection in a fork would copy every page that it visits
    answers.write(b"ready\n")
    answers.flush()
    for line in sys.stdin.buffer:
        method, given = unpacked(line)
        work = partial(_outcome, partial(getattr(library, method), *given))
        try:
            reply = in_a_fork(work, timeout) if forks else work()
        except JobFailed as death:
            reply = packed((None, death.args))
        answers.write(reply + b"\n")
        answers.flush()


def _outcome(job: Callable[[], object]) -> bytes:
    try:
        return packed((job(), None))
    except Exception as error:
        return packed((None, failure_of(error).args))


if __name__ == "__main__":
    serve(*unpacked(sys.argv[1].encode()))
