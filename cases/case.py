"""A case, and the request and the answer that pass between the suite and a target."""

import math
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from msgspec import UNSET, UnsetType

from cases.ids import CaseId
from reference.hal import Array, Constraint, Hal, Inputs, Lifetime, Model, Shape, is_complete
from reference.hal.model import Record
from reference.hal.sources import passes_android_validation
from reference.solution import Contract, Tolerance

JUDGES = {"litert": "LiteRT's reference kernels", "litert-optimized": "LiteRT's optimized kernels"}
"""Who gives the right answer where the reference cannot. The second is for what the first refuses."""


class Kind(StrEnum):
    """What makes a case hard for a driver. Reports count each kind apart."""

    STATIC = "static"
    DYNAMIC_OUTPUT = "dynamic_output"
    DYNAMIC_INPUT = "dynamic_input"
    ZERO_SIZED = "zero_sized"
    INVALID = "invalid"


class Mark(StrEnum):
    """Why a case never comes to a driver on a device. `--leave-out` takes these."""

    FED_EMPTY = "fed-empty"
    """An input is fed an empty tensor. That is our own extension, which no request on Android can express."""
    UNREACHABLE = "unreachable"
    """It is invalid, and Android's own validation stops it before any driver sees it."""


class Status(StrEnum):
    """How a target answered a request."""

    OK = "ok"
    UNSUPPORTED = "unsupported"
    INVALID = "invalid"
    ERROR = "error"
    INSUFFICIENT = "insufficient"
    """An output's buffer is too small, which only a further execution can meet."""
    UNAVAILABLE = "unavailable"
    """The target's device is away. That is no verdict: the request is sent again later."""
    # A target never says these two: the suite observes them.
    CRASH = "crash"
    TIMEOUT = "timeout"


class Output(Record, frozen=True):
    """One output of a model, as a target gave it or as it is expected."""

    shape: Shape
    data: Array | None = None
    """Stored values in row-major order."""
    tolerance: Tolerance | None = None
    """Expected outputs only. Without one, Android's applies."""
    inferable: Shape | UnsetType = UNSET
    """Expected outputs only. What is known of the shape without running the model, where that is less."""


class Expected(Record, frozen=True):
    """The right answer to a case: its outputs, or a refusal."""

    status: Status
    outputs: tuple[Output, ...] = ()
    min_hal: Hal | None = None
    optional: bool = False
    """A target may refuse the case, but an answer must be this one."""
    constraint: Constraint | None = None
    """What an invalid case breaks."""
    parameter: str | None = None
    """The parameter that breaks it, where that is known."""
    then: "tuple[Expected, ...]" = ()
    """The right answer to each further execution."""


class Named(NamedTuple):
    """One operation's operands by their parameters' names."""

    parameters: dict[str, Any]
    """The attributes' values."""
    tensors: dict[str, int | list[int]]
    """The indices of the other operands."""


class FurtherExecution(Record, frozen=True):
    """One more execution of a model that is prepared already."""

    inputs: Inputs
    output_bytes: tuple[int, ...] | None = None
    """The size of each output's buffer. Without them, each is large enough."""
    named: tuple[Named | None, ...] = ()
    """As in Request, for the main graph and these inputs."""

    def short_outputs(self, model: Model, shapes: Sequence[Shape]) -> list[int]:
        """The numbers of the outputs that, in these shapes, do not fit their buffers."""
        sizes = zip(needed_bytes(model, shapes), self.output_bytes or (), strict=False)
        return [number for number, (needed, given) in enumerate(sizes) if needed > given]


def needed_bytes(model: Model, shapes: Sequence[Shape]) -> tuple[int, ...]:
    """The size of each of a model's outputs in these shapes, or 0 where the shape is not known."""
    types = (model.operands[index].type for index in model.outputs)
    pairs = zip(types, shapes, strict=False)
    return tuple(type.dtype.itemsize * math.prod(shape) if is_complete(shape) else 0 for type, shape in pairs)


class Original(Record, frozen=True):
    """A user's .tflite file, or a piece that is cut from it. Its tensors are named by their indices in the file."""

    path: Path
    inputs: dict[int, Array]
    """In the file's order, types and ranks."""
    outputs: tuple[int, ...]


class Piece(Protocol):
    """Some operators of a user's .tflite file, as one case asks them."""

    @property
    def positions(self) -> tuple[int, ...]: ...

    @property
    def judge(self) -> str:
        """One of JUDGES, or nothing for the reference. With one, the case's model is only an outline."""

    def under(self, contract: Contract) -> Expected | None:
        """What LiteRT expects of a device that is this inexact."""

    def narrowed(self, positions: Sequence[int]) -> "Case | None":
        """Some of its operators, asked in the same way, if they can be."""

    def with_drawn_weights(self) -> "Case | None":
        """With none of the user's weights, inputs and names."""

    def files(self) -> dict[str, bytes]:
        """The piece, and its inputs with its right outputs, by their suffixes."""


