"""Telling imprecision from a fault: the contract that a device's small, widespread errors call for."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import tomli_w

from conformance.analysis.library import example_of
from conformance.judge.tolerances import past_android_s_limits, random_limits_of
from conformance.results.row import Row, Showing
from reference.hal import OperandType
from reference.solution import Accuracy

WIDESPREAD, FEWEST_EXAMPLES = 0.2, 3
"""Imprecision shows in at least this share of an operator's examples, and in this many."""
OUTLIER = 2
"""An error of more than this many times that of nine tenths of the inexact examples is not of their kind."""
ROUNDING_TO_FLOAT16 = 2**-14, 2**-8
FLOAT_MARGIN = 2


class Proposal(NamedTuple):
    is_half: bool = False
    accuracies: Sequence[Accuracy] = ()

    def explains(self, row: Row) -> bool:
        """Whether a failure is one of the errors that it allows, or is likely to be, in a graph."""
        if not _is_small(row):
            return False
        if self.is_half and row.type == OperandType.TENSOR_FLOAT32:
            return True
        own = [each for each in self.accuracies if row.type in each.types]
        if row.operations > 1:
            return bool(own)
        errors = (
            (each.steps, row.error) if each.steps is not None else (each.rtol, row.relative)
            for each in own
            if row.operator in each.operator
        )
        return any((error or 0) <= (limit or 0) for limit, error in errors)

    def as_keys(self) -> dict[str, Any]:
        keys = {"precision": "float16" if self.is_half else None, "accuracy": msgspec.to_builtins(self.accuracies)}
        return {key: value for key, value in keys.items() if value}


def proposal_for(rows: Iterable[Row], target: str) -> Proposal:
    """From the measured errors of each operator alone."""
    sorts: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        if row.target == target and row.operations == 1 and row.error is not None and not row.known:
            sorts[row.operator, row.type].append(row)
    inexact = {sort: some for sort, some in sorted(sorts.items()) if _is_inexact(some)}
    floats = [row for (_, type), some in sorts.items() if type == OperandType.TENSOR_FLOAT32 for row in some]
    errors = [row.relative for row in floats if _is_small(row)]
    is_half = (
        len(errors) > len(floats) / 3 and ROUNDING_TO_FLOAT16[0] < statistics.median(errors) < ROUNDING_TO_FLOAT16[1]
    )
    entries = (
        _entry(*sort, some) for sort, some in inexact.items() if not (is_half and sort[1] == OperandType.TENSOR_FLOAT32)
    )
    sampled = [sort for sort, some in sorted(sorts.items()) if len(set(map(example_of, some))) < FEWEST_EXAMPLES]
    allowed = (each for each in entries if each and not past_android_s_limits(each))
    return Proposal(is_half, [_with_sampled_types(each, sampled) for each in allowed])


def _with_sampled_types(entry: Accuracy, sampled: Sequence[tuple[str, str]]) -> Accuracy:
    """A quantized type that is not claimed is asked too seldom to be measured, so it goes with one that is."""
    others = [type for operator, type in sampled if operator in entry.operator and "QUANT" in type]
    types = dict.fromkeys([*entry.types, *(others if entry.steps else ())])
    return msgspec.structs.replace(entry, types=tuple(types))


def contract_text(keys: dict[str, Any]) -> str:
    """Capabilities as TOML, with a table for each entry."""
    lists = {key: keys[key] for key in ("accuracy", "exclude") if keys.get(key)}
    tables = (f"\n[[{key}]]\n{tomli_w.dumps(entry)}" for key, entries in lists.items() for entry in entries)
    return tomli_w.dumps({key: value for key, value in keys.items() if key not in ("accuracy", "exclude")}) + "".join(
        tables
    )


def _is_small(row: Row) -> bool:
    symptom = row.symptom
    return bool(symptom and symptom.is_gross is False and symptom.showing in (Showing.ALONE, Showing.BIASED))


def _is_inexact(rows: Sequence[Row]) -> bool:
    examples, failing = ({example_of(row) for row in some} for some in (rows, filter(_is_small, rows)))
    is_biased = any(row.symptom and row.symptom.showing is Showing.BIASED for row in rows)
    return is_biased or len(failing) >= max(FEWEST_EXAMPLES, WIDESPREAD * len(examples))


def _entry(operator: str, type: str, rows: Sequence[Row]) -> Accuracy | None:
    is_float, limits = "FLOAT" in type, random_limits_of(operator)
    sizes = {example_of(row): (row.relative if is_float else row.error) or 0 for row in rows if _is_small(row)}
    usual = sorted(sizes.values())[int(0.9 * (len(sizes) - 1))]
    worst = max(size for size in sizes.values() if size <= OUTLIER * usual)
    if is_float:
        most = limits.float16 if type == OperandType.TENSOR_FLOAT16 else limits.float32
        limit = min(float(f"{FLOAT_MARGIN * worst:.1g}"), max(most, worst))
        return Accuracy((operator,), (type,), atol=limit, rtol=limit) if worst else None
    steps = min(worst, max(limits.steps, usual))
    bias = max(_leans([row for row in rows if not row.symptom or _is_small(row)]), default=0)
    return Accuracy(
        (operator,), (type,), int(max(1, steps)), bias=min(steps, math.ceil(4 * bias + 0.5) / 4) if bias > 0.1 else None
    )


def _leans(rows: Sequence[Row]) -> Iterator[float]:
    """How far the errors lean over all the examples, in each direction that is judged."""
    directions = defaultdict(dict)  # type: ignore[var-annotated]
    for leaning in (each for row in rows for each in row.leanings):
        directions[leaning.direction][leaning.computation] = leaning
    for pool in directions.values():
        yield abs(sum(each.amount * each.weight for each in pool.values()) / sum(each.weight for each in pool.values()))
