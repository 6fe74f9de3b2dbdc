"""Asking slow targets from one queue, the most telling cases first, with a thread for each board."""

import itertools
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence

from conformance.results.row import Row
from conformance.run.asking import Asker
from conformance.run.ordering import Question
from conformance.run.patience import Abandoned
from conformance.runtimes.deadline import OutOfTime, set_deadline, time_left
from conformance.targets import TargetUnavailable

# A board takes this many seconds of work at a time, so that a slow one sits on little.
SECONDS_AT_ONCE, MOST_AT_ONCE = 0.5, 32
QUEUED_AHEAD, POLLING_SECONDS = 2000, 0.1


class Boards:
    """Each target has a queue, from which all its boards take. One that is away puts back what it took."""

    def __init__(self, askers: Sequence[Asker], record: Callable[[Row], None]) -> None:
        self._askers, self._record = list(askers), record
        self._queues: dict[str, deque[Question]] = {asker.name: deque() for asker in askers}
        self._unanswered = 0
        self._changed = threading.Condition()
        self._failure: BaseException | None = None
        self._is_over = False

    def ask(self, coming: Iterable[Sequence[Question]]) -> None:
        """This thread makes the questions while the others ask them. Raises Abandoned or OutOfTime."""
        threads = [threading.Thread(target=self._serve, args=[asker]) for asker in self._askers]
        for thread in threads:
            thread.start()
        try:
            for questions in coming:
                with self._changed:
                    self._unanswered += len(questions)
                    for question in questions:
                        self._queues[question.target].append(question)
                    self._changed.notify_all()
                self._await(QUEUED_AHEAD)
            self._await(0)
        except BaseException:
            set_deadline(-math.inf)  # which frees the threads that are waiting for an answer
            raise
        finally:
            with self._changed:
                self._is_over = True
                self._changed.notify_all()
            for thread in threads:
                thread.join()

    def _await(self, unanswered: int) -> None:
        with self._changed:
            time_left()
            while self._unanswered > unanswered and not self._failure:
                self._changed.wait(min(POLLING_SECONDS, time_left()))
        if self._failure:
            raise self._failure

    def _serve(self, asker: Asker) -> None:
        at_once = 1
        try:
            while taken := self._take(asker, at_once):
                started = time.monotonic()
                if not self._ask_some(asker, taken):
                    asker.pause()
                    at_once = 1
                else:
                    fitting = int(len(taken) * SECONDS_AT_ONCE / (time.monotonic() - started))
                    at_once = max(1, min(fitting, 2 * at_once, MOST_AT_ONCE))
        except OutOfTime:
            pass
        except BaseException as failure:
            with self._changed:
                self._askers.remove(asker)
                is_lost = isinstance(failure, Abandoned | TargetUnavailable) and asker.is_away
                if is_lost and any(other.name == asker.name for other in self._askers):
                    asker.notes.add(f"The other boards went on without {asker.device}: {failure}")
                else:
                    self._failure = self._failure or failure

    def _take(self, asker: Asker, most: int) -> list[Question]:
        queue = self._queues[asker.name]
        with self._changed:
            self._changed.wait_for(lambda: queue or self._is_over)
            return [] if self._is_over else [queue.popleft() for _ in range(min(most, len(queue)))]

    def _ask_some(self, asker: Asker, taken: Sequence[Question]) -> bool:
        """Whether it answered them all."""
        left = {id(each.case): each for each in taken}
        try:
            for origin, some in itertools.groupby(taken, lambda each: each.origin):
                for checked in asker.attempt([each.case for each in some], origin):
                    del left[id(checked.case)]
                    with self._changed:
                        self._record(checked.row)
                        self._unanswered -= 1
                        self._changed.notify_all()
        finally:
            with self._changed:
                self._queues[asker.name].extendleft(reversed(left.values()))
                self._changed.notify_all()
        return not left
