"""LiteRT in a process of its own. It is given a .tflite file and its inputs, and gives back shapes and values."""

import sys
from importlib.util import find_spec
from typing import Any, cast

import msgspec
import numpy as np
from numpy.typing import DTypeLike

from cases.case import Status
from conformance.runtimes.child import DEFAULT_TIMEOUT, JobFailed, TargetUnavailable
from conformance.runtimes.worker import Worker
from reference.hal import Array

INSTALL = 'run `pip install ".[litert]"` in the checkout, or `pip install ai-edge-litert`'


def require_litert() -> None:
    """Raise TargetUnavailable, which says how to install it, unless LiteRT is there."""
    if not sys.modules.get("ai_edge_litert") and not find_spec("ai_edge_litert"):
        raise TargetUnavailable(f"LiteRT is not installed: {INSTALL}")


class Job(msgspec.Struct):
    """One file to run. Tensors are named by their places in the file."""

    flatbuffer: bytes
    xnnpack: bool
    executions: list[dict[int, Array]]
    """The inputs on which one interpreter is invoked, in turn. Only the last one's results count."""
    outputs: list[int]
    optimized: bool = False
    """Without XNNPACK, it takes the optimized kernels and not the reference ones."""


class Outcome(msgspec.Struct):
    """The shapes of all the file's tensors, and the values of the job's outputs."""

    shapes: dict[int, tuple[int, ...]]
    arrays: dict[int, Array]
    """In LiteRT's types, which a few kernels choose whatever the file says. An empty one is left out."""

    def values(self, place: int, type: DTypeLike) -> Array:
        """An output's bytes, as a flat array of the type that the file declares."""
        return np.frombuffer(self.arrays[place].tobytes() if place in self.arrays else b"", type)


class LitertFailed(JobFailed):
    """It was LiteRT that failed, and not a converter under test."""


class Litert(Worker):
    """It first runs `warm_up`, a harmless job, so that LiteRT does not set itself up for every other."""

    def __init__(self, warm_up: Job, timeout: float = DEFAULT_TIMEOUT, memory_limit: int = 0) -> None:
        loader = "conformance.runtimes.litert_worker:Jobs"
        super().__init__(loader, warm_up, timeout=timeout, memory_limit=memory_limit, loads="LiteRT")

    def call(self, method: str, *arguments: object) -> Any:
        try:
            return super().call(method, *arguments)
        except JobFailed as failure:
            raise LitertFailed(failure.status, "LiteRT " * (failure.status is Status.CRASH) + str(failure)) from None

    def run(self, job: Job) -> Outcome:
        """Raises LitertFailed."""
        return cast(Outcome, self.call("run", job))

    def run_somehow(self, job: Job) -> tuple[Outcome, bool]:
        """With the optimized kernels if the reference ones refuse it, as with blockwise weights. Says if they did."""
        try:
            return self.run(job), False
        except LitertFailed as failure:
            if job.xnnpack or failure.status is not Status.UNSUPPORTED:
                raise
            return self.run(msgspec.structs.replace(job, optimized=True)), True
