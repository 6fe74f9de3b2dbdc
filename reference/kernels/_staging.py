"""A kernel is traced flat, with nested jits off. These keep a part of one whole."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import jax

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def scan(
    step: Callable[[Result, Any], tuple[Result, Any]], initial: Result, inputs: Any, reverse: bool = False
) -> tuple[Result, Any]:
    """As `lax.scan`, which would be unrolled: the last state, and each step's output."""
    with jax.disable_jit(False):
        return jax.lax.scan(jax.disable_jit()(step), initial, inputs, reverse=reverse)  # noqa: TID251


def reused(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a function of tensors that a kernel calls many times on the same shapes. It is traced and lowered once."""
    return jax.disable_jit(False)(jax.jit(jax.disable_jit()(function)))
