"""LiteRT as a target: each case is written as a .tflite model, and run with the reference kernels or XNNPACK."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from cases.capabilities import UNDECLARED
from cases.case import Answer, Original, Output, Request, Status
from conformance.runtimes.child import TargetUnavailable
from conformance.runtimes.litert import Job, Litert, LitertFailed
from conformance.targets.base import Target, version_of
from conformance.targets.recent import Recent
from conformance.tflite.exporting.jobs import are_alike, run_subgraph, warm_up_job
from conformance.tflite.importing.flatbuffer import unpack
from conformance.tflite.writer import Export, Inexpressible, fingerprint, undeclared
from reference.hal import (
    Builder,
    Call,
    Constraint,
    Hal,
    Inputs,
    InvalidModel,
    LimitExceeded,
    Operand,
    Plan,
    feed,
    format_shape,
    validate,
)

Results = dict[int, Operand]
"""What LiteRT made of each operand that an operation writes."""


class LitertTarget(Target):
    """Validates each model as a driver must, and leaves shapes and values to LiteRT."""

    by_nature = replace(UNDECLARED, executions=True, validates=False, tflite_files=True)
    xnnpack = False

    def start_within(self, timeout: float, memory_limit: int) -> None:
        self._litert, self._recent = Litert(warm_up_job(), timeout, memory_limit), Recent[Results | Answer]()
        builder = Builder()
        model, inputs = builder.finish(builder.add("RELU", input=np.ones(1, np.float32)))
        answer = self.answer(Request(Hal.V1_3, model, inputs))
        if answer.status is not Status.OK:
            self.close()
            raise TargetUnavailable(f"LiteRT is installed, but does not work: {answer.message}")

    def describe(self) -> str:
        kernels = "XNNPACK, and the optimized kernels for what it declines" if self.xnnpack else "the reference kernels"
        return f"LiteRT {version_of('ai-edge-litert')} with {kernels}"

    def answer(self, request: Request) -> Answer:
        if request.original:
            original, later = request.original, [each.inputs for each in request.then]
            first, *then = (self._run_original(original, later[:count]) for count in range(len(later) + 1))
            return first.replace(then=tuple(then))
        first = self._answer(request)
        if first.status is not Status.OK or request.inputs is None:
            return first
        history, then = [request.inputs], []
        for execution in request.then:
            if execution.output_bytes is None:
                then.append(self._answer(request.replace(inputs=execution.inputs), history))
            else:
                then.append(Answer(Status.UNSUPPORTED, message="LiteRT has output buffers of its own"))
            if then[-1].status is Status.OK:
                history.append(execution.inputs)
        return first.replace(then=tuple(then))

    def _run_original(self, original: Original, later: Sequence[Inputs]) -> Answer:
        """The last of these executions."""
        further = ({at: a for at, a in zip(original.inputs, each, strict=True) if a is not None} for each in later)
        job = Job(original.path.read_bytes(), self.xnnpack, [original.inputs, *further], list(original.outputs))
        try:
            outcome, _ = self._litert.run_somehow(job)
        except LitertFailed as error:
            return error.answer
        tensors = unpack(job.flatbuffer).graph(0).tensors
        arrays = {at: outcome.values(at, tensors[at].type.lower()) for at in original.outputs}
        return Answer(Status.OK, tuple(Output(outcome.shapes[at] or (1,), arrays[at]) for at in original.outputs))

    def _answer(self, request: Request, history: Sequence[Inputs] = ()) -> Answer:
        """One execution, on an interpreter that has been invoked on the inputs in `history`."""
        try:
            plan, operands = validate(request.model, request.hal), feed(request.model, request.inputs)
            _check_operations(plan, operands, request.hal)
            earlier = [feed(request.model, inputs) for inputs in history]
            results = self._run(plan, operands, earlier) if earlier else self._recall_or_run(request, plan, operands)
            if isinstance(results, Answer):
                return results
            _check_results(plan, operands, results, request.hal)
        except InvalidModel as error:
            return Answer(Status.INVALID, message=str(error), is_screened=True)
        except LimitExceeded as error:
            return Answer(Status.UNSUPPORTED, message=str(error))
        outputs = [results[index] for index in request.model.outputs]
        has_values = request.want == "values" and request.inputs is not None
        return Answer(Status.OK, tuple(Output(o.shape, o.data if has_values else None) for o in outputs))

    def _recall_or_run(self, request: Request, plan: Plan, operands: Sequence[Operand]) -> Results | Answer:
        """One model is asked under several HAL versions and declared shapes, of which LiteRT sees neither."""
        return self._recent.result(fingerprint(plan, operands), request, lambda: self._run(plan, operands))

    def _export(self, plan: Plan, operands: Sequence[Operand]) -> Export:
        export = Export(plan, undeclared(operands), self._litert)
        if self.xnnpack:
            export.fill_in_shapes()  # from which it chooses the nodes that it takes
        return export

    def _run(
        self, plan: Plan, operands: Sequence[Operand], earlier: Sequence[Sequence[Operand]] = ()
    ) -> Results | Answer:
        try:
            export, graphs = self._export(plan, operands), [self._export(plan, each).graph for each in earlier]
            if not all(are_alike(graph, export.graph, resized=True) for graph in graphs):
                raise Inexpressible("these inputs need another .tflite file than the first ones")
            tensors = run_subgraph(self._litert, export.graph, self.xnnpack, graphs)
        except Inexpressible as error:
            return Answer(Status.UNSUPPORTED, message=str(error))
        except LitertFailed as error:
            return error.answer
        written = (index for operation in plan.graph.operations for index in operation.outputs)
        return {index: tensors[export.indices[index]] for index in written}

    def close(self) -> None:
        self._litert.close()


class XnnpackTarget(LitertTarget):
    """LiteRT as an application runs it."""

    xnnpack = True


def _check_operations(plan: Plan, operands: Sequence[Operand], hal: Hal) -> None:
    for step in plan.steps:
        try:
            Call(step, operands, hal)
        except InvalidModel as error:
            raise error.within(step) from None


def _check_results(plan: Plan, operands: Sequence[Operand], results: Results, hal: Hal) -> None:
    """LiteRT overwrites a declared shape without a word, where a driver must compare it."""
    for index, result in results.items():
        if not operands[index].admits(result.shape):
            declared, inferred = format_shape(operands[index].shape), format_shape(result.shape)
            detail = f"operand {index} is declared {declared}, and LiteRT infers {inferred}"
            raise InvalidModel(Constraint.DECLARED_SHAPE, detail)
    if len(plan.steps) > 1:
        _check_operations(plan, [results.get(index, operand) for index, operand in enumerate(operands)], hal)
