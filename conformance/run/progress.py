"""Showing how far a run has come: a line that is kept up to date in a terminal, and one now and then in a log."""

import contextlib
import math
import multiprocessing
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

SECONDS_BETWEEN_LINES = 5, 30
"""At first, and at most."""


class Progress:
    """Counters that any worker may add to."""

    def __init__(self, batches: int) -> None:
        self.batches = batches
        self._counts: Any = multiprocessing.get_context("spawn").Array("q", 3)

    def add(self, checks: int = 0, selected: int = 0, batches: int = 0) -> None:
        """So many more checks are done, and so many are selected in so many more batches."""
        with self._counts.get_lock():
            for at, more in enumerate((checks, selected, batches)):
                self._counts[at] += more

    @property
    def total(self) -> int:
        """How many checks there are, if the batches that are not made yet are like the others."""
        _, selected, batches = self._counts[:]
        return round(selected * self.batches / batches) if batches else 0

    def words(self, seconds: float, budget: float, at_first: int) -> str:
        done, _, batches = self._counts[:]
        if not batches:
            return f"Making the cases, {seconds:.0f} s so far"
        left = seconds * max(0, self.total - done) / (done - at_first) if done > at_first else math.inf
        left = min(left, max(0, budget - seconds)) if budget else left
        about = "about " * (batches < self.batches)
        return f"Checked {done:,} of {about}{self.total:,} cases in {seconds:.0f} s" + f", {left:.0f} s left" * (
            left < math.inf
        )

    @contextlib.contextmanager
    def shown(self, budget: float) -> Iterator[None]:
        started, is_over, at_first = time.monotonic(), threading.Event(), self._counts[0]
        is_a_terminal = sys.stderr.isatty()

        def tell(end: str) -> None:
            with contextlib.suppress(OSError):  # after SIGHUP the terminal is gone, and the report is still to come
                line = self.words(time.monotonic() - started, budget, at_first)
                print("\r\x1b[K" * is_a_terminal + line, end=end, file=sys.stderr, flush=True)

        def keep_telling() -> None:
            first, longest = SECONDS_BETWEEN_LINES
            while not is_over.wait(0.5 if is_a_terminal else min(longest, first + (time.monotonic() - started) / 4)):
                tell("" if is_a_terminal else "\n")

        teller = threading.Thread(target=keep_telling, daemon=True)
        teller.start()
        try:
            yield
        finally:
            is_over.set()
            teller.join()
            if self._counts[0]:
                tell("\n")
