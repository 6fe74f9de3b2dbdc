"""What a dying program has logged, cut down to what says why."""

import re
import resource
import signal

KEPT_BYTES, SHOWN, LONGEST_LINE = 2**16, 2000, 600
SAYS_WHY = re.compile(
    r"assert|check failed|what\(\):|panicked|fatal|abort message|SUMMARY: \w+Sanitizer", re.IGNORECASE
)
# A line whose level is below an error, as liblog, glog and most others write that, is never why a program died.
ROUTINE = re.compile(r"\S+ [VDIW] \d\d-\d\d |[IW]\d{4} |\[?(?:VERBOSE|DEBUG|INFO|WARNING)\b")


def with_log(what: str, log: bytes) -> str:
    """What happened, then the fatal line, and then the log's end. A report that clips it so keeps that line."""
    text = log.decode(errors="replace").strip()
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) <= 1:
        return f"{what}\n{text[-SHOWN:]}".strip()
    grave = [line for line in lines if not ROUTINE.match(line)] or lines
    fatal = next(filter(SAYS_WHY.search, reversed(grave)), grave[-1])
    return f"{what}\n{fatal[:LONGEST_LINE]}\n...\n{text[-SHOWN:]}"


def describe_exit(status: int) -> str:
    """How a process ended, from its exit status, which is negative for a signal."""
    return f"died: {signal.strsignal(-status)}" if status < 0 else f"exited with status {status}"


def under_limit(memory_limit: int | None = None) -> str:
    """The end of a first line, which names the limit in bytes if there is one. By default it is this process's own."""
    limit = resource.getrlimit(resource.RLIMIT_DATA)[0] if memory_limit is None else memory_limit
    return f" (its memory was limited to {limit / 2**20:,.0f} MiB by --memory-limit)" if limit > 0 else ""
