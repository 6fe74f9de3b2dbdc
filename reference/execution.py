"""Running one model. It yields each kernel launch and is sent the results, so that many models run side by side."""

from collections.abc import Generator, Sequence
from typing import TypeAlias

from reference import accuracy
from reference.accuracy import Noise
from reference.encoding import decode, encode
from reference.hal import Array, Call, Hal, InvalidModel, LimitExceeded, Operand, Plan, feed, limits, require
from reference.inference import settle
from reference.kernel import Kernel, Results, arrange
from reference.kernels import KERNELS
from reference.programs import Launch
from reference.tracing import Computation, check_size, trace

Running: TypeAlias = Generator[Launch, Results, list[Operand]]


class Execution:
    def __init__(self, plan: Plan, hal: Hal, noise: Noise | None = None) -> None:
        self.plan, self.hal, self.noise = plan, hal, noise
        self.defined_under = frozenset(Hal)
        self.rounded: dict[int, accuracy.Rounding] = {}
        """How each operand of the main graph that is not exact came to be rounded."""
        self.spreads_error = False
        self._elements = 0
        self._iterations = 0

    def run(self, operands: list[Operand], plan: Plan | None = None) -> Running:
        """The graph's operands, all holding their values."""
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

        results = yield Launch(computation, arrange(op, read), repeats=self._iterations > 8)
        rows = slice(None if results.count is None else int(results.count))
        exact = [values if results.count is None else values[rows] for values in results.outputs]
        outputs = [o.holding(encode(values, o, kernel.stored)) for values, o in zip(exact, op.outputs, strict=True)]
        if self.noise:
            return [self.noise.on_result(o, op, kernel) if self._is_read_again(at, plan) else o
                    for at, o in zip(op.step.operation.outputs, outputs, strict=True)]  # fmt: skip
        self._take_note(op, kernel, results, outputs)
        for index, values, output in zip(op.step.operation.outputs, exact, outputs, strict=True):
            if accuracy.rounds(op, kernel, output):
                if plan is self.plan:
                    self.rounded[index] = accuracy.Rounding.of(op, output, None if kernel.stored else values)
                else:
                    self.spreads_error = True
        return outputs

    def _is_read_again(self, index: int, plan: Plan) -> bool:
        return plan is not self.plan or index in plan.read

    def _take_note(self, op: Call, kernel: Kernel, results: Results, outputs: list[Operand]) -> None:
        for holds, constraint in zip(results.checks, results.notes.checked, strict=True):
            require(holds.all(), constraint, "an input's values are out of range")
        for happened, since in zip(results.undefined, results.notes.defined_from, strict=True):
            if happened.any():
                self.defined_under &= {hal for hal in Hal if since and hal >= since}
        if not accuracy.is_within_float_rules(op, kernel, outputs, self.plan.graph.relaxed):
            self.defined_under = frozenset()
