"""A target for any converter that reads .tflite files. docs/tflite-targets.md is its manual."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from cases.capabilities import UNDECLARED
from cases.case import Answer, Output, Request, Status
from conformance.converter import POLICIES, Unsupported, convert
from conformance.runtimes.child import DEFAULT_TIMEOUT, Child, ChildFailed
from conformance.runtimes.launching import python_command
from conformance.runtimes.litert import Litert, LitertFailed
from conformance.targets.base import Target
from conformance.targets.recent import Recent
from conformance.targets.tflite.messages import Job, Outcome, Packed
from conformance.tflite.exporting.flatbuffer import pack
from conformance.tflite.exporting.jobs import warm_up_job
from conformance.tflite.exporting.subgraph import Subgraph
from conformance.tflite.writer import Export, Inexpressible, fingerprint, undeclared
from reference.hal import Array, InvalidModel, LimitExceeded, Operand, Plan, feed, is_complete, plan_of


@contextlib.contextmanager
def declining(*errors: type[Exception]) -> Iterator[None]:
    """Within it, these exceptions mean that the converter does not support the model. Name none for all."""
    declines = errors or (Exception,)
    try:
        yield
    except declines as error:
        raise NotImplementedError(str(error)) from error


class TfliteTarget(Target):
    """Subclass it and give `run`. That is called in another process, on an instance made without arguments."""

    infers_shapes = False
    """Where a case leaves an output's shape unknown, the file leaves out those of the outputs that no node reads."""
    forks = True
    """Each case gets a fork of the loaded process. A library whose threads are running cannot be forked."""
    relaxed = False
    """While `run` is called: whether the case lets float32 be computed in float16."""
    by_nature = replace(UNDECLARED, validates=False, tflite_files=True)
    _timeout, _memory_limit = DEFAULT_TIMEOUT, 0

    def load(self) -> None:
        """Set up what every case needs. It is called once in the process that calls `run`."""

    def run(self, file: Path, inputs: list[Array]) -> Sequence[Array]:
        """The file's outputs, in its order. NotImplementedError declines the model, and any other is a failure."""
        raise TypeError(f"{type(self).__name__} has no method run")

    def rewrite(self, graph: Subgraph) -> None:
        """For our own targets: change the graph to forms that the converter reads. Raises Inexpressible."""

    def start_within(self, timeout: float, memory_limit: int) -> None:
        self._timeout, self._memory_limit = timeout, memory_limit
        try:
            self._litert.start()
            self._worker.start()
        except BaseException:
            self.close()
            raise

    def answer(self, request: Request) -> Answer:
        if original := request.original:
            return self._ask(
                Job(original.path.read_bytes(), list(map(Packed.of, original.inputs.values()))), least_rank=1
            )
        if request.inputs is None:
            return Answer(Status.UNSUPPORTED, message="a .tflite converter is only asked to run a model")
        try:
            convert(request.model, POLICIES[request.hal], request.inputs)
        except (InvalidModel, Unsupported, LimitExceeded) as error:
            message = f"only a valid model is written as a file: {error}"
            return Answer(Status.UNSUPPORTED, message=message, is_screened=isinstance(error, InvalidModel))
        plan, operands = plan_of(request.model), feed(request.model, request.inputs)
        is_dynamic = any(not is_complete(operands[index].shape) for index in request.model.outputs)
        key = fingerprint(plan, operands), self.infers_shapes and is_dynamic, request.model.relaxed
        return self._recent.result(key, request, lambda: self._write_and_run(plan, operands, hides_shapes=key[1]))

    def close(self) -> None:
        self._opened.close()

    def _write_and_run(self, plan: Plan, operands: Sequence[Operand], hides_shapes: bool) -> Answer:
        try:
            graph = self._graph(plan, operands, hides_shapes)
        except (Inexpressible, InvalidModel) as error:
            return Answer(Status.UNSUPPORTED, message=str(error))
        except LitertFailed as error:
            return Answer(Status.UNSUPPORTED, message=f"LiteRT, which gives the file its shapes, fails: {error}")
        return self._ask(Job(pack(graph), [Packed.of(graph.values(each)) for each in graph.inputs], plan.graph.relaxed))

    def _ask(self, job: Job, least_rank: int = 0) -> Answer:
        try:
            outcome = msgspec.json.decode(self._worker.ask(msgspec.json.encode(job)), type=Outcome)
        except ChildFailed as failure:
            return Answer(Status.TIMEOUT if failure.timed_out else Status.CRASH, message=str(failure))
        outputs = tuple(Output(each.shape or (1,) * least_rank, each.array().ravel()) for each in outcome.outputs)
        return Answer(outcome.status, outputs, outcome.message)

    def _graph(self, plan: Plan, operands: Sequence[Operand], hides_shapes: bool) -> Subgraph:
        if plan.referenced:
            raise Inexpressible("LiteRT, which gives the file its shapes, does not tell those within a subgraph")
        export = Export(plan, undeclared(operands), self._litert)
        export.infer_shapes()
        graph = export.graph
        self.rewrite(graph)
        # An attribute that is a model input has become an option of its node, and nothing reads that input.
        read = {tensor.index for node in graph.nodes for tensor in node.inputs if tensor}
        graph.inputs = [tensor for tensor in graph.inputs if tensor.index in read]
        for tensor in graph.outputs:
            if hides_shapes and tensor.index not in read:
                graph.revise(tensor, shape=None)
        return graph

    # These are made on first use, so that a subclass's `__init__` owes this class nothing.

    @cached_property
    def _opened(self) -> contextlib.ExitStack:
        return contextlib.ExitStack()

    @cached_property
    def _recent(self) -> Recent[Answer]:
        return Recent()

    @cached_property
    def _litert(self) -> Litert:
        return self._opened.enter_context(contextlib.closing(Litert(warm_up_job())))

    @cached_property
    def _worker(self) -> Child:
        folder = self._opened.enter_context(tempfile.TemporaryDirectory(prefix="nnconform-"))
        name = f"{type(self).__module__}:{type(self).__qualname__}"
        command = python_command("conformance.targets.tflite.worker", name, str(self._timeout), folder)
        worker = Child(command, self._timeout, self._memory_limit, loads=self.describe())
        return self._opened.enter_context(contextlib.closing(worker))
