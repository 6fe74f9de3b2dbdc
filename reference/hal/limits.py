"""How large an input may be. Each limit is checked before the memory or time is spent."""

TENSOR_ELEMENTS = 2**26
TOTAL_ELEMENTS = 2**29
WINDOW_CELLS = 2**22
RANK = 32
OPERATIONS = 100_000
NESTING = 16
LOOP_ITERATIONS = 10_000
LINE_BYTES = 2**28
FILE_BYTES = 2**29


class LimitExceeded(Exception):
    """The input may be valid, but is larger than this suite handles."""


def check(amount: int, limit: int, what: str) -> None:
    """Raise LimitExceeded if the amount of `what` is past the limit."""
    if amount > limit:
        raise LimitExceeded(f"{what}: {amount:,} is past the limit of {limit:,}")
