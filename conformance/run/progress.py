"""Showing how far a run has come: a bar in a terminal, and a line now and then in a log."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

LINES, SECONDS_BETWEEN_LINES = 10, 30


@contextlib.contextmanager
def progress(total: int) -> Iterator[Callable[[int], None]]:
    """Gives the function to call with the number of batches that are done."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _Log(total).tell
        return
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=console, transient=True)
    task = bar.add_task("Checking", total=total)
    bar.start()
    try:
        yield lambda done: bar.update(task, completed=done, description="Checking" if done < total else "Shrinking")
    finally:
        with contextlib.suppress(OSError):  # after SIGHUP the terminal is gone, and the report is still to be written
            bar.stop()


class _Log:
    def __init__(self, total: int) -> None:
        self.total = total
        self.started = self.last_told = time.monotonic()

    def tell(self, done: int) -> None:
        now = time.monotonic()
        is_a_milestone = done * LINES // self.total > (done - 1) * LINES // self.total
        if is_a_milestone or now - self.last_told > SECONDS_BETWEEN_LINES:
            self.last_told = now
            print(f"Checked {done} of {self.total} batches in {now - self.started:.0f} s", file=sys.stderr, flush=True)
