"""Layers that are decided when the model runs."""

from typing import Any, ClassVar

from conformance.converter.layers.base import Layer
from reference.hal import Shape


class Deferred(Layer, frozen=True):
    """An operation that cannot be lowered yet, because a parameter's value or an input's rank is unknown."""

    takes_any_rank: ClassVar[bool] = True
    operator: str
    shapes: tuple[Shape, ...]

    def infer(self, *inputs: Shape) -> list[Shape]:
        return list(self.shapes)


class ControlFlow(Layer, frozen=True):
    """`graphs` are an IF's two branches, or a WHILE's condition and body, and `shapes` what they may give."""

    takes_any_rank: ClassVar[bool] = True
    operator: str
    graphs: tuple[Any, Any]
    shapes: tuple[Shape, ...]

    def infer(self, *inputs: Shape) -> list[Shape]:
        return list(self.shapes)

    def __str__(self) -> str:
        indented = (str(graph).replace("\n", "\n    ") for graph in self.graphs)
        bodies = ("{\n    " + text + "\n}" for text in indented)
        return f"{self.operator.title()} {' '.join(bodies)}"
