"""Which cases a run asked, and which of them were declined.

A report lists no passes. A case passed if its batch was checked and it neither failed nor was declined, and that
says something about another run's case of the same name only if both batches have the same digest.
"""

import contextlib
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec

import cases
import reference
from cases.batches import PINNED, FileBatch, batch_of
from cases.files import is_case_file, read_cases
from cases.reading import BadInput
from conformance import comparison, verdicts
from conformance.results import BatchResult
from conformance.settings import Settings
from conformance.targets.base import version_of
from conformance.verdicts import Verdict
from reference.hal import Hal

GENERATED = re.compile(r"\w+/seed-?\d+/(round|sweep)\d+")
HALS = {hal.value: hal for hal in Hal}


class CheckedBatch(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    digest: str
    """Of all that decides its cases and how they are judged. Empty if that is unknown."""
    operators: list[str]
    unsupported: dict[str, dict[str, list[str]]] = {}
    """For each target, the declined cases under the HAL versions, joined by spaces, at which they were declined."""
    abbreviates: bool = False
    """In `unsupported`, STEM stands for NAME/STEM@HAL."""
    is_generated: bool = False
    is_one_case: bool = False
    notes: list[str] = []

    def declined(self, target: str) -> Iterator[tuple[str, Hal]]:
        for hals, names in self.unsupported.get(target, {}).items():
            for hal in filter(None, map(HALS.get, hals.split())):
                yield from ((f"{self.name}/{name}@{hal}" if self.abbreviates else name, hal) for name in names)


@cache
def suite_digest() -> str:
    """Changes with the code that makes and judges cases, as a release number does not. NumPy draws their data."""
    sources = [path for package in (cases, reference) for path in sorted(Path(package.__path__[0]).rglob("*.py"))]
    sources += (Path(str(module.__file__)) for module in (comparison, verdicts))
    return _digest(version_of("numpy"), *(path.read_bytes() for path in sources if path.parent != PINNED))


def checked_batch(result: BatchResult, settings: Settings) -> CheckedBatch:
    name = result.batch
    file, generated = _file_of(name), GENERATED.match(name)
    content = _content(file, settings) if file else generated and generated[0]
    abbreviates = not (file and is_case_file(file)) and all(
        case.startswith(f"{name}/") and case.rpartition("@")[2] in HALS
        for declined in result.unsupported.values()
        for case in declined
    )
    return CheckedBatch(
        name,
        _digest(suite_digest(), settings.tolerances, content) if content else "",
        sorted({count.operator for count in result.counts}),
        {target: _by_hals(result, target, file, abbreviates) for target, some in result.unsupported.items() if some},
        abbreviates,
        is_generated=bool(generated and not file),
        is_one_case=not Path(name).is_file() and batch_of(name) is not None,
        notes=result.notes,
    )


def _digest(*parts: str | bytes) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _file_of(batch: str) -> Path | None:
    if Path(batch).is_file():
        return Path(batch)
    if isinstance(whole := batch_of(batch), FileBatch):
        return whole.path
    return PINNED / Path(batch).name if batch.startswith("pinned/") else None


def _content(file: Path, settings: Settings) -> str:
    is_model = file.suffix.lower() == ".tflite"
    files = [file, Path(settings.model_inputs)] if is_model and settings.model_inputs else [file]
    try:
        # The file's name is a part of the names of its unnamed cases.
        return repr([file.name, is_model and settings.seed, *(hashlib.sha256(f.read_bytes()).digest() for f in files)])
    except OSError:
        return ""


def _by_hals(result: BatchResult, target: str, file: Path | None, abbreviates: bool) -> dict[str, list[str]]:
    possible = {c.hal for c in result.counts if c.target == target and c.verdict is Verdict.UNSUPPORTED}
    written = _hals_in(file) if file and is_case_file(file) and len(possible) > 1 else {}
    hals: dict[str, set[Hal]] = defaultdict(set)
    for case in result.unsupported[target]:
        stem, _, suffix = case.rpartition("@")
        own = {hal for hal in possible if hal in written.get(case, [suffix])}
        hals[stem.removeprefix(f"{result.batch}/") if abbreviates else case] |= own or possible
    names = defaultdict(list)
    for name in sorted(hals):
        names[" ".join(sorted(hals[name]))].append(name)
    return dict(names)


def _hals_in(file: Path) -> dict[str, set[Hal]]:
    hals = defaultdict(set)
    with contextlib.suppress(BadInput):  # it has changed since the run read it
        for case in read_cases(file):
            hals[case.name].add(case.hal)
    return hals
