"""What the generated examples reach of one operator, so that a user can see a hole."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import msgspec

from cases.authoring.examples import Example
from cases.authoring.steering import FREE_GENERATORS, Coverage, sketches_of
from cases.batches import GeneratedBatch, Profile, code_of_the_cases, has_a_plugin_s_generator, suite_batches
from cases.storage.store import Packing, stored
from reference.hal import SIGNATURES, Call, OperandType, plan_of

Pair: TypeAlias = tuple[str, str]
"""An operator, and one that reads its result."""
Square: TypeAlias = tuple[int, int]
"""A height and a width."""
OTHER_SEEDS = 3


@dataclass
class Reach:
    """The types, sizes and attributes of an operator's valid examples."""

    examples: int = 0
    types: set[OperandType] = field(default_factory=set)
    extents: dict[tuple[str, int], set[int]] = field(default_factory=lambda: defaultdict(set))
    """By tensor and axis. Axes count from the last, which is -1, and an NCHW input's are put in NHWC order."""
    most_elements: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    windows: dict[Square, set[Square]] = field(default_factory=lambda: defaultdict(set))
    """The strides with which each window occurs."""
    attributes: dict[str, set[float]] = field(default_factory=lambda: defaultdict(set))

    def add(self, op: Call) -> None:
        """Count one more operation."""
        self.examples += 1
        for parameter, operand in op.given:
            if parameter.is_attribute:
                self.attributes[parameter.name].update(() if operand.data is None else operand.data.ravel().tolist())
            elif operand.type.is_tensor:
                self.types.add(operand.type)
                self._add_shape(parameter.name, operand.shape, op)
        if window := _window(op):
            self.windows[window].add((op.stride_h, op.stride_w))

    def _add_shape(self, name: str, shape: tuple[int | None, ...] | None, op: Call) -> None:
        if shape is None or None in shape:
            return
        extents = [extent or 0 for extent in shape]
        if getattr(op, "nchw", False) and name == op.given[0][0].name:
            extents.append(extents.pop(1))
        for axis in range(-len(extents), 0):
            self.extents[name, axis].add(extents[axis])
        self.most_elements[name] = max(self.most_elements[name], math.prod(extents))


def _window(op: Call) -> Square | None:
    if not op.is_given("stride_h") or not op.has_all_attributes:
        return None
    if op.is_given("filter_h"):
        return op.filter_h, op.filter_w
    return op.filter.shape[1:3] if op.filter.shape else None


def reach_of(operator: str, profile: Profile, seed: int) -> Reach:
    """What the examples of this operator alone reach. The nightly sweeps are left out, as they need not be valid."""
    reach = Reach()
    for example in _examples(profile, seed, [operator], graphs=False, sweeps=False):
        for step in plan_of(example.model).steps:
            if step.operation.type == operator:
                reach.add(Call(step, example.model.operands))
    return reach


def interactions_of(operator: str, profile: Profile, seed: int) -> tuple[int, list[str]]:
    """How many combinations of the operator's traits are feasible, and in words those that the profile lacks.

    One is feasible if the draws of some other seeds have it.
    """
    met, feasible = (Coverage(operator, deeper=int(profile == "nightly")) for _ in range(2))
    for example in _examples(profile, seed, [operator], graphs=False, sweeps=False):
        met.credit(example)
    for other in range(seed + 1, seed + 1 + OTHER_SEEDS):
        for generator in FREE_GENERATORS.get(operator, ()):
            sketches = sketches_of(generator, str(other), feasible)
            for sketch, typing in itertools.product(sketches, generator.typings):
                feasible.add(sketch.interactions, typing)
        if operator not in FREE_GENERATORS:
            for example in _examples("quick", other, [operator], graphs=False, sweeps=False):
                feasible.credit(example)
    covered = met.combinations()
    holes = sorted(feasible.combinations() - covered)
    words = [", ".join([*filter(None, [type]), *(f"{name} {value}" for name, value in each)]) for type, each in holes]
    return len(covered) + len(holes), words


def pairs_of(profile: Profile, seed: int, store: Path) -> set[Pair]:
    """Every pair in the profile's graphs. Making all graphs takes a while, so the answer is kept in the store."""

    def find() -> set[Pair]:
        return {pair for example in _examples(profile, seed, (), graphs=True, sweeps=True) for pair in _pairs(example)}

    packing = Packing[set[Pair]](msgspec.msgpack.encode, msgspec.msgpack.Decoder(set[Pair]).decode)
    if has_a_plugin_s_generator(SIGNATURES):
        return find()
    return stored(store, f"pairs {profile} {seed} {code_of_the_cases()}", False, find, packing)


def _pairs(example: Example) -> Iterator[Pair]:
    operations = example.model.operations
    producers = {index: operation.type for operation in operations for index in operation.outputs}
    return ((producers[index], each.type) for each in operations for index in each.inputs if index in producers)


def _examples(profile: Profile, seed: int, operators: Collection[str], graphs: bool, sweeps: bool) -> Iterator[Example]:
    for batch in suite_batches(profile, seed, operators):
        if isinstance(batch, GeneratedBatch) and (sweeps or batch.part != "sweep"):
            made = batch.examples(lambda generator: generator.makes_graphs == graphs and not generator.breaks)
            yield from (example for _, _, example in made)
