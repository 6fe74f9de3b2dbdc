"""LiteRT in a process of its own. It is given a .tflite file and its inputs, and gives back shapes and values."""

import sys
import tempfile
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

import msgspec
import numpy as np

from cases.case import Status
from conformance.runtimes.child import DEFAULT_TIMEOUT, TargetUnavailable
from conformance.runtimes.worker import JobFailed, Worker
from reference.hal import Array

EVERY_TENSOR_KEPT = "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
"""The optimized kernels. XNNPACK would keep the intermediates to itself."""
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


class FileJob(msgspec.Struct):
    """A file as an application runs it, resized to its inputs. Arrays pass through `folder`, as INDEX.npy."""

    path: str
    folder: str
    inputs: list[int]
    wanted: list[int]
    signature: str | None = None
    """It runs this signature's graph, and not the main one."""
    kernels: str = EVERY_TENSOR_KEPT
    """One of LiteRT's OpResolverTypes."""


class Outcome(msgspec.Struct):
    """The shapes of all the file's tensors, and the values of the job's outputs."""

    shapes: dict[int, tuple[int, ...]]
    data: dict[int, bytes]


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

    def run_file(self, path: Path, inputs: Mapping[int, Array], wanted: Iterable[int], **how: Any) -> dict[int, Array]:
        """The values of the wanted tensors, but for those that LiteRT never fills. `how` is as in FileJob."""
        with tempfile.TemporaryDirectory(prefix="nnconform-") as folder:
            for index, array in inputs.items():
                np.save(Path(folder, str(index)), array)
            job = FileJob(str(path.resolve()), folder, list(inputs), list(wanted), **how)
            return {index: np.load(Path(folder, f"{index}.npy")) for index in self.call("run_file", job)}
