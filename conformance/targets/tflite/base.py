"""A target for any converter that reads .tflite files. docs/tflite-targets.md is its manual."""

import contextlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Self, TypeAlias

from msgspec.structs import replace

from cases.capabilities import UNDECLARED
from cases.case import Answer, FurtherExecution, Original, Request, Status
from conformance.converter import POLICIES, Unsupported, convert
from conformance.runtimes.child import DEFAULT_TIMEOUT, JobFailed, TargetUnavailable
from conformance.runtimes.litert import Litert, LitertFailed
from conformance.runtimes.worker import Worker
from conformance.targets.base import Target
from conformance.targets.recent import Recent
from conformance.tflite.exporting.flatbuffer import pack
from conformance.tflite.exporting.jobs import are_alike, warm_up_job
from conformance.tflite.exporting.subgraph import Subgraph
from conformance.tflite.writer import Export, Inexpressible, fingerprint, undeclared
from reference.hal import Array, Inputs, InvalidModel, LimitExceeded, Model, feed, is_complete, plan_of

Prepared: TypeAlias = Callable[[list[Array]], Sequence[Array]]
"""From a file's inputs to its outputs, both in the file's order."""
CAPABILITIES = Path(__file__).with_name("capabilities")
NEEDS_STATIC_SHAPES = "LiteRT does not apply it where a shape depends on values"
"""That refusal alone comes with no error message."""


@contextlib.contextmanager
def declining(*errors: type[Exception]) -> Iterator[None]:
    """Within it, these exceptions mean that the converter does not support the model. Name none for all."""
    declines = errors or (Exception,)
    try:
        yield
    except declines as error:
        raise NotImplementedError(str(error)) from error


def left_to_the_cpu(operators: Iterable[str]) -> NotImplementedError:
    return NotImplementedError(f"it leaves to the CPU: {', '.join(dict.fromkeys(operators)) or 'the model'}")


def options_in(written: Iterable[str]) -> dict[str, str]:
    """Each KEY=VALUE after a target's name. Raises TargetUnavailable."""
    pairs = [each.partition("=") for each in written]
    for key, sign, value in pairs:
        if not (key and sign):
            raise TargetUnavailable(f"the target's option {key + sign + value!r} is not written as KEY=VALUE")
    return {key: value for key, _, value in pairs}


