"""What the reference is asked, and what it answers. Imports no JAX."""

from dataclasses import dataclass
from typing import TypeAlias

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


EXACT = Tolerance()
ANDROID_FLOAT32 = Tolerance(1e-5, 5 * 2**-23)
ANDROID_FLOAT16 = Tolerance(5 * 2**-10, 5 * 2**-10)
ONE_STEP = Tolerance(1.0)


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
