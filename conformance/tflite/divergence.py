"""The names of a .tflite model's cases, and from those that fail, where a target first goes wrong."""

import re
from collections.abc import Iterable

from conformance.results import Mismatch

CASE_NAME = re.compile(r"(?P<file>.+\.(?i:tflite))/(?:whole|op(?P<position>\d+)-(?P<builtin>\w+))/[\w-]+@[\w.]+")


def whole_name(file: object) -> str:
    return f"{file}/whole"


def operator_name(file: object, position: int, builtin: str, last_position: int) -> str:
    """Names sort in execution order, with the whole model last."""
    return f"{file}/op{position:0{max(3, len(str(last_position)))}}-{builtin}"


def first_divergences(mismatches: Iterable[Mismatch]) -> list[str]:
    """A note for each model and target with a failure. Failures of other cases give none."""
    notes: dict[tuple[str, str], str] = {}
    for mismatch in sorted(mismatches, key=lambda mismatch: (mismatch.target, mismatch.case)):
        if name := CASE_NAME.fullmatch(mismatch.case):
            place = (
                f"first diverges at operator {int(name['position'])} ({name['builtin']})"
                if name["position"]
                else "diverges on the whole model, but on no operator alone"
            )
            note = f"{name['file']}: {mismatch.target} {place}: {mismatch.verdict} under HAL {mismatch.hal}"
            notes.setdefault((name["file"], mismatch.target), note)
    return list(notes.values())
