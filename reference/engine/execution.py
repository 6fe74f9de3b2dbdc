"""Running one model, as a coroutine that pauses at each kernel call. `solver.py` explains why."""

from collections.abc import Generator, Sequence, Set
from dataclasses import replace
from typing import TypeAlias

from reference.encoding import decode, encode
from reference.engine import accuracy
from reference.engine.accuracy import Noise
from reference.engine.inference import settle
from reference.engine.programs import Launch
from reference.engine.tracing import Computation, check_size, trace
from reference.hal import (
    Array,
    Call,
    Hal,
    InvalidModel,
    LimitExceeded,
    Operand,
    Plan,
    feed,
    is_complete,
    limits,
    require,
)
from reference.kernels import KERNELS
from reference.kernels.base import Kernel, Results, arrange
from reference.solution import Contract

SHORT_LOOP = 8

Running: TypeAlias = Generator[Launch, Results, list[Operand]]
"""Yields each kernel call that it needs, is sent that call's results, and returns operands that hold values."""


class Execution:
    """One run of a model, and what it learns on the way about how exact its results are.

    With `noise`, the run is disturbed as a target's rounding might disturb it. With `wanted`, it computes only those
    operands of the main graph, and what it takes to know the others' shapes and the model's validity.
    """

    def __init__(
        self, plan: Plan, hal: Hal, contract: Contract, noise: Noise | None = None, wanted: Set[int] | None = None
    ) -> None:
        self.wanted = wanted
        self.plan, self.hal, self.contract, self.noise = plan, hal, contract, noise
        self.relaxed = plan.graph.relaxed or contract.is_half
        self.defined_under = frozenset(Hal)
        """The HAL versions that define every value computed so far."""
        self.rounded: dict[int, accuracy.Rounding] = {}
        """How each operand of the main graph that is not exact came to be rounded."""
        self.spreads_error = False
        """Whether some operation has read a rounded result."""
        self._elements = 0
        self._iterations = 0

    def run(self, operands: list[Operand], plan: Plan | None = None) -> Running:
        """Given a graph's operands with its inputs fed, return them all with their values. `plan` is a subgraph's."""
        plan, operands = plan or self.plan, list(operands)
        for step in plan.steps:
            try:
                op = Call(step, operands, self.hal)
                if plan is self.plan:
                    self.spreads_error |= not self.rounded.keys().isdisjoint(step.operation.inputs)
                results = yield from self._operate(op, plan)
                for index, result in zip(step.operation.outputs, results, strict=True):
                    operands[index] = settle(operands[index], result.shape, index).replace(data=result.data)
            except InvalidModel as error:
                raise error.within(step) from None
            except LimitExceeded as error:
                raise LimitExceeded(f"{step}: {error}") from None
        return operands

    def _operate(self, op: Call, plan: Plan) -> Running:
        if op.operator == "IF":
            return self._call(op.then_branch if op.condition.data[0] else op.else_branch, op.inputs)
        if op.operator == "WHILE":
            return self._loop(op)
        return self._launch(op, KERNELS[op.operator], plan)

    def _call(self, subgraph: int, arguments: Sequence[Operand]) -> Running:
        plan, held = self.plan.referenced[subgraph], self._elements
        operands = yield from self.run(feed(plan.graph, [argument.data for argument in arguments]), plan)
        self._elements = held
        return [operands[index] for index in plan.graph.outputs]

    def _loop(self, op: Call) -> Running:
        state = list(op.inputs)
        while True:
            (goes_on,) = yield from self._call(op.condition, state)
            assert goes_on.data is not None
            if not goes_on.data[0]:
                return state[: len(op.outputs)]
            self._iterations += 1
            limits.check(self._iterations, limits.LOOP_ITERATIONS, "loop iterations")
            carried = yield from self._call(op.body, state)
            state[: len(carried)] = carried

    def _launch(self, op: Call, kernel: Kernel, plan: Plan) -> Running:
        computation = Computation.of(op)
        traced = trace(computation)
        check_size(traced)
        self._elements += traced.elements
        limits.check(self._elements, limits.TOTAL_ELEMENTS, "elements in all tensors")

        def read(operand: Operand) -> Array:
            values: Array = decode(operand, kernel.stored)
            return self.noise.on_operand(values, operand, op, kernel, traced.notes) if self.noise else values

        is_wanted = (
            self.wanted is None or plan is not self.plan or not self.wanted.isdisjoint(op.step.operation.outputs)
        )
        if not is_wanted and all(map(is_complete, traced.shapes)):
            if checks := len(traced.notes.checked):
                _require_checks((yield Launch(computation.as_far_as(checks), arrange(op, read))))
            return [output.replace(shape=shape) for output, shape in zip(op.outputs, traced.shapes, strict=True)]
        results = yield Launch(computation, arrange(op, read), repeats=self._iterations > SHORT_LOOP)
        exact = results.outputs
        if results.count is not None:
            exact = [padded[: int(results.count)] for padded in exact]
        outputs = [o.holding(encode(values, o, kernel.stored)) for values, o in zip(exact, op.outputs, strict=True)]
        first_input = op.given[0][1]
        allowed = [self.contract.accuracy_of(op.operator, first_input, output) for output in outputs]
        if self.noise:
            for number, index in enumerate(op.step.operation.outputs):
                if self._is_read_again(index, plan):
                    outputs[number] = self.noise.on_result(outputs[number], op, kernel, allowed[number])
            return outputs
        self._take_note(op, kernel, results, outputs)
        for index, values, output, own in zip(op.step.operation.outputs, exact, outputs, allowed, strict=True):
            if own or accuracy.rounds(op, kernel, output):
                if plan is self.plan:
                    rounding = accuracy.Rounding.of(op, kernel, output, values, traced.notes, self.relaxed)
                    drift = None if self.spreads_error else rounding.drift
                    self.rounded[index] = replace(rounding, drift=drift, accuracy=own)
                else:
                    self.spreads_error = True
        return outputs

    def _is_read_again(self, index: int, plan: Plan) -> bool:
        return plan is not self.plan or index in plan.read

    def _take_note(self, op: Call, kernel: Kernel, results: Results, outputs: list[Operand]) -> None:
        _require_checks(results)
        for happened, since in zip(results.undefined, results.notes.defined_from, strict=True):
            if happened.any():
                self.defined_under &= {hal for hal in Hal if since and hal >= since}
        if not accuracy.is_within_float_rules(op, kernel, outputs, self.relaxed):
            self.defined_under = frozenset()


def _require_checks(results: Results) -> None:
    for holds, constraint in zip(results.checks, results.notes.checked, strict=True):
        require(holds.all(), constraint, "an input's values are out of range")
