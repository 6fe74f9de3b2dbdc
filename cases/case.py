"""A case, and the request and the answer that pass between the suite and a target."""

from enum import StrEnum
from typing import Literal

from msgspec import UNSET, UnsetType

from reference.hal import Array, Constraint, Hal, Inputs, Model, Shape
from reference.hal.model import Record
from reference.solution import Tolerance


class Kind(StrEnum):
    STATIC = "static"
    DYNAMIC_OUTPUT = "dynamic_output"
    DYNAMIC_INPUT = "dynamic_input"
    ZERO_SIZED = "zero_sized"
    INVALID = "invalid"


class Status(StrEnum):
    OK = "ok"
    UNSUPPORTED = "unsupported"
    INVALID = "invalid"
    ERROR = "error"
    # A target never says these two: the suite observes them.
    CRASH = "crash"
    TIMEOUT = "timeout"


class Output(Record, frozen=True):
    shape: Shape
    data: Array | None = None
    """Stored values in row-major order."""
    tolerance: Tolerance | None = None
    """Expected outputs only. Without one, Android's applies."""
    inferable: Shape | UnsetType = UNSET
    """Expected outputs only. What is known of the shape without running the model, where that is less."""


class Expected(Record, frozen=True):
    status: Status
    outputs: tuple[Output, ...] = ()
    min_hal: Hal | None = None
    optional: bool = False
    constraint: Constraint | None = None
    """What an invalid case breaks."""


class Request(Record, frozen=True):
    hal: Hal
    model: Model
    inputs: Inputs | None = None
    """None asks what is known at conversion time."""
    want: Literal["values", "shapes"] = "values"
    name: str = ""


class Answer(Record, frozen=True):
    status: Status
    outputs: tuple[Output, ...] = ()
    message: str = ""


class Case(Record, frozen=True):
    name: str
    hal: Hal
    model: Model
    inputs: Inputs | None = None
    expected: Expected | None = None
    subject: str = ""
    """The operator under test, where that is not the model's last."""

    @property
    def operator(self) -> str:
        return self.subject or (self.model.operations[-1].type if self.model.operations else "NONE")

    @property
    def kind(self) -> Kind:
        if self.expected and self.expected.status is Status.INVALID:
            return Kind.INVALID
        fed = [] if self.inputs is None else list(zip(self.model.inputs, self.inputs, strict=False))
        outputs = self.expected.outputs if self.expected else ()
        if any(array is not None and not array.size for _, array in fed) or any(0 in (o.shape or ()) for o in outputs):
            return Kind.ZERO_SIZED
        kind = Kind.STATIC
        omitted = [index for index, array in fed if array is None]
        for index, operand in enumerate(self.model.operands):
            if (
                (operand.shape is None or None in operand.shape)
                and operand.lifetime != "NO_VALUE"
                and index not in omitted
            ):
                if operand.lifetime == "SUBGRAPH_INPUT":
                    return Kind.DYNAMIC_INPUT
                kind = Kind.DYNAMIC_OUTPUT
        return kind

    def request(self, values: bool = True) -> Request:
        want: Literal["values", "shapes"] = "values" if values and self.inputs is not None else "shapes"
        return Request(self.hal, self.model, self.inputs, want, self.name)
