"""The time by which this process must stop waiting for its children, as under a budget."""

import math
import time

_end = math.inf


class OutOfTime(BaseException):
    """Like an interruption, it is nobody's failure, and no handler of failures may take it."""


def set_deadline(end: float) -> None:
    """`end` is as `time.monotonic` gives it. It holds for all threads."""
    global _end
    _end = end


def time_left() -> float:
    """In seconds. Raises OutOfTime if there is none."""
    if (left := _end - time.monotonic()) <= 0:
        raise OutOfTime
    return left
