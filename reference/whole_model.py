"""A whole model as one program, in which XLA may fuse operations."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from reference.encoding import decode, encode
from reference.hal import Array, Call, Hal, Model, feed, plan_of
from reference.inference import infer
from reference.kernel import arrange
from reference.kernels import KERNELS


def jit(model: Model) -> Callable[..., list[Array]]:
    plan = plan_of(model)
    settings = {
        index
        for step in plan.steps
        for p, index in zip(step.inputs, step.operation.inputs, strict=True)
        if p.is_setting
    }
    if any(model.operands[index].data is None and index in model.inputs for index in settings):
        raise ValueError("a model whose parameters are inputs cannot be one program; use evaluate()")

    @jax.jit
    def program(*inputs: Any) -> list[Any]:
        operands = feed(model, inputs)
        if infer(plan, operands, Hal.AIDL3).needs_values:
            raise ValueError("a model whose shapes or validity depend on values cannot be one program; use evaluate()")
        for step in plan.steps:
            op, kernel = Call(step, operands), KERNELS[step.operation.type]
            tensors = arrange(op, lambda operand, stored=kernel.stored: decode(operand, stored, np.float32))  # type: ignore[misc]
            for index, values in zip(
                step.operation.outputs, kernel.jitted(kernel.setup(op), tensors).outputs, strict=True
            ):
                operands[index] = operands[index].holding(encode(values, operands[index], kernel.stored))
        return [operands[index].data for index in model.outputs]

    def run(*inputs: Array) -> list[Array]:
        with jax.enable_x64(True):
            return [np.asarray(output) for output in program(*inputs)]

    return run
