"""Where along a user's model a target first goes wrong."""

from collections.abc import Mapping, Sequence

from cases.case import Case
from cases.ids import ExampleId
from conformance.run.results import Mismatch


def first_divergences(operators: Mapping[ExampleId, str], failures: Sequence[tuple[Mismatch, Case]]) -> list[str]:
    """A note for each target that fails on a model, given `Made.operators_of_a_model`. Other batches have none."""
    notes: dict[str, str] = {}
    for mismatch, case in sorted(failures, key=lambda failure: (failure[0].target, failure[0].case)):
        if not (operators and case.id) or mismatch.target in notes:
            continue
        example = case.id.example
        if example in operators:
            place = f"first diverges at {operators[example]}"
        else:
            piece = "the whole model" if example.name == "whole" else example.name
            place = f"diverges on {piece}, but on no operator alone"
        notes[mismatch.target] = f"{example.batch}: {mismatch.target} {place}: {mismatch.verdict} under HAL {case.hal}"
    return list(notes.values())
