"""LiteRT in a process of its own. It is given a .tflite file and its inputs, and gives back shapes and values."""

import sys
import tempfile
from collections.abc import Iterable, Mapping
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from conformance.runtimes.child import DEFAULT_TIMEOUT, Child, ChildFailed, TargetUnavailable
from conformance.runtimes.launching import python_command
from reference.hal import Array

EVERY_TENSOR_KEPT = "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
"""The optimized kernels. XNNPACK would keep the intermediates to itself."""
INSTALL = 'run `pip install ".[litert]"` in the checkout, or `pip install ai-edge-litert`'


def require_litert() -> None:
    """Raise TargetUnavailable, which says how to install it, unless LiteRT is there."""
    if not sys.modules.get("ai_edge_litert") and not find_spec("ai_edge_litert"):
        raise TargetUnavailable(f"LiteRT is not installed: {INSTALL}")


class Stage(StrEnum):
    """Where a job ended."""

    PREPARING = "preparing"
    RUNNING = "running"
    DIED = "died"
    TIMED_OUT = "timed out"
    DONE = "done"


class Job(msgspec.Struct, tag=True):
    """One file to run. Tensors are named by their places in the file."""

    flatbuffer: bytes
    xnnpack: bool
    inputs: dict[int, bytes]
    outputs: list[int]
    earlier: list[dict[int, bytes]] = []
    """The inputs on which the same interpreter is invoked first."""


class FileJob(msgspec.Struct, tag=True):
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
    """The shapes of all the file's tensors and the values of the job's outputs, or else a message."""

    stage: Stage
    message: str = ""
    shapes: dict[int, tuple[int, ...]] = {}
    data: dict[int, bytes] = {}


class LitertFailed(Exception):
    """A job did not get to its end."""

    def __init__(self, stage: Stage, message: str) -> None:
        super().__init__(message)
        self.stage = stage


class Litert(Child):
    """The worker. It first runs `warm_up`, a harmless job, so that LiteRT does not set itself up for every other."""

    def __init__(self, warm_up: Job, timeout: float = DEFAULT_TIMEOUT, memory_limit: int = 0) -> None:
        command = python_command(
            "conformance.runtimes.litert_worker", str(timeout), msgspec.json.encode(warm_up).decode()
        )
        super().__init__(command, timeout, memory_limit, loads="LiteRT")

    def run(self, job: Job | FileJob) -> Outcome:
        """The outcome of a job that was done. Raises LitertFailed."""
        try:
            outcome = msgspec.json.decode(self.ask(msgspec.json.encode(job)), type=Outcome)
        except ChildFailed as failure:
            raise LitertFailed(Stage.TIMED_OUT if failure.timed_out else Stage.DIED, str(failure)) from None
        if outcome.stage is not Stage.DONE:
            raise LitertFailed(outcome.stage, outcome.message)
        return outcome

    def run_file(self, path: Path, inputs: Mapping[int, Array], wanted: Iterable[int], **how: Any) -> dict[int, Array]:
        """The values of the wanted tensors, but for those that LiteRT never fills. `how` is as in FileJob."""
        with tempfile.TemporaryDirectory(prefix="nnconform-") as folder:
            for index, array in inputs.items():
                np.save(Path(folder, str(index)), array)
            job = FileJob(str(path.resolve()), folder, list(inputs), list(wanted), **how)
            return {index: np.load(Path(folder, f"{index}.npy")) for index in self.run(job).shapes}