class Request(Record, frozen=True):
    """What a target is asked: a case without its answer."""

    hal: Hal
    model: Model
    inputs: Inputs | None = None
    """None asks what is known at conversion time."""
    want: Literal["values", "shapes"] = "values"
    name: str = ""
    then: tuple[FurtherExecution, ...] = ()
    named: tuple[tuple[Named | None, ...], ...] = ()
    """For a target that wants them, one for each operation of each graph. None where it fits no signature."""
    original: Original | None = None
    """For a target that reads .tflite files: run this one, and not the model."""


class Answer(Record, frozen=True):
    """What a target replies to one request."""

    status: Status
    outputs: tuple[Output, ...] = ()
    message: str = ""
    name: str = ""
    """The request's name, if the target echoes it."""
    unknown_keys: tuple[str, ...] = ()
    """The keys of its JSON that the protocol does not have."""
    is_intermittent: bool = False
    """It is a crash or a timeout that did not come again when the request was asked alone."""
    transcript: tuple[bytes, ...] = ()
    """For an intermittent one, the last requests that the program had been sent, as lines of the protocol."""
    then: "tuple[Answer, ...]" = ()
    """The answer to each further execution."""
    stage: str = ""
    """Where it failed: `support`, `prepare` or `execute`."""
    supported: tuple[bool, ...] = ()
    """Whether the target supports each operation."""
    is_screened: bool = False
    """It is a refusal by the suite's or the runtime's validation, which the code under test had no part in."""
    seconds: float = 0.0
    """How long the target took."""


class Case(Record, frozen=True):
    """A model and its inputs under one HAL version, with the right answer once that is known."""

    name: str
    hal: Hal
    model: Model
    inputs: Inputs | None = None
    expected: Expected | None = None
    subject: str = ""
    """The operator under test, where that is not the model's last."""
    id: CaseId | None = None
    """The id that `name` spells, unless the case was read from a case file."""
    then: tuple[FurtherExecution, ...] = ()
    original: Original | None = None
    """As in Request. Only such a target is asked the case. The inputs of `then` are the file's."""
    piece: Piece | None = None

    @classmethod
    def with_id(cls, id: CaseId, model: Model, inputs: Inputs | None, expected: Expected, subject: str = "") -> "Case":
        """A case that takes its name and its HAL version from its id."""
        return cls(str(id), id.hal, model, inputs, expected, subject, id)

    @property
    def operator(self) -> str:
        """The operator that reports file it under."""
        if self.subject:
            return self.subject
        return self.model.operations[-1].type if self.model.operations else "NONE"

    @property
    def judge(self) -> str:
        """Who gives the right answer, where the reference does not."""
        return self.piece.judge if self.piece else ""

    @property
    def kind(self) -> Kind:
        """The hardest kind that applies to it."""
        if self.expected and self.expected.status is Status.INVALID:
            return Kind.INVALID
        outputs = self.expected.outputs if self.expected else ()
        if self.is_fed_empty or [output for output in outputs if output.shape and 0 in output.shape]:
            return Kind.ZERO_SIZED
        if not (unknown := _of_unknown_shape(self.model)):
            return Kind.STATIC
        omitted = [index for index, array in zip(self.model.inputs, self.inputs or (), strict=False) if array is None]
        lifetimes = [lifetime for index, lifetime in unknown if index not in omitted]
        if Lifetime.SUBGRAPH_INPUT in lifetimes:
            return Kind.DYNAMIC_INPUT
        return Kind.DYNAMIC_OUTPUT if lifetimes else Kind.STATIC

    @property
    def marks(self) -> list[Mark]:
        """Why it could not come to a driver on a device. Most cases can, and have no mark."""
        marks = [Mark.FED_EMPTY] if self.is_fed_empty else []
        is_invalid = self.expected and self.expected.status is Status.INVALID
        if is_invalid and not passes_android_validation(self.model, self.inputs, self.hal):
            marks.append(Mark.UNREACHABLE)
        return marks

    @property
    def is_fed_empty(self) -> bool:
        """Whether some input of some execution has no elements."""
        fed = [*(self.inputs or ()), *[array for each in self.then for array in each.inputs]]
        return 0 in [array.size for array in fed if array is not None]

    def request(self, values: bool = True) -> Request:
        """What to ask a target. Without `values`, or without inputs, it asks only for shapes."""
        want: Literal["values", "shapes"] = "values" if values and self.inputs is not None else "shapes"
        return Request(self.hal, self.model, self.inputs, want, self.name, self.then, original=self.original)


@lru_cache(maxsize=16)  # one model is asked under several HAL versions in a row
def _of_unknown_shape(model: Model) -> list[tuple[int, Lifetime]]:
    unknown = ((at, each.lifetime) for at, each in enumerate(model.operands) if not is_complete(each.shape))
    return [(at, lifetime) for at, lifetime in unknown if lifetime is not Lifetime.NO_VALUE]
