"""What the reference is asked, and what it answers. Imports no JAX."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import msgspec
import numpy as np

from reference.hal import Array, Hal, Inputs, InvalidModel, LimitExceeded, Model, Operand, Shape

Refusal: TypeAlias = InvalidModel | LimitExceeded


class Tolerance(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An element passes when |actual - expected| <= atol + rtol * |expected|, in stored values."""

    atol: float = 0.0
    rtol: float = 0.0
    bias: float | None = None
    """The most that the mean of actual - expected may be from 0."""
    drift: float | None = None
    """How far a correct target may lean one way over many cases: in steps, or as a share of a float's value."""
    cap: float | None = None
    """No element is allowed more than this, whatever `atol` and `rtol` give."""
    rms: float | None = None
    """The most that the root mean square of actual - expected may be. Depth widens it far less than `atol`."""

    def or_within(self, other: "Tolerance") -> "Tolerance":
        """The limits that pass whatever either of the two passes."""
        pairs = zip(msgspec.structs.astuple(self), msgspec.structs.astuple(other), strict=True)
        return Tolerance(*(None if None in pair else max(pair) for pair in pairs))  # type: ignore[arg-type]


EXACT = Tolerance()
ANDROID_FLOAT32 = Tolerance(1e-5, 5 * 2**-23)
ANDROID_FLOAT16 = Tolerance(5 * 2**-10, 5 * 2**-10)
ONE_STEP = Tolerance(1.0)


class Accuracy(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How far a device's results of some operators may be off. What is left out stays as it is without one."""

    operator: tuple[str, ...]
    types: tuple[str, ...] = ()
    steps: float | None = None
    atol: float | None = None
    rtol: float | None = None
    bias: float | None = None
    """The mean signed error: in steps, or as a share of a float's value."""

    @property
    def is_past_the_vectors(self) -> bool:
        """Whether it allows more than Android's fixed vectors do."""
        is_half = bool(self.types) and all(name == "TENSOR_FLOAT16" for name in self.types)
        floats = ANDROID_FLOAT16 if is_half else ANDROID_FLOAT32
        return (self.steps or 0) > ONE_STEP.atol or (self.atol or 0) > floats.atol or (self.rtol or 0) > floats.rtol

    def applies(self, operator: str, first_input: Operand, output: Operand) -> bool:
        """Whether it speaks of this output of such an operation."""
        limits = (self.atol, self.rtol) if output.type.is_float else (self.steps,)
        has_limit = any(limit is not None for limit in limits) or (self.steps, self.atol, self.rtol) == (None,) * 3
        has_type = not self.types or first_input.type in self.types or output.type in self.types
        return (
            operator in self.operator and has_type and has_limit and (output.type.is_float or output.type.is_quantized)
        )


class Contract(NamedTuple):
    """How inexact a device is by design."""

    is_half: bool = False
    """It computes float32 in float16."""
    accuracies: tuple[Accuracy, ...] = ()

    def accuracy_of(self, operator: str, first_input: Operand, output: Operand) -> Accuracy | None:
        return next((each for each in self.accuracies if each.applies(operator, first_input, output)), None)


NO_CONTRACT = Contract()


def root_mean_square(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def mean_over_values(values: Array, quantity: Array) -> tuple[float, int]:
    """A quantity's mean over the distinct values, since equal values err alike, and how many of them there are."""
    _, groups, sizes = np.unique(values.ravel(), return_inverse=True, return_counts=True)
    return float(np.mean(np.bincount(groups, quantity.ravel()) / sizes)), len(sizes)


@dataclass(frozen=True)
class Problem:
    """One model and its inputs, and how much is wanted of them."""

    model: Model
    inputs: Inputs | None
    """None asks what is known at conversion time."""
    hal: Hal = Hal.AIDL3
    wants_values: bool = True
    wants_tolerances: bool = False
    contract: Contract = NO_CONTRACT


@dataclass(frozen=True)
class Solution:
    """What the reference found of a valid model."""

    model: Model
    operands: tuple[Operand, ...]
    """The model's operands with their actual shapes, and their values if any were computed."""
    inferable: tuple[Shape, ...]
    """What is known of each operand's shape without running the model."""
    optional: bool
    """The HAL is silent on some part of the model, so a target may refuse it."""
    is_conclusive: bool = True
    """What `inferable` leaves unknown was seen to vary; the reference did not merely fail to find out."""
    defined_under: frozenset[Hal] = frozenset(Hal)
    """The HAL versions that define the values for these inputs."""
    tolerances: tuple[Tolerance | None, ...] = ()
    """One per output, if wanted. None where the values are not specified."""

    @property
    def outputs(self) -> list[Operand]:
        """The model's outputs, in order."""
        return [self.operands[index] for index in self.model.outputs]
