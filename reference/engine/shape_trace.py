"""A JAX trace that applies each primitive's shape rule, and records no program. It takes half the time of `jit`'s."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import jax
from jax.extend.core import Jaxpr, Primitive, jaxprs_in_params, set_current_trace, subjaxprs


class ShapeTracer(jax.core.Tracer):  # type: ignore[type-arg]
    """An array that has only a shape and a type."""

    __slots__ = ()


class ShapeTrace(jax.core.Trace):
    """It also measures what computing the same would take."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.equations = 0
        self._shapes: set[tuple[int, ...]] = set()

    @property
    def largest_array(self) -> int:
        """In elements. No extent may be a symbol."""
        return max(map(math.prod, self._shapes))

    def array(self, abstract: jax.core.ShapedArray) -> ShapeTracer:
        self._shapes.add(abstract.shape)
        return ShapeTracer(self, abstract)

    def stage_value(self, value: Any) -> ShapeTracer:
        return ShapeTracer(self, jax.typeof(value))

    def process_primitive(self, primitive: Primitive, arguments: Sequence[Any], parameters: dict[str, Any], /) -> Any:
        results, equations = _rule(primitive, *map(jax.typeof, arguments), **parameters)
        self.equations += equations
        return list(map(self.array, results)) if primitive.multiple_results else self.array(results)

    def process_call(self, primitive: Any, function: Any, arguments: Sequence[Any], *_: Any, **__: Any) -> Any:
        with set_current_trace(self):
            return function.call_wrapped(*arguments)

    def process_custom_jvp_call(self, primitive: Any, function: Any, *derivatives_and_arguments: Any, **_: Any) -> Any:
        return self.process_call(primitive, function, derivatives_and_arguments[-1])

    process_custom_vjp_call = process_custom_jvp_call


@lru_cache(maxsize=4096, typed=True)
def _rule(primitive: Primitive, *arguments: Any, **parameters: Any) -> tuple[Any, int]:
    """What a primitive gives, and how many equations it is, with those of a loop's body."""
    results, _ = primitive.abstract_eval(*arguments, **parameters)
    return results, 1 + sum(map(_count_equations, jaxprs_in_params(parameters)))


def _count_equations(jaxpr: Jaxpr) -> int:
    return len(jaxpr.eqns) + sum(map(_count_equations, subjaxprs(jaxpr)))
