"""What a TfliteTarget's converter is made to do, within the worker's process."""

import pkgutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from cases.case import Answer, Output, Status
from conformance.runtimes.worker import failure_of, require_intact
from conformance.targets.tflite.base import Prepared, TfliteTarget, left_to_the_cpu
from conformance.tflite.importing.flatbuffer import unpack
from reference.hal import Array


class Jobs:
    def __init__(self, name: str, arguments: Sequence[str], folder: str) -> None:
        self.target: TfliteTarget = pkgutil.resolve_name(name)(*arguments)
        self.file = Path(folder, "model.tflite")
        self.target.load()

    def check(self, content: bytes) -> None:
        self.file.write_bytes(content)
        self.target.check(self.file)

    def answer(self, content: bytes, executions: list[list[Array]], relaxed: bool) -> Answer:
        """The answer to the first execution, with those to the others as its `then`."""
        self.file.write_bytes(content)
        self.target.relaxed = relaxed
        return self._guarded(self._compile if self.target.only_compiles() else lambda: self._run(executions))

    def _compile(self) -> Answer:
        given = {each.builtin for each in unpack(self.file.read_bytes()).graph(0).operators}
        graph = unpack(Path(self.target.compile(self.file)).read_bytes()).graph(0)
        names = [each.builtin for each in graph.operators]
        if left := [name for name in names if name in given or not name.startswith("custom")]:
            raise left_to_the_cpu(left)
        return Answer(Status.OK, tuple(Output(graph.tensors[index].shape) for index in graph.outputs))

    def _run(self, executions: list[list[Array]]) -> Answer:
        prepared = self.target.prepare(self.file)
        first = _execute(prepared, executions[0])
        return first.replace(then=tuple(self._guarded(partial(_execute, prepared, each)) for each in executions[1:]))

    def _guarded(self, work: Callable[[], Answer]) -> Answer:
        try:
            return work()
        except Exception as error:
            failure = failure_of(error)
            # The folder differs from run to run, and would make one cause look like many.
            return Answer(failure.status, message=failure.message.replace(f"{self.file.parent}/", ""))


def _execute(prepared: Prepared, inputs: list[Array]) -> Answer:
    lent = [array.copy() for array in inputs]
    outputs = [np.array(each) for each in prepared(list(lent))]  # copied, before a further execution reuses them
    require_intact(inputs, lent)
    return Answer(Status.OK, tuple(Output(each.shape, each.ravel()) for each in outputs))
