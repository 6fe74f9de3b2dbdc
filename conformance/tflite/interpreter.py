"""Running a graph with LiteRT, in a process of its own."""

import sys
from enum import StrEnum
from importlib.util import find_spec

import msgspec
import numpy as np

from conformance.targets.base import DEFAULT_TIMEOUT, TargetUnavailable
from conformance.targets.process import LineProcess, ProcessFailed
from conformance.tflite.exporting.flatbuffer import pack
from conformance.tflite.exporting.graph import Graph, Tensor, shape_of

WORKER = [sys.executable, "-m", "conformance.tflite.interpreter_worker"]
INSTALL = 'run `pip install ".[litert]"` in the checkout, or `pip install ai-edge-litert`'


class Stage(StrEnum):
    """Where a job ended."""

    PREPARING = "preparing"
    RUNNING = "running"
    DIED = "died"
    TIMED_OUT = "timed out"
    DONE = "done"


class Job(msgspec.Struct):
    """Tensors are named by their places in the file."""

    flatbuffer: bytes
    xnnpack: bool
    inputs: dict[int, bytes]
    outputs: list[int]

    @classmethod
    def of(cls, graph: Graph, xnnpack: bool) -> "Job":
        places = graph.places()
        inputs = {places[tensor.index]: _bytes_of(graph.tensors[tensor.index]) for tensor in graph.inputs}
        return cls(pack(graph), xnnpack, inputs, [places[tensor.index] for tensor in graph.outputs])


class Outcome(msgspec.Struct):
    stage: Stage
    message: str = ""
    shapes: dict[int, tuple[int, ...]] = {}
    data: dict[int, bytes] = {}


class LitertFailed(Exception):
    def __init__(self, stage: Stage, message: str) -> None:
        super().__init__(message)
        self.stage = stage


class Interpreter:
    def __init__(self, timeout: float = DEFAULT_TIMEOUT) -> None:
        if not find_spec("ai_edge_litert"):
            raise TargetUnavailable(f"LiteRT is not installed: {INSTALL}")
        self.timeout = timeout
        self._process: LineProcess | None = None

    def run(self, graph: Graph, xnnpack: bool = False) -> list[Tensor]:
        """The graph's tensors with the shapes that LiteRT gives them, and its outputs with their values too.

        An input without values is fed zeros.
        """
        outcome, places = self._ask(Job.of(graph, xnnpack)), graph.places()
        if outcome.stage is not Stage.DONE:
            raise LitertFailed(outcome.stage, outcome.message)
        tensors = list(graph.tensors)
        for index, place in places.items():
            tensors[index] = tensors[index].replace(shape=outcome.shapes[place])
        for output in graph.outputs:
            tensor = tensors[output.index]
            if min(shape_of(tensor), default=0) >= 0:
                data = np.frombuffer(outcome.data.get(places[output.index], b""), tensor.type.dtype)
                tensors[output.index] = tensor.holding(data.reshape(shape_of(tensor)))
        return tensors

    def _ask(self, job: Job) -> Outcome:
        self._process = self._process or LineProcess([*WORKER, str(self.timeout)])
        try:
            (line,) = self._process.exchange([msgspec.json.encode(job)], self.timeout)
        except ProcessFailed as failure:
            self.close()
            return Outcome(Stage.TIMED_OUT if failure.timed_out else Stage.DIED, str(failure))
        except BaseException:
            self.close()
            raise
        return msgspec.json.decode(line, type=Outcome)

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.stop()


def _bytes_of(tensor: Tensor) -> bytes:
    return (np.zeros(shape_of(tensor), tensor.type.dtype) if tensor.data is None else tensor.data).tobytes()
