"""Loops for kernels. A kernel is traced with nested jits off, where JAX's own loops would be unrolled."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax

Carried = TypeVar("Carried")


def scan(
    step: Callable[[Carried, Any], tuple[Carried, Any]], initial: Carried, inputs: Any, reverse: bool = False
) -> tuple[Carried, Any]:
    """As `lax.scan`: the last state, and each step's output."""
    with jax.disable_jit(False):
        return jax.lax.scan(jax.disable_jit()(step), initial, inputs, reverse=reverse)  # noqa: TID251
