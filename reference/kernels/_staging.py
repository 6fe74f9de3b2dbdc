"""The exceptions to flat tracing.

Nearly every `jax.numpy` function is wrapped in a `jit` of its own, and tracing those would double a kernel's tracing
time. So a kernel is traced "flat", with nested jits switched off. That has two side effects, which the functions here
undo: JAX unrolls a loop, and traces a function anew each time it is called.
"""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import jax

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def scan(
    step: Callable[[Result, Any], tuple[Result, Any]], initial: Result, inputs: Any, reverse: bool = False
) -> tuple[Result, Any]:
    """`lax.scan`, kept as a loop. It calls `step(state, input)` along the inputs' first axis.

    Gives the last state, and each step's output stacked.
    """
    flat_step = jax.disable_jit()(step)
    with jax.disable_jit(False):
        return jax.lax.scan(flat_step, initial, inputs, reverse=reverse)  # noqa: TID251


def reused(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Decorates a function of tensors that a kernel calls many times on the same shapes, to trace it only once."""
    flat = jax.disable_jit()(function)
    jitted = jax.jit(flat)
    with_jit_switched_on = jax.disable_jit(False)
    return with_jit_switched_on(jitted)
