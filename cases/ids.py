"""A case's id, which is enough to make that case again. Only this module prints or parses one.

| Batch | Id |
|---|---|
| Generated | `conv_2d/seed0/round0/windows-3/static@1.2` |
| A pinned file | `pinned/shape_rules.py/empty_against_one/static@1.2` |
| A user's file of examples | `tall_filter.py/tall_filter/static@1.2` |
| A .tflite model | `model.tflite/op001-MEAN/declared@1.1` |
"""

import re
from typing import Literal, TypeAlias, cast

import msgspec

from reference.hal import Hal

Part: TypeAlias = Literal["round", "sweep", "gaps"]


class GeneratedId(msgspec.Struct, frozen=True):
    """Names a batch of generated cases: a round of an operator's generators, a stretch of its sweeps, or its gaps."""

    operator: str
    seed: int
    part: Part = "round"
    number: int = 0

    def __str__(self) -> str:
        return f"{self.operator.lower()}/seed{self.seed}/{self.part}{self.number}"

    @classmethod
    def parse(cls, text: str) -> "GeneratedId | None":
        """The inverse of `str`, or None if the text names no such batch."""
        if found := re.fullmatch(r"(\w+)/seed(-?\d+)/(round|sweep|gaps)(\d+)", text):
            return GeneratedId(found[1].upper(), int(found[2]), cast(Part, found[3]), int(found[4]))
        return None


class PinnedId(msgspec.Struct, frozen=True):
    """Names a file in the suite's own folder of pinned cases."""

    file: str

    def __str__(self) -> str:
        return f"pinned/{self.file}"


BatchId: TypeAlias = GeneratedId | PinnedId | str
"""Plain text is the path of a user's file."""


class ExampleId(msgspec.Struct, frozen=True):
    """Names one computation of a batch, which its cases ask in several ways."""

    batch: BatchId
    name: str

    def __str__(self) -> str:
        return f"{self.batch}/{self.name}"


class CaseId(msgspec.Struct, frozen=True):
    """Names one example, asked in one way, under one HAL version. A pinned case file has no variation."""

    example: ExampleId
    variation: str
    hal: Hal

    def __str__(self) -> str:
        return f"{self.example.batch}/{self.stem}@{self.hal}"

    @property
    def stem(self) -> str:
        """What tells the case from the others of its batch and HAL version."""
        return f"{self.example.name}/{self.variation}" if self.variation else self.example.name

    @classmethod
    def from_stem(cls, batch: BatchId, stem: str, hal: Hal) -> "CaseId":
        """The inverse of `stem`."""
        example, _, variation = stem.partition("/")
        return cls(ExampleId(batch, example), variation, hal)

    @classmethod
    def parse(cls, text: str) -> "CaseId | None":
        """The id that a user has typed, or None if the text is no id of a generated, pinned or Python example."""
        rest, _, hal = text.rpartition("@")
        if hal not in list(Hal):
            return None
        *batch, stem = rest.split("/", 3)
        if generated := GeneratedId.parse("/".join(batch)):
            return cls.from_stem(generated, stem, Hal(hal))
        if found := re.fullmatch(r"pinned/([^/]+)/(.+)", rest):
            return cls.from_stem(PinnedId(found[1]), found[2], Hal(hal))
        if found := re.fullmatch(r"(.+\.py)/(.+)", rest):
            return cls.from_stem(found[1], found[2], Hal(hal))
        return None
