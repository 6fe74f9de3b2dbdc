"""How large an input may be. Each limit is checked before the memory or time is spent."""

TENSOR_ELEMENTS = 2**26
"""Elements in one tensor, or in one array inside a kernel. Inferring a shape allocates none."""
TOTAL_ELEMENTS = 2**29
"""Elements in all the tensors that a model computes."""
WINDOW_CELLS = 2**22
"""Cells in a pooling window."""
RANK = 32
"""Axes of a tensor."""
OPERATIONS = 100_000
"""Operations in a model."""
NESTING = 16
"""Nesting of subgraphs."""
LOOP_ITERATIONS = 10_000
"""Iterations of all of a model's loops."""
LINE_BYTES = 2**28
"""Bytes in a line of the protocol."""
FILE_BYTES = 2**29
"""Bytes in a file, unpacked."""


class LimitExceeded(Exception):
    """The input may be valid, but is larger than this suite handles."""


def check(amount: int, limit: int, what: str) -> None:
    """Raise LimitExceeded if the amount of `what` is past the limit."""
    if amount > limit:
        raise LimitExceeded(f"{what}: {amount:,} is past the limit of {limit:,}")
