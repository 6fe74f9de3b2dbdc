"""How a run's time is shared between asking, tracing the failures, and writing the report."""

import contextlib
import math
import time
from collections.abc import Iterator

from conformance.runtimes.deadline import set_deadline, time_left

SHARE_FOR_FAILURES, SHARE_FOR_THE_REPORT, SECONDS_FOR_THE_REPORT = 0.25, 0.02, 2


class Budget:
    """It runs from when it is made. 0 seconds is no limit."""

    def __init__(self, seconds: float = 0) -> None:
        self.seconds, self.started = seconds or math.inf, time.monotonic()
        margin = min(SECONDS_FOR_THE_REPORT + SHARE_FOR_THE_REPORT * seconds, seconds / 4)
        self.end = self.started + self.seconds - margin
        """When all but the report must be done."""
        self._kept, self._longest_making = SHARE_FOR_FAILURES * seconds, 0.0
        self._has_failures = False

    def start_asking(self) -> None:
        set_deadline(self.end)

    def keep_time_for_failures(self) -> None:
        """Asking ends earlier, so that they can be asked again and shrunk."""
        if not self._has_failures:
            self._has_failures = True
            set_deadline(self.end - self._kept)

    @contextlib.contextmanager
    def making(self) -> Iterator[None]:
        """Making a batch cannot be cut short. So near the end it is not begun, and the queue has the time."""
        while time_left() < self._longest_making:
            time.sleep(min(0.1, time_left()))
        started = time.monotonic()
        yield
        self._longest_making = max(self._longest_making, time.monotonic() - started)
