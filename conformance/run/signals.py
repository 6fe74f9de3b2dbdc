"""Ctrl-C, a CI job's cancellation and a closed terminal all end a run with a report, and no process left."""

import contextlib
import signal
from collections.abc import Iterator
from types import FrameType

INTERRUPTIONS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Within it, the first of these signals raises KeyboardInterrupt. One that is ignored, as under nohup, stays so."""
    earlier = {each: signal.getsignal(each) for each in INTERRUPTIONS if signal.getsignal(each) is not signal.SIG_IGN}
    for each in earlier:
        signal.signal(each, _interrupt)
    try:
        yield
    finally:
        for each, handler in earlier.items():
            signal.signal(each, handler)


def ignore_interruptions() -> None:
    """For the rest of `interruptible`, because all that is left is to clean up and to write what was found."""
    for each in INTERRUPTIONS:
        if signal.getsignal(each) is _interrupt:
            signal.signal(each, lambda *_: None)


def _interrupt(number: int, frame: FrameType | None) -> None:
    ignore_interruptions()
    raise KeyboardInterrupt
