"""The one way in which the suite talks to another program: a line in, a line out, whatever it does instead."""

import contextlib
import os
import select
import selectors
import shlex
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence

from cases.case import Answer, Status
from conformance.runtimes.deadline import time_left
from conformance.runtimes.launching import environment_of_a_child, watchdog_of
from conformance.runtimes.logs import KEPT_BYTES, describe_exit, under_limit, with_log
from reference.hal import limits

DEFAULT_TIMEOUT, LOADING_SECONDS = 60.0, 120.0
LOG_BYTES_PER_ANSWER = 2**24
CHUNK_BYTES = 2**16


class TargetUnavailable(Exception):
    """The target cannot be used at all. The message says why, and what to do."""


class JobFailed(Exception):
    """A child refused its job, died, hung or broke the rules. The message says how, with the tail of its log."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message

    def __str__(self) -> str:
        return self.message

    @property
    def answer(self) -> Answer:
        return Answer(self.status, message=self.message)


class Child:
    """A supervised program. It is started when it is first needed, and again after whatever ends it."""

    def __init__(
        self, command: Sequence[str], timeout: float = DEFAULT_TIMEOUT, memory_limit: int = 0, loads: str = ""
    ) -> None:
        """`memory_limit` is in bytes, and 0 for none.

        A program that `loads` something, in words, says a line when it is ready. That is not part of any answer's time.
        """
        self.command, self.timeout, self.memory_limit, self.loads = command, timeout, memory_limit, loads
        self.greeting = b""
        self._process: Process | None = None

    def start(self) -> "Process":
        """Start it unless it is running. Raises TargetUnavailable."""
        if self._process:
            return self._process
        try:
            process = self._process = Process(self.command, self.memory_limit)
        except OSError as error:
            raise TargetUnavailable(f"the target `{shlex.join(self.command)}` cannot start: {error.strerror}") from None
        try:
            if self.loads:
                with self.conversation():
                    self.greeting = next(process.exchange([], max(self.timeout, LOADING_SECONDS)))
        except JobFailed as failure:
            raise TargetUnavailable(f"{self.loads} cannot be loaded: it {failure}") from None
        return process

    def ask(self, line: bytes) -> bytes:
        """Send one line, and give the answer. Raises JobFailed."""
        with self.conversation() as process:
            (answer,) = process.exchange([line], self.timeout)
        return answer

    @contextlib.contextmanager
    def conversation(self) -> Iterator["Process"]:
        """The running process. Any exception ends it, since nobody knows how much of an answer it has left unsaid."""
        try:
            yield self.start()
        except BaseException:
            self.close()
            raise

    def close(self, grace: float = 0) -> None:
        """End it and its own children, after `grace` seconds in which it may leave by itself."""
        process, self._process = self._process, None
        if process:
            process.stop(grace)


class Process:
    """One life of a child."""

    def __init__(self, command: Sequence[str], memory_limit: int) -> None:
        pipe, self._memory_limit = subprocess.PIPE, memory_limit
        if memory_limit:
            # Unlike a limit on its address space, one on its data does not count what it has only reserved.
            command = ["sh", "-c", f'ulimit -d {memory_limit // 1024} && exec "$@"', "sh", *command]
        # Its own process group lets `stop` end its children too.
        self._process = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            bufsize=0,
            start_new_session=True,
            env=environment_of_a_child(),
        )
        self._watchdog = watchdog_of(self._process.pid)
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._pipes = self._process.stdin, self._process.stdout, self._process.stderr
        self._stdin, self._stdout, self._stderr = (pipe.fileno() for pipe in self._pipes)
        for descriptor in (self._stdin, self._stdout, self._stderr):
            os.set_blocking(descriptor, False)
        self._received, self._log, self._logged = bytearray(), b"", 0

    def exchange(self, lines: Sequence[bytes], timeout: float) -> Iterator[bytes]:
        """Send the lines, and yield each answer within `timeout` seconds. With none, it awaits one line."""
        unsent = memoryview(b"".join(line + b"\n" for line in lines))
        with selectors.DefaultSelector() as selector:
            selector.register(self._stdin, selectors.EVENT_WRITE)
            selector.register(self._stdout, selectors.EVENT_READ)
            selector.register(self._stderr, selectors.EVENT_READ)
            for _ in lines or [b""]:
                deadline, searched, self._logged = time.monotonic() + timeout, 0, 0
                while (end := self._received.find(b"\n", searched)) < 0:
                    searched = len(self._received)
                    if time.monotonic() > deadline:
                        raise self.failure(f"no answer in {timeout:g} s", Status.TIMEOUT)
                    unsent = self._transfer(selector, unsent, deadline)
                answer = bytes(self._received[:end])
                del self._received[: end + 1]
                yield answer

    def says_more(self, patience: float) -> bool:
        """Whether it writes anything beyond the answers that were taken, within so many seconds."""
        if not self._received and select.select([self._stdout], [], [], patience)[0]:
            self._received += os.read(self._stdout, CHUNK_BYTES)
        return bool(self._received.strip())

    def _transfer(self, selector: selectors.BaseSelector, unsent: memoryview, deadline: float) -> memoryview:
        ready = selector.select(min(0.25, time_left(), max(0, deadline - time.monotonic())))
        if not ready and self._process.poll() is not None:
            raise self._death()  # a child of its own holds the pipes open
        for key, _ in ready:
            if key.fd == self._stdin:
                try:
                    unsent = unsent[os.write(key.fd, unsent[:CHUNK_BYTES]) :]
                except BrokenPipeError:
                    unsent = unsent[:0]
                if not unsent:
                    selector.unregister(key.fd)
            elif key.fd == self._stdout:
                self._read_answers()
            elif not self._read_log():
                selector.unregister(key.fd)
            elif self._logged > LOG_BYTES_PER_ANSWER:
                raise self.failure(f"wrote more than {LOG_BYTES_PER_ANSWER:,} bytes to standard error")
        return unsent

    def _read_answers(self) -> None:
        chunk = os.read(self._stdout, CHUNK_BYTES)
        if not chunk:
            raise self._death()
        self._received += chunk
        if len(self._received) > limits.LINE_BYTES:
            raise self.failure(f"wrote an answer of more than {limits.LINE_BYTES:,} bytes")

    def _read_log(self) -> bool:
        with contextlib.suppress(BlockingIOError):
            chunk = os.read(self._stderr, CHUNK_BYTES)
            self._log, self._logged = (self._log + chunk)[-KEPT_BYTES:], self._logged + len(chunk)
            return bool(chunk)
        return False

    def _death(self) -> JobFailed:
        try:
            status = self._process.wait(1)
        except subprocess.TimeoutExpired:
            return self.failure("closed its standard output")
        return self.failure(describe_exit(status) + under_limit(self._memory_limit))

    def failure(self, what: str, status: Status = Status.CRASH) -> JobFailed:
        """The exception for something that it did, with the tail of its log."""
        self._read_log()
        return JobFailed(status, with_log(what, self._log))

    def stop(self, grace: float = 0) -> None:
        """Close its input, give it `grace` seconds to leave, and end whatever is left of it."""
        try:
            self._pipes[0].close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(grace)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            with self._watchdog:
                self._watchdog.kill()
            self._process.wait()
            for pipe in self._pipes:
                pipe.close()
