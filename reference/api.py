"""The reference as a library."""

from collections.abc import Callable, Sequence
from typing import Any

from reference.hal import Array, Builder, Call, Hal, Inputs, Model, Operand, Shape
from reference.solution import Problem, Refusal, Solution


def solve_all(problems: Sequence[Problem]) -> list[Solution | Refusal]:
    """Solve many problems at once, which is several times faster than one by one. A refusal spoils no other."""
    from reference.engine import solver

    return solver.solve_all(problems)


def solve(problem: Problem) -> Solution:
    """Solve one problem. Raises InvalidModel or LimitExceeded."""
    (solution,) = solve_all([problem])
    if not isinstance(solution, Solution):
        raise solution
    return solution


def evaluate(model: Model, inputs: Inputs, hal: Hal = Hal.AIDL3) -> list[Array]:
    """The stored values of a model's outputs. Raises InvalidModel or LimitExceeded."""
    solution = solve(Problem(model, inputs, hal))
    return [output.data for output in solution.outputs if output.data is not None]


def infer_shapes(model: Model, inputs: Inputs | None = None, hal: Hal = Hal.AIDL3) -> list[Shape]:
    """The shapes of a model's outputs; without inputs, what holds of them for every input."""
    return [output.shape for output in solve(Problem(model, inputs, hal, wants_values=False)).outputs]


def output_shapes(op: Call) -> tuple[Shape, ...]:
    """What is known of one operation's output shapes without running it. Raises InvalidModel."""
    from reference.engine import inference

    return inference.output_shapes(op)


def apply(operator: str, outputs: Sequence[Operand] | int | None = None, **arguments: Any) -> Any:
    """Evaluate one operator on named arguments. Gives an array, or a list if it has several outputs."""
    builder = Builder()
    results = evaluate(*builder.finish(builder.add(operator, outputs, **arguments)))
    return results[0] if len(results) == 1 else results


def jit(model: Model) -> Callable[..., list[Array]]:
    """A whole model as one optimized float32 program, for running it many times.

    One whose shapes, branches or validity depend on values cannot be one program, and runs as in `evaluate`.
    """
    from reference.engine import whole_model

    return whole_model.jit(model)
