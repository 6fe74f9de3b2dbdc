"""The JSON of case files and of the protocol, field for field. docs/formats.md describes it."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, UnsetType

from reference.hal import ChannelQuantization
from reference.solution import Tolerance

FORMAT = 1

Size = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
Data = list[Any] | str | float | bool
Extents = tuple[Size | None, ...] | None


class Strict(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A user writes it, so an unknown key is a mistake."""


class OperandJson(Strict):
    type: str
    dimensions: tuple[Size, ...]
    lifetime: str
    scale: float = 0.0
    zero_point: int = 0
    channel_quant: ChannelQuantization | None = None
    data: Data | None = None


class OperationJson(Strict):
    type: str
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    parameters: dict[str, Any] | None = None
    tensors: dict[str, int | list[int]] | None = None


class ModelJson(Strict):
    operands: list[OperandJson]
    operations: list[OperationJson]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    relaxed: bool = False
    referenced: "list[ModelJson]" = []


class InputJson(Strict):
    shape: tuple[Size, ...]
    data: Data


class OutputJson(Strict):
    shape: Extents
    data: Data | None = None
    tolerance: Tolerance | None = None
    inferable: Extents | UnsetType = UNSET


class ExecutionJson(Strict):
    inputs: list[InputJson | None]
    output_bytes: tuple[Annotated[int, msgspec.Meta(ge=0)], ...] | None = None
    parameters: list[dict[str, Any] | None] | None = None


class ExpectedAgainJson(Strict):
    status: Literal["ok", "invalid", "insufficient"]
    outputs: list[OutputJson] = []


class ExpectedJson(Strict):
    status: Literal["ok", "invalid"]
    outputs: list[OutputJson] = []
    min_hal: str | float | None = None
    optional: bool = False
    constraint: str | None = None
    parameter: str | None = None
    marks: list[str] = []
    """They follow from the rest of the case, so reading ignores them."""
    then: list[ExpectedAgainJson] = []


class CaseJson(Strict, kw_only=True):
    format: int | None = None
    name: str = ""
    hal: str | float
    operator: str = ""
    model: ModelJson
    inputs: list[InputJson | None] | None = None
    expected: ExpectedJson | None = None
    want: Literal["values", "shapes"] | None = None
    then: list[ExecutionJson] = []


class AnswerOutputJson(msgspec.Struct, omit_defaults=True):
    """A target may add fields of its own, and may infer an extent that no tensor can have."""

    shape: tuple[int | None, ...] | None
    data: Data | None = None


class AnswerJson(msgspec.Struct, omit_defaults=True):
    status: Literal["ok", "unsupported", "invalid", "error", "insufficient", "unavailable"]
    outputs: list[AnswerOutputJson] = []
    message: str | None = None
    name: str | None = None
    stage: str | None = None
    supported: list[bool] | None = None
    then: list[Any] | None = None
    screened: bool = False


ANSWER_KEYS = set(AnswerJson.__struct_fields__)
OUTPUT_KEYS = set(AnswerOutputJson.__struct_fields__)
STRUCTS: list[type[msgspec.Struct]] = [*Strict.__subclasses__(), ChannelQuantization, Tolerance]
KEYS = sorted({key for struct in STRUCTS for key in struct.__struct_fields__})