class TfliteTarget(Target):
    """Subclass it and give `run`, `prepare` or `compile`. That is called in another process, on a new instance."""

    infers_shapes = False
    """Where a case leaves an output's shape unknown, the file leaves out those of the outputs that no node reads."""
    resizes = False
    """What it has prepared also takes inputs of other shapes than the file's."""
    forks = True
    """Each case gets a fork of the loaded process. A library whose threads are running cannot be forked."""
    relaxed = False
    """While the converter is called: whether the case lets float32 be computed in float16."""
    needs = "ai_edge_litert", "litert"
    """For our own targets: the module that it imports, and the extra that installs it."""
    by_nature = replace(UNDECLARED, executions=True, validates=False, tflite_files=True)
    _timeout, _memory_limit = DEFAULT_TIMEOUT, 0
    _arguments: Sequence[str] = ()

    def __init_subclass__(cls) -> None:
        if cls.only_compiles():
            cls.by_nature = replace(cls.by_nature, values=False, executions=False)

    @classmethod
    def only_compiles(cls) -> bool:
        return cls.compile is not TfliteTarget.compile

    @classmethod
    def opened(cls, written: str, timeout: float, memory_limit: int) -> Self:
        """For our own targets: one that is made from what follows the colon of its name, cut at each comma."""
        target = cls(*written.split(","))
        target._arguments = written.split(",")
        target.start_within(timeout, memory_limit)
        return target

    def load(self) -> None:
        """Set up what every case needs. It is called once in the converter's process."""

    def check(self, file: Path) -> None:
        """Before any case, raise an exception if the converter cannot work at all. The file is a RELU of `[1]`."""

    def run(self, file: Path, inputs: list[Array]) -> Sequence[Array]:
        """The file's outputs, in its order. NotImplementedError declines the model, and any other is a failure."""
        raise TypeError(f"{type(self).__name__} has no method run, prepare or compile")

    def prepare(self, file: Path) -> Prepared:
        """As `run`, in two steps, so that further executions share the first."""
        return partial(self.run, file)

    def compile(self, file: Path) -> Path:
        """For a converter that runs nothing: the .tflite file that it writes. What it took is custom operators."""
        raise TypeError(f"{type(self).__name__} has no method compile")

    def rewrite(self, graph: Subgraph) -> None:
        """For our own targets: change the graph to forms that the converter reads. Raises Inexpressible."""

    def start_within(self, timeout: float, memory_limit: int) -> None:
        self._timeout, self._memory_limit = timeout, memory_limit
        module, extra = self.needs
        if not find_spec(module):
            raise TargetUnavailable(f'{module} is not installed: run `pip install ".[{extra}]"` in the checkout')
        try:
            self._worker.call("check", warm_up_job().flatbuffer)
            self._litert.start()
        except BaseException as error:
            self.close()
            if isinstance(error, JobFailed):
                raise TargetUnavailable(f"{self.describe()} does not work: {error}") from None
            raise

    def answer(self, request: Request) -> Answer:
        if request.original:
            return self._run_original(request.original, request.then)
        if request.inputs is None:
            return _not_asked("a .tflite converter is only asked to run a model")
        try:
            convert(request.model, POLICIES[request.hal], request.inputs)
        except (InvalidModel, Unsupported, LimitExceeded) as error:
            return _not_asked(f"only a valid model is written as a file: {error}")
        model, inputs = request.model, request.inputs
        plan, operands = plan_of(model), feed(model, inputs)
        hides_shapes = self.infers_shapes and any(not is_complete(operands[index].shape) for index in model.outputs)
        run = partial(self._write_and_run, model, inputs, request.then, hides_shapes)
        if request.then:
            return run()
        return self._recent.result((fingerprint(plan, operands), hides_shapes, model.relaxed), request, run)

    def close(self) -> None:
        self._opened.close()

    def _run_original(self, original: Original, then: Sequence[FurtherExecution]) -> Answer:
        if then and type(self).prepare is TfliteTarget.prepare:
            return _not_asked("it has no method prepare, so it keeps no state between executions")
        later = ([array for array in each.inputs if array is not None] for each in then)
        first = self._ask(original.path.read_bytes(), [list(original.inputs.values()), *later])
        first, *others = (
            answer.replace(outputs=tuple(each.replace(shape=each.shape or (1,)) for each in answer.outputs))
            for answer in (first, *first.then)
        )
        return first.replace(then=tuple(others))

    def _write_and_run(
        self, model: Model, inputs: Inputs, then: Sequence[FurtherExecution], hides_shapes: bool
    ) -> Answer:
        first = self._graph(model, inputs, hides_shapes)
        if isinstance(first, Answer):
            return first
        later = [self._further(first, model, execution, hides_shapes) for execution in then]
        graphs = [first, *(each for each in later if isinstance(each, Subgraph))]
        answer = self._ask(pack(first), [list(map(graph.values, graph.inputs)) for graph in graphs], model.relaxed)
        if answer.status is not Status.OK or self.only_compiles():
            return answer
        answers = iter(answer.then)
        return answer.replace(then=tuple(each if isinstance(each, Answer) else next(answers) for each in later))

    def _further(
        self, first: Subgraph, model: Model, execution: FurtherExecution, hides_shapes: bool
    ) -> Subgraph | Answer:
        if execution.output_bytes is not None:
            return _not_asked("a .tflite converter has output buffers of its own")
        graph = self._graph(model, execution.inputs, hides_shapes)
        if isinstance(graph, Subgraph) and not are_alike(first, graph, self.resizes):
            return _not_asked("these inputs need another .tflite file than the first ones")
        return graph

    def _ask(self, content: bytes, executions: list[list[Array]], relaxed: bool = False) -> Answer:
        try:
            answer: Answer = self._worker.call("answer", content, executions, relaxed)
        except JobFailed as failure:
            return failure.answer
        return answer

    def _graph(self, model: Model, inputs: Inputs, hides_shapes: bool) -> Subgraph | Answer:
        """The graph that is written for these inputs, or why there is none."""
        if model.referenced:
            return _not_asked("LiteRT, which gives the file its shapes, does not tell those within a subgraph")
        try:
            export = Export(plan_of(model), undeclared(feed(model, inputs)), self._litert)
            export.infer_shapes()
            self.rewrite(graph := export.graph)
        except (Inexpressible, InvalidModel) as error:
            return _not_asked(str(error))
        except LitertFailed as error:
            return _not_asked(f"LiteRT, which gives the file its shapes, fails: {error}")
        casts = (node for node in graph.nodes if node.builtin == "CAST")
        if any(each and each.scale for node in casts for each in node.inputs + node.outputs):
            return _not_asked("TFLite leaves open whether a quantized CAST is of the stored values or of the real ones")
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
    def _worker(self) -> Worker:
        folder = self._opened.enter_context(tempfile.TemporaryDirectory(prefix="nnconform-"))
        worker = Worker(
            "conformance.targets.tflite.jobs:Jobs",
            *(f"{type(self).__module__}:{type(self).__qualname__}", self._arguments, folder),
            timeout=self._timeout,
            memory_limit=self._memory_limit,
            loads=self.describe(),
            forks=self.forks,
        )
        return self._opened.enter_context(contextlib.closing(worker))


def _not_asked(reason: str) -> Answer:
    """The converter never sees the case, so it gets neither credit nor blame."""
    return Answer(Status.UNSUPPORTED, message=reason, is_screened=True)
