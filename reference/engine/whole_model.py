"""A whole model as one program, in which XLA may fuse operations."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

from reference.encoding import decode, encode
from reference.engine.inference import infer
from reference.hal import Array, Call, Hal, Model, feed, plan_of
from reference.kernels import KERNELS
from reference.kernels.base import arrange


def jit(model: Model) -> Callable[..., list[Array]]:
    """A function from the model's inputs to its outputs. Raises ValueError for a model that cannot be one program."""
    plan = plan_of(model)
    attributes = {index for step in plan.steps for parameter, index in step.named_inputs() if parameter.is_attribute}
    if not attributes.isdisjoint(model.inputs):
        raise ValueError("a model whose parameters are inputs cannot be one program; use evaluate()")

    @jax.jit
    def program(*inputs: Any) -> list[Any]:
        operands = feed(model, inputs)
        if infer(plan, operands, Hal.AIDL3).needs_values:
            raise ValueError("a model whose shapes or validity depend on values cannot be one program; use evaluate()")
        for step in plan.steps:
            op, kernel = Call(step, operands), KERNELS[step.operation.type]
            tensors = arrange(op, partial(decode, stored=kernel.stored, floats=np.float32))
            results = kernel.jitted(kernel.setup(op), tensors)
            for index, values in zip(step.operation.outputs, results.outputs, strict=True):
                operands[index] = operands[index].holding(encode(values, operands[index], kernel.stored))
        return [operands[index].data for index in model.outputs]

    def run(*inputs: Array) -> list[Array]:
        with jax.enable_x64(True):
            return [np.asarray(output) for output in program(*inputs)]

    return run
