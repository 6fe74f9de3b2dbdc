"""What a kernel is: a jitted function from named operands to an operator's results.

A kernel computes on real numbers, so that one definition, and one compiled program, serves every float and
quantized type. A kernel that must work on the stored integers asks for them with `stored=True`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

import jax

from reference.hal import (
    SIGNATURES,
    Call,
    ChannelQuantization,
    Constraint,
    Hal,
    Operand,
    OperandType,
    suggestion,
)

Tensor: TypeAlias = jax.Array


class Effect(Enum):
    """What a kernel does to its operands' values. It decides how exact a target's results must be."""

    COPIES = "moves elements without looking at them"
    PICKS = "looks at its operands, but rounds nothing"
    CLAMPS = "keeps elements within bounds, which are rounded if they are quantized"
    CASTS = "rounds to a float, but makes an integer by a rule that leaves no choice"
    QUANTIZES = "rounds its inputs themselves, all of which may be ties"
    ROUNDS = "computes new numbers"
    TRUNCATES = "computes new numbers, and may truncate quantized ones, as Android does where the HAL is silent"

    @property
    def rounds_floats(self) -> bool:
        return self in (Effect.CASTS, Effect.QUANTIZES, Effect.ROUNDS, Effect.TRUNCATES)


class Encoding(NamedTuple):
    """How an operand stores real numbers."""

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
    attributes: tuple[tuple[str, Any], ...]
    output_count: int
    encodings: tuple[tuple[str, Encoding], ...]
    stops_after: int = 0
    """Where only its checks are wanted, how many it has. It then gives no outputs."""


class Counted(NamedTuple):
    """Results whose first extent depends on values: only the first `rows` of each are real."""

    padded: Sequence[Tensor]
    rows: Tensor


class Notes(NamedTuple):
    """What a kernel said of itself while it was traced."""

    optional: bool = False
    terms: int = 1
    """How many terms a result sums, at most."""
    ties: float = 0.0
    """For a kernel that rounds its results itself, the share of them that can lie halfway between two steps."""
    checked: tuple[Constraint, ...] = ()
    """The constraint behind each of `Results.checks`."""
    defined_from: tuple[Hal | None, ...] = ()
    """For each of `Results.undefined`, the HAL version that defines such values, if any does."""


@jax.tree_util.register_dataclass
@dataclass
class Results:
    """All that one call of a kernel gives."""

    outputs: list[Tensor] = field(default_factory=list)
    count: Tensor | None = None
    checks: list[Tensor] = field(default_factory=list)
    undefined: list[Tensor] = field(default_factory=list)
    notes: Notes = field(default=Notes(), metadata={"static": True})


class UnknownParameter(LookupError):
    """A kernel names a parameter that its operator does not have."""


class _Checked(Exception):
    """A kernel has made all the checks that are wanted of it."""


class Op:
    """A kernel's view of its operation: `op.stride_w` or `op["stride_w"]` reads a parameter, None if it is omitted."""

    def __init__(self, setup: Setup, tensors: dict[str, Any]) -> None:
        self._signature, self._stops_after = SIGNATURES[setup.operator], setup.stops_after
        self.__dict__.update(self._signature.defaults)
        self.__dict__.update(setup.attributes)
        self.__dict__.update(tensors)
        self.output_count = setup.output_count
        self.encoding = dict(setup.encodings)
        """Each operand's encoding by name, for a kernel that works on stored values."""
        self.results = Results()

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __getitem__(self, name: str) -> Any:
        if name not in self._signature.parameters:
            hint = suggestion(name, self._signature.parameters)
            raise UnknownParameter(f"{self._signature.name} has no parameter {name}{hint}")
        return self.__dict__[name]

    def has(self, name: str) -> bool:
        """For code that a family shares: whether this operator has a parameter that only some of them have."""
        if name in self._signature.parameters:
            return True
        if not any(name in signature.parameters for signature in SIGNATURES.values()):
            raise UnknownParameter(f"no operator has a parameter {name}")
        return False

    def optional_if(self, condition: object) -> None:
        """The HAL is silent on this use, or Android's own code refuses it."""
        if condition:
            self._note(optional=True)

    def accumulates(self, terms: Any) -> None:
        """Each result gathers the rounding errors of this many terms."""
        if isinstance(terms, int):
            self._note(terms=max(terms, self.results.notes.terms))

    def meets_ties(self, share: float) -> None:
        """This share of its exact results can lie halfway between two steps, where the HAL names no rule."""
        self._note(ties=share)

    def check(self, holds: Tensor, constraint: Constraint) -> None:
        """A constraint on values, which is tested when the kernel runs."""
        self.results.checks.append(holds)
        self._note(checked=(*self.results.notes.checked, constraint))
        if len(self.results.checks) == self._stops_after:
            raise _Checked

    def undefined_if(self, condition: Any, before: Hal | None = None) -> None:
        """Where this holds of any element, the HAL fixes the results' shapes but not their values."""
        self.results.undefined.append(condition)
        self._note(defined_from=(*self.results.notes.defined_from, before))

    def _note(self, **changes: Any) -> None:
        self.results.notes = self.results.notes._replace(**changes)


Definition = TypeVar("Definition", bound=Callable[[Op], Tensor | Sequence[Tensor] | Counted])


@dataclass(frozen=True)
class Kernel:
    """A registered kernel: its definition under `jit`, and what `@kernel` declared of it."""

    compute: Callable[[Setup, dict[str, Any]], Results]
    """It takes the tensors by name, and must be traced."""
    effect: Effect
    stored: bool

    @cached_property
    def jitted(self) -> Any:
        return jax.jit(self.compute, static_argnums=0, inline=True)

    def setup(self, op: Call) -> Setup:
        """The static argument with which it computes this operation."""
        attributes = tuple((parameter.name, op[parameter.name]) for parameter, _ in op.given if parameter.is_attribute)
        encodings = []
        if self.stored:
            operands = [*op.tensors(), *zip(op.step.outputs, op.outputs, strict=True)]
            encodings = [(parameter.name, Encoding.of(operand)) for parameter, operand in operands]
        return Setup(op.operator, attributes, len(op.outputs), tuple(encodings))


KERNELS: dict[str, Kernel] = {}


def kernel(operator: str, effect: Effect = Effect.ROUNDS, stored: bool = False) -> Callable[[Definition], Definition]:
    """Decorates an operator's definition: a function from an Op to its output, or to a list of its outputs.

    `effect` says whether it rounds. With `stored`, it is given and gives stored integers instead of real numbers.
    """

    def register(definition: Definition) -> Definition:
        def compute(setup: Setup, tensors: dict[str, Any]) -> Results:
            op = Op(setup, tensors)
            try:
                with jax.disable_jit():  # see _staging.py
                    given = definition(op)
            except _Checked:
                return op.results
            if isinstance(given, Counted):
                op.results.count = given.rows
                given = given.padded
            op.results.outputs = jax.tree.leaves(given)
            return op.results

        if operator in KERNELS:
            raise ValueError(f"{operator} has a kernel already")
        KERNELS[operator] = Kernel(compute, effect, stored)
        return definition

    return register


def arrange(op: Call, convert: Callable[[Operand], Any]) -> dict[str, Any]:
    """A kernel's tensors by name, each made from its operand."""
    tensors: dict[str, Any] = {}
    for parameter, operand in op.tensors():
        if parameter.repeated:
            tensors[parameter.name] = (*tensors.get(parameter.name, ()), convert(operand))
        else:
            tensors[parameter.name] = convert(operand)
    return tensors
