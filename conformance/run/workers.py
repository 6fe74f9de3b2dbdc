"""Checking whole batches on several cores. Each worker adds its rows to the record itself."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing.connection import wait
from pathlib import Path

from msgspec.structs import replace

from cases.batches import Batch, FileBatch
from conformance.results.record import Recorder
from conformance.results.report import CheckedBatch
from conformance.results.settings import Settings
from conformance.run.checking import Checker, Done
from conformance.run.progress import Progress
from reference.engine.gc_pacing import OBJECTS_BETWEEN_COLLECTIONS


def all_cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_all(
    batches: Sequence[Batch], checker: Checker, record: Path, done: Mapping[str, Done], progress: Progress, jobs: int
) -> Generator[CheckedBatch, None, None]:
    """Each batch as it is done. Raises Abandoned, or BrokenProcessPool for a lost worker."""
    # Starting a worker takes longer than checking a pinned file.
    jobs = min(jobs, sum(not (isinstance(batch, FileBatch) and batch.is_pinned) for batch in batches))
    if jobs <= 1:
        yield from (_check(checker, batch, record, done.get(str(batch), ()), progress) for batch in batches)
        return
    # JAX's threads do not survive a fork.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), Worker.start, (checker.settings, progress))
    before = set(multiprocessing.active_children())
    try:
        for each in as_completed(
            [pool.submit(Worker.check, batch, record, done.get(str(batch), ())) for batch in batches]
        ):
            yield each.result()
    except BaseException:
        for worker in set(multiprocessing.active_children()) - before:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _check(checker: Checker, batch: Batch, record: Path, done: Done, progress: Progress) -> CheckedBatch:
    prepared = checker.prepare(batch)
    progress.add(selected=prepared.batch.selected, batches=1)
    with Recorder(record, progress.add) as recorder:
        checker.check(prepared, recorder.add, done)
    return replace(prepared.batch, notes=prepared.batch.notes + checker.notes)


class Worker:
    """The state of a worker process. It leaves when the main process says so or is gone."""

    settings: Settings
    progress: Progress
    checker: Checker | None = None
    is_checking = False

    @classmethod
    def start(cls, settings: Settings, progress: Progress) -> None:
        cls.settings, cls.progress = settings, progress
        for from_the_terminal in (signal.SIGINT, signal.SIGHUP):
            signal.signal(from_the_terminal, lambda *_: None)
        signal.signal(signal.SIGTERM, cls._leave)
        atexit.register(cls._close)
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        threading.Thread(target=cls._leave_with_parent, daemon=True).start()

    @classmethod
    def check(cls, batch: Batch, record: Path, done: Done) -> CheckedBatch:
        try:
            cls.is_checking = True
            cls.checker = cls.checker or Checker(cls.settings)
            return _check(cls.checker, batch, record, done, cls.progress)
        except KeyboardInterrupt:
            os._exit(1)
        finally:
            cls.is_checking = False

    @classmethod
    def _leave(cls, *_: object) -> None:
        """A batch is unwound first, so that the rows in hand are written."""
        if not cls.is_checking:
            os._exit(1)
        cls.is_checking = False
        raise KeyboardInterrupt

    @staticmethod
    def _leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        wait([parent.sentinel])
        os._exit(1)

    @classmethod
    def _close(cls) -> None:
        if cls.checker:
            cls.checker.close()
        gc.freeze()  # Python's last collection would keep the run waiting for a second
