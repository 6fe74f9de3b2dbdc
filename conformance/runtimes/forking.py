"""For a worker process: doing each job in a fork, because a kernel may abort or, worse, damage the heap and go on."""

import os
import resource
import signal
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from typing import BinaryIO, NoReturn

from cases.case import Status
from conformance.runtimes.child import JobFailed
from conformance.runtimes.logs import KEPT_BYTES, describe_exit, under_limit, with_log

LONGEST_ALARM = 2**30


def take_standard_output() -> BinaryIO:
    """The stream for a worker's answers. Whatever a library prints from now on goes to the log."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # some cases are known to abort
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return answers


def in_a_fork(work: Callable[[], bytes], timeout: float) -> bytes:
    """What `work` gives in a fork of this process. Raises JobFailed."""
    log = _log()
    log.seek(0)
    log.truncate()
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        # The suite stops an endless loop sooner, unless it has been killed itself.
        signal.alarm(int(min(2 * timeout + 1, LONGEST_ALARM)))
        _work_and_exit(work, writing, log)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        answer = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == 0 and answer:
        return answer
    log.seek(max(0, log.tell() - KEPT_BYTES))
    raise JobFailed(Status.CRASH, with_log(describe_exit(status) + under_limit(), log.read()))


@cache
def _log() -> BinaryIO:
    return tempfile.TemporaryFile(buffering=0)


def _work_and_exit(work: Callable[[], bytes], descriptor: int, log: BinaryIO) -> NoReturn:
    """The fork's whole life: do the work, write its result to `descriptor`, and exit without any clean-up."""
    try:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
        with os.fdopen(descriptor, "wb") as pipe:
            pipe.write(work())
        os._exit(0)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)
