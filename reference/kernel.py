"""What a kernel is: a jitted function from named operands to an operator's results.

A kernel computes on real numbers, so that one definition, and one compiled program, serves every float and
quantized type. A kernel that must work on the stored integers asks for them with `stored=True`.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

import jax
from jax.errors import InconclusiveDimensionOperation

from reference.hal import (
    SIGNATURES,
    Call,
    ChannelQuantization,
    Constraint,
    Hal,
    InvalidModel,
    LimitExceeded,
    Operand,
    OperandType,
)

Tensor: TypeAlias = jax.Array


class Effect(Enum):
    COPIES = "moves elements without looking at them"
    PICKS = "looks at its operands, but rounds nothing"
    ROUNDS = "computes new numbers"


class Encoding(NamedTuple):
    type: OperandType
    scale: float
    zero_point: int
    channel_quant: ChannelQuantization | None

    @classmethod
    def of(cls, operand: Operand) -> "Encoding":
        return cls(operand.type, operand.scale, operand.zero_point, operand.channel_quant)


class Setup(NamedTuple):
    """All that a kernel is specialized on, besides its operands' shapes."""

    operator: str
    settings: tuple[tuple[str, Any], ...]
    output_count: int
    encodings: tuple[tuple[str, Encoding], ...]


class Counted(NamedTuple):
    """Results whose first extent depends on values: only the first `rows` of each are real."""

    padded: Sequence[Tensor]
    rows: Tensor


class Tied(Exception):
    """A symbolic extent can have only one value, so the kernel must be traced again with that value."""

    def __init__(self, symbol: Any, value: Any) -> None:
        self.symbol, self.value = symbol, value


class Notes(NamedTuple):
    """What a kernel said of itself while it was traced."""

    optional: bool = False
    terms: int = 1
    checked: tuple[Constraint, ...] = ()
    defined_from: tuple[Hal | None, ...] = ()
    objection: Exception | None = None
    """Why it gave no results. One raised through `jit` has its traceback filtered, which takes longer than a trace."""


@jax.tree_util.register_dataclass
@dataclass
class Results:
    outputs: list[Tensor] = field(default_factory=list)
    count: Tensor | None = None
    checks: list[Tensor] = field(default_factory=list)
    undefined: list[Tensor] = field(default_factory=list)
    notes: Notes = field(default=Notes(), metadata={"static": True})


class Op:
    """A kernel's view of its operation. Parameters are attributes; an omitted one is None."""

    def __init__(self, setup: Setup, tensors: dict[str, Any]) -> None:
        self.__dict__.update(SIGNATURES[setup.operator].defaults, **dict(setup.settings), **tensors)
        self.output_count, self.encoding = setup.output_count, dict(setup.encodings)
        self.results = Results()

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __getitem__(self, name: str) -> Any:
        return self.__dict__.get(name)

    def optional_if(self, condition: object) -> None:
        """The HAL is silent on this use, or Android's own code refuses it."""
        if condition:
            self._note(optional=True)

    def accumulates(self, terms: Any) -> None:
        """Each result gathers the rounding errors of this many terms."""
        if isinstance(terms, int):
            self._note(terms=max(terms, self.results.notes.terms))

    def check(self, holds: Tensor, constraint: Constraint) -> None:
        """A constraint on values, which is tested when the kernel runs."""
        self.results.checks.append(holds)
        self._note(checked=(*self.results.notes.checked, constraint))

    def undefined_if(self, condition: Any, before: Hal | None = None) -> None:
        """Where this holds of any element, the HAL fixes the results' shapes but not their values."""
        self.results.undefined.append(condition)
        self._note(defined_from=(*self.results.notes.defined_from, before))

    def _note(self, **changes: Any) -> None:
        self.results.notes = self.results.notes._replace(**changes)


Definition = TypeVar("Definition", bound=Callable[[Op], Tensor | Sequence[Tensor] | Counted])


@dataclass(frozen=True)
class Kernel:
    jitted: Callable[[Setup, dict[str, Any]], Results]
    effect: Effect
    stored: bool

    def setup(self, op: Call) -> Setup:
        settings = tuple((p.name, op[p.name]) for p, _ in op.given if p.is_setting)
        named = [*op.tensors(), *zip(op.step.outputs, op.outputs, strict=True)] if self.stored else []
        return Setup(op.operator, settings, len(op.outputs), tuple((p.name, Encoding.of(o)) for p, o in named))


KERNELS: dict[str, Kernel] = {}


def kernel(operator: str, effect: Effect = Effect.ROUNDS, stored: bool = False) -> Callable[[Definition], Definition]:
    def register(definition: Definition) -> Definition:
        def traced(setup: Setup, tensors: dict[str, Any]) -> Results:
            op = Op(setup, tensors)
            try:
                # Nearly every jax.numpy function is a jit of its own, and tracing those would double the time.
                with jax.disable_jit():
                    given = definition(op)
            except (InvalidModel, LimitExceeded, Tied, InconclusiveDimensionOperation) as objection:
                return Results(notes=Notes(objection=copy(objection)))
            if isinstance(given, Counted):
                op.results.count, given = given.rows, given.padded
            op.results.outputs = jax.tree.leaves(given)
            return op.results

        KERNELS[operator] = Kernel(jax.jit(traced, static_argnums=0, inline=True), effect, stored)
        return definition

    return register


def arrange(op: Call, convert: Callable[[Operand], Any]) -> dict[str, Any]:
    """A kernel's tensors by name, each made from its operand."""
    parameters = {parameter.name: parameter for parameter, _ in op.tensors()}
    return {name: tuple(map(convert, op[name])) if p.repeated else convert(op[name]) for name, p in parameters.items()}
