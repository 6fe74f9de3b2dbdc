"""The outline of a user's model, and how it splits between a driver and the CPU."""

from collections import defaultdict
from collections.abc import Container

import msgspec

from reference.hal import Hal


class Node(msgspec.Struct, frozen=True, omit_defaults=True):
    """One operator of a .tflite file that computes something when the model runs."""

    position: int
    builtin: str
    after: tuple[int, ...] = ()
    """The positions of the operators whose results it reads."""
    example: str = ""
    """The name of the example that checks it alone."""
    since: Hal | None = None
    """The first HAL version that can express it."""
    reason: str = ""
    """Why none can."""
    unchecked: str = ""
    """Why not even LiteRT can give its results."""

    def __str__(self) -> str:
        return f"operator {self.position} ({self.builtin})"


class Split(msgspec.Struct, frozen=True):
    """How many operators a driver takes, and in how many parts."""

    operators: int
    parts: int

    def __str__(self) -> str:
        return f"{self.operators:,} in {self.parts:,} part{'s' * (self.parts != 1)}" if self.parts else "none"


class Network(msgspec.Struct, frozen=True):
    """One graph of a file, in execution order."""

    name: str
    nodes: list[Node]
    folded: list[Node] = []
    """The operators that compute with shapes alone. A driver gets constants, and only a reader of .tflite runs them."""

    @property
    def size(self) -> str:
        return f"{len(self.nodes):,} operator{'s' * (len(self.nodes) != 1)}"

    def parts(self, taken: Container[int]) -> list[list[int]]:
        """The positions in each part. As in Android's delegate, driver and CPU take turns, and do all they can."""
        turns: dict[int, int] = {}
        parts = defaultdict(list)
        for node in self.nodes:
            is_like_the_first = (node.position in taken) == (self.nodes[0].position in taken)
            earliest = max((turns[position] for position in node.after), default=0)
            turns[node.position] = earliest + (earliest % 2 == is_like_the_first)
            if node.position in taken:
                parts[turns[node.position]].append(node.position)
        return [parts[turn] for turn in sorted(parts)]

    def split(self, taken: Container[int]) -> Split:
        parts = self.parts(taken)
        return Split(sum(map(len, parts)), len(parts))

    def split_under(self, hal: Hal) -> Split:
        """The split on a driver that has all of this HAL version."""
        return self.split({node.position for node in self.nodes if node.since and node.since <= hal})

    def left_out(self) -> dict[str, list[Node]]:
        """The operators that no HAL version can express, by their builtin and reason."""
        alike = defaultdict(list)
        for node in self.nodes:
            if node.reason:
                alike[f"{node.builtin}: {node.reason}"].append(node)
        return dict(alike)
