"""What failing cases have in common that passing ones lack, and whether they show one fault or several."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from cases.ids import CaseId
from conformance.judge.verdicts import Verdict
from conformance.run.results import CheckedBatch, Mismatch
from conformance.run.traits import HAS_VALUES, IN_A_GRAPH, Traits

MOST_TRAITS, MOST_FAULTS, TRAITS_TRIED = 3, 3, 12
# Of dozens of traits, some are common to a few failures by luck. These bound the chance of that.
LUCK, LUCK_OF_THE_LAST_TRAIT = 0.001, 0.02
SURELY = 0.85
"""The share of the cases with some traits that must fail, for those traits to stand for a fault."""
RARE, FEWEST_EXAMPLES = 0.45, 3


class Failing(NamedTuple):
    """A failing case. The variations of one example are one piece of evidence."""

    example: str
    traits: Traits


class Evidence(NamedTuple):
    """Failing cases, and the passing ones with which they can be compared."""

    failing: frozenset[Failing]
    passing: frozenset[Traits]

    @property
    def examples(self) -> int:
        return len({each.example for each in self.failing})

    def having(self, traits: Iterable[str]) -> "Evidence":
        """The cases that have all of these traits."""
        wanted = frozenset(traits)
        failing = (each for each in self.failing if wanted <= each.traits)
        return Evidence(frozenset(failing), frozenset(each for each in self.passing if wanted <= each))

    @property
    def fails_surely(self) -> bool:
        failing = len({each.traits for each in self.failing})
        return failing > 0 and failing >= SURELY * (failing + len(self.passing))


def evidence_on(failures: Collection[tuple[Mismatch, CheckedBatch]], batches: Iterable[CheckedBatch]) -> Evidence:
    """Of failures of one target, operator and verdict. Graphs, which may fail in any operation, come last."""
    if not failures:
        return Evidence(frozenset(), frozenset())
    first, _ = next(iter(failures))
    failing = {Failing(_example_of(each), batch.traits_in(each.traits)) for each, batch in failures}
    passing = {traits for batch in batches for traits in batch.passing_traits(first.target, first.operator)}
    if first.verdict is Verdict.VALUE_MISMATCH:
        passing = {each for each in passing if HAS_VALUES in each}
    if alone := {each for each in failing if IN_A_GRAPH not in each.traits}:
        failing, passing = alone, {each for each in passing if IN_A_GRAPH not in each}
    return Evidence(frozenset(failing), frozenset(each - {HAS_VALUES} for each in passing))


def in_common(evidence: Evidence, minimal: Traits | None = None) -> tuple[str, ...]:
    """The few traits of all failing cases that rule out most passing ones. The minimal case must have them too."""
    if not evidence.failing:
        return ()
    common = frozenset.intersection(*(each.traits for each in evidence.failing), *([minimal] if minimal else []))
    chosen: dict[str, float] = {}
    left = evidence
    while left.passing and common and len(chosen) < MOST_TRAITS and not (chosen and left.fails_surely):
        having = Counter(trait for each in left.passing for trait in each & common)
        best = min(common, key=lambda trait: (having[trait], len(trait), trait))
        luck, share = _luck(having[best], len(left.passing), evidence.examples), having[best] / len(left.passing)
        if share > SURELY or (chosen and luck > (LUCK if share else LUCK_OF_THE_LAST_TRAIT)):
            break
        chosen[best], left = share, left.having([best])
    # Short of a whole explanation, a trait that many passing cases have too is more likely a generator's habit.
    traits = tuple(takewhile(lambda trait: left.fails_surely or chosen[trait] <= RARE, chosen))
    luck = _luck(len(evidence.having(traits).passing), len(evidence.passing), evidence.examples)
    return traits if luck <= LUCK else ()


def faults_in(evidence: Evidence) -> list[tuple[str, ...]]:
    """The traits of each fault, if the failures have none in common and several sets explain them. Or else none."""
    if evidence.fails_surely or in_common(evidence):
        return []
    faults: list[tuple[str, ...]] = []
    rest = evidence
    while rest.failing:
        if len(faults) == MOST_FAULTS or not (traits := _widest_fault(rest)):
            return []
        faults.append(traits)
        rest = rest._replace(failing=rest.failing - rest.having(traits).failing)
    return faults if len(faults) > 1 else []


def fault_of(traits: Traits, faults: Sequence[Sequence[str]]) -> int | None:
    """The place of the only one of these faults that a case with these traits meets."""
    met = [place for place, fault in enumerate(faults) if traits.issuperset(fault)]
    return met[0] if len(met) == 1 else None


def in_words(traits: Sequence[str]) -> str:
    """Such as "only with NCHW and stride_h != stride_w"."""
    *others, last = traits
    return f"only with {', '.join(others)} and {last}" if others else f"only with {last}"


def _widest_fault(evidence: Evidence) -> tuple[str, ...]:
    """Set out from each of the traits that most often come with a failure, and see what else those cases share."""
    failing = Counter(trait for traits in {each.traits for each in evidence.failing} for trait in traits)
    passing = Counter(trait for traits in evidence.passing for trait in traits)
    likely = sorted(failing, key=lambda trait: (-(failing[trait] ** 2) / (failing[trait] + passing[trait]), trait))
    found = {}
    for trait in likely[:TRAITS_TRIED]:
        traits = in_common(evidence._replace(failing=evidence.having([trait]).failing))
        if traits and (met := evidence.having(traits)).fails_surely and met.examples >= FEWEST_EXAMPLES:
            found[traits] = len(met.failing)
    return max(found, key=lambda traits: (found[traits], -len(traits)), default=())


def _luck(having: int, among: int, examples: int) -> float:
    """The chance that so many examples all have what this many of the passing cases have."""
    return float(((having + 1) / (among + 1)) ** examples)


def _example_of(failure: Mismatch) -> str:
    id = CaseId.parse(failure.case)
    return str(id.example) if id else failure.case
