"""One row of the benchmarks' table."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Figure(NamedTuple):
    what: str
    measured: float
    unit: str
    baseline: float | None = None
    baseline_name: str = ""

    def __str__(self) -> str:
        against = (
            f"{self.baseline:.4g} {self.unit}, {self.baseline_name} | {self.baseline / self.measured:.2f}"
            if self.baseline
            else " | "
        )
        return f"| {self.what} | {self.measured:.4g} {self.unit} | {against} |"


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least wall time of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
