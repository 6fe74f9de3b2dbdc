"""A whole model as one program, in which XLA may fuse operations."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import jax
import numpy as np

from reference.encoding import decode, encode
from reference.engine.inference import infer
from reference.engine.solver import solve_all
from reference.engine.xla_options import WHOLE_MODEL, accepted
from reference.hal import Array, Call, Hal, Lifetime, Model, feed, plan_of
from reference.kernels import KERNELS
from reference.kernels.base import arrange
from reference.solution import Problem, Solution


def _sums_exactly_in_float32(op: Call) -> bool:
    """Whether it is a quantized layer none of whose sums of products can pass 2^24, whatever its input."""
    has_a_filter = "filter" in op.step.signature.parameters
    if not (has_a_filter and op.filter.type.is_quantized and op.filter.lifetime is Lifetime.CONSTANT):
        return False
    sizes = np.abs(op.filter.data.astype(np.int64) - op.filter.zero_point)
    by_filter = np.moveaxis(sizes, -1, 0) if op.operator == "DEPTHWISE_CONV_2D" else sizes
    return bool(255 * by_filter.reshape(len(by_filter), -1).sum(1).max() <= 2**24)


def jit(model: Model) -> Callable[..., list[Array]]:
    """A function from the model's inputs to its outputs."""
    plan = plan_of(model)
    attributes = {index for step in plan.steps for parameter, index in step.named_inputs() if parameter.is_attribute}

    @cache
    def needs_values(*slots: Any) -> bool:
        return not attributes.isdisjoint(model.inputs) or bool(infer(plan, feed(model, slots), Hal.AIDL3).deciding)

    @partial(jax.jit, compiler_options=accepted(WHOLE_MODEL))
    def program(*inputs: Any) -> list[Any]:
        operands = feed(model, inputs)
        for step in plan.steps:
            op, kernel = Call(step, operands), KERNELS[step.operation.type]
            tensors = arrange(op, partial(decode, stored=kernel.stored, floats=np.float32))
            if _sums_exactly_in_float32(op):
                tensors |= {name: tensors[name].astype(np.float32) for name in ("input", "filter")}
            results = kernel.jitted(kernel.setup(op), tensors)
            for index, values in zip(step.operation.outputs, results.outputs, strict=True):
                operands[index] = operands[index].holding(encode(values, operands[index], kernel.stored))
        return [operands[index].data for index in model.outputs]

    def run(*inputs: Array) -> list[Array]:
        with jax.enable_x64(True):
            if not needs_values(*(jax.ShapeDtypeStruct(each.shape, each.dtype) for each in inputs)):
                return [np.asarray(output) for output in program(*inputs)]
        (solution,) = solve_all([Problem(model, inputs)])
        if not isinstance(solution, Solution):
            raise solution
        return [output.data for output in solution.outputs if output.data is not None]

    return run
