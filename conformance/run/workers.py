"""Checking batches on several cores."""

import atexit
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing.connection import wait

from cases.batches import Batch, FileBatch
from cases.formats.reading import BadInput
from conformance.run.checking import Checker
from conformance.run.results import BatchResult, CheckedBatch
from conformance.run.settings import Settings
from conformance.runtimes.child import kill_all_children

_checker: Checker | None = None


def all_cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_all(batches: Sequence[Batch], checker: Checker, jobs: int) -> Generator[BatchResult, None, None]:
    """Results as they come. A lost worker raises BrokenProcessPool."""
    # Starting a worker takes longer than checking a pinned file.
    jobs = min(jobs, sum(not (isinstance(batch, FileBatch) and batch.is_pinned) for batch in batches))
    if jobs <= 1:
        yield from (_check_unless_refused(checker, batch) for batch in batches)
        return
    # JAX's threads do not survive a fork.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
    before = set(multiprocessing.active_children())
    try:
        for done in as_completed([pool.submit(_check, batch, checker.settings) for batch in batches]):
            yield done.result()
    except BaseException:
        for worker in set(multiprocessing.active_children()) - before:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """A worker leaves when the main process says so or is gone, and takes its targets' processes with it."""
    for from_the_terminal in (signal.SIGINT, signal.SIGHUP):
        signal.signal(from_the_terminal, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda *_: _leave())
    atexit.register(_close)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([parent.sentinel])
    os.kill(os.getpid(), signal.SIGTERM)


def _close() -> None:
    if _checker:
        _checker.close()
    gc.freeze()  # Python's last collection would keep the run waiting for a second


def _leave() -> None:
    kill_all_children()
    os._exit(1)


def _check(batch: Batch, settings: Settings) -> BatchResult:
    global _checker
    _checker = _checker or Checker(settings)
    try:
        return _check_unless_refused(_checker, batch)
    finally:
        sys.stdout.flush()


def _check_unless_refused(checker: Checker, batch: Batch) -> BatchResult:
    """A model that cannot be read does not keep the others from being checked."""
    try:
        return checker.check(batch)
    except BadInput as refusal:
        if not str(batch).lower().endswith(".tflite"):
            raise
        return BatchResult(CheckedBatch(str(batch), "", [], refused=str(refusal)), 0, {}, [], [], [], [], [])
