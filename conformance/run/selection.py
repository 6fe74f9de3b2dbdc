"""The batches, and the cases in them, that a run's settings select."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from msgspec.structs import replace

import cases
import reference
from cases.batches import PINNED, Batch, FileBatch, GeneratedBatch, Made, suite_batches
from cases.capabilities import Capabilities
from cases.case import Case, Kind
from cases.formats.files import SUFFIXES, is_case_file
from cases.formats.reading import BadInput, parse_operator
from cases.ids import CaseId, GeneratedId, PinnedId
from cases.plugins import PLUGINS
from conformance.results.record import RECORD
from conformance.results.report import Report
from conformance.results.row import Showing
from conformance.results.settings import Settings
from conformance.results.stored import read_report
from conformance.run.rows import Origin
from conformance.run.versions import sampled
from conformance.targets.base import version_of
from reference.hal import Hal


@dataclass(frozen=True)
class Part:
    """The cases of a batch that have these names."""

    batch: Batch
    names: frozenset[str]

    def __str__(self) -> str:
        return str(self.batch)

    def fingerprint(self) -> str:
        return self.batch.fingerprint()

    def make(self, wants_values: bool, store: Path | None = None) -> Made:
        made = self.batch.make(wants_values, store)
        cases = [case for case in made.cases if case.name in self.names]
        if missing := self.names - {case.name for case in cases}:
            raise BadInput(f"{self.batch} has no case {min(missing)}")
        return made._replace(
            cases=cases, computations=len({case.id.example if case.id else case for case in cases}), notes=()
        )


def select_batches(settings: Settings, baseline: Report | None = None) -> list[Batch]:
    """The batches of this run's shard. Raises BadInput for a path that leads to none."""
    number, total = settings.shard
    batches = _all_batches(settings)
    return (batches + (_of_other_seeds(baseline, settings) if baseline else []))[number - 1 :: total]


def _all_batches(settings: Settings) -> list[Batch]:
    if settings.failed:
        return _joined(_of_failures(read_report(Path(settings.failed)), settings))
    if settings.paths:
        return _joined(batch for path in settings.paths for batch in _batches_at(path, settings))
    return list(suite_batches(settings.profile, settings.seed, settings.operators, settings.within))


def _joined(batches: Iterable[Batch]) -> list[Batch]:
    """Each batch once, however often it or its cases are named."""
    alike = defaultdict(list)
    for batch in batches:
        alike[str(batch)].append(batch)
    return [
        next((each for each in some if not isinstance(each, Part)), None)
        or Part(some[0].batch, frozenset().union(*(each.names for each in some)))  # type: ignore[attr-defined]
        for some in alike.values()
    ]


def _of_other_seeds(baseline: Report, settings: Settings) -> list[Batch]:
    """The baseline's own cases are asked again, since on other cases a worse fault may pass for the old one."""
    if settings.paths or settings.failed or baseline.versions.get("cases") != suite_digest():
        return []
    ours = {(each.operator, each.part, each.number) for each in _all_batches(settings) if isinstance(each, GeneratedId)}
    ids = filter(None, (GeneratedId.parse(batch.name) for batch in baseline.batches))
    return [
        batch_named(str(id), settings)
        for id in ids
        if id.seed != settings.seed and (id.operator, id.part, id.number) in ours
    ]


def _of_failures(report: Report, settings: Settings) -> Iterator[Batch]:
    failures = [row for row in report.mismatches if not row.known]
    if not failures:
        raise BadInput(f"{settings.failed} has no failure that is not known, so there is nothing to ask")
    are_the_same = report.versions.get("cases") == suite_digest() and report.settings.within == settings.within
    if not are_the_same and any(row.digest for row in failures):
        raise BadInput(f"{settings.failed} is of another release or of other capabilities, where ids name other cases")
    for row in failures:
        batch = batch_named(row.batch, report.settings)
        needs_others = row.symptom and row.symptom.showing in (Showing.BIASED, Showing.WITHHELD)
        yield batch if needs_others else Part(batch, frozenset([row.case]))


def batch_named(name: str, settings: Settings) -> Batch:
    """The inverse of a batch's `str`. Raises BadInput for an unknown operator."""
    if id := GeneratedId.parse(name):
        return GeneratedBatch(parse_operator(id.operator), id.seed, id.part, id.number, settings.within)
    pinned = PINNED / name.removeprefix(str(PinnedId("")))
    is_pinned = name.startswith(str(PinnedId(""))) and not (Path(name).is_file() and settings.paths)
    return FileBatch(pinned) if is_pinned else _file_batch(Path(name), settings)


def cases_of(report: Report, name: str, target: str) -> tuple[Origin, dict[tuple[str, Hal], Case]]:
    """The cases of one of a report's batches again, by name and HAL version, with no target at hand."""
    settings, batch = replace(report.settings, paths=(name,)), batch_named(name, report.settings)
    cases = selected(batch, batch.make(name.lower().endswith(".tflite"), settings.store).cases, settings)
    return Origin(name), {(case.name, case.hal): case for case in cases}


def origin_of(batch: Batch, settings: Settings, is_a_model: bool) -> Origin:
    is_generated = GeneratedId.parse(str(batch))
    return Origin(str(batch), _digest(suite_digest(), repr(settings.within))[:8] if is_generated else "", is_a_model)


@cache
def suite_digest() -> str:
    """Changes with the code that makes cases, as a release number does not. NumPy draws their data."""
    sources = (path for package in (cases, reference) for path in sorted(Path(package.__path__[0]).rglob("*.py")))
    return _digest(version_of("numpy"), *(path.read_bytes() for path in sources if path.parent != PINNED))


def files_digest(settings: Settings) -> str:
    """Changes with the files that the user has named."""
    return _digest(*(batch.fingerprint() for batch in _all_batches(settings)), *(path.read_bytes() for path in PLUGINS))


def _digest(*parts: str | bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(ascii(part).encode() if isinstance(part, str) else part)
    return digest.hexdigest()[:16]


def _batches_at(written: str, settings: Settings) -> Iterator[Batch]:
    path = Path(written)
    if path.is_dir():
        found = (file for file in sorted(path.rglob("*")) if file.name != RECORD)
        files = [file for file in found if is_case_file(file) or file.suffix.lower() == ".tflite"]
        if not files:
            raise BadInput(f"{path} has no file that ends in {', '.join(SUFFIXES)} or .tflite")
        yield from (_file_batch(file, settings) for file in files)
    elif path.exists():
        yield _file_batch(path, settings)
    elif id := CaseId.parse(written):
        yield Part(batch_named(str(id.example.batch), settings), frozenset([str(id)]))
    else:
        raise BadInput(f"{written}: no such file, folder or case id")


def _file_batch(path: Path, settings: Settings) -> Batch:
    if path.suffix.lower() != ".tflite":
        return FileBatch(path)
    from conformance.models.batch import ModelBatch

    return ModelBatch(path, settings.seed, Path(settings.model_inputs) if settings.model_inputs else None)


def selected(batch: Batch, cases: Sequence[Case], settings: Settings) -> list[Case]:
    """Those of a batch's cases that the run asks."""
    claims = settings.capabilities
    if settings.samples_versions and isinstance(batch, GeneratedBatch):
        cases = list(sampled(cases, claims.hal if claims else Hal.AIDL3))
    passing = [case for case in cases if _passes(case, settings)]
    if not claims:
        return passing
    # Whoever names a case wants it asked, within the capabilities or not.
    if settings.paths or isinstance(batch, Part):
        return [_as_optional(case) if claims.lacks_for(case) else case for case in passing]
    has_a_sample = not isinstance(batch, GeneratedBatch) or (batch.part, batch.number) == ("round", 0)
    return list(_within(passing, claims, has_a_sample))


def _within(cases: Sequence[Case], claims: Capabilities, has_a_sample: bool) -> Iterator[Case]:
    """The cases that lie within the capabilities, and one valid case for each thing that they lack."""
    met: set[str] = set()
    for case in cases:
        if case.hal > claims.hal or (case.then and not claims.executions):
            continue  # no driver would be sent these
        lacking = claims.lacks_for(case)
        if not lacking:
            yield case
        elif has_a_sample and lacking not in met and case.kind is not Kind.INVALID and case.inputs is not None:
            met.add(lacking)
            yield _as_optional(case)


def _as_optional(case: Case) -> Case:
    assert case.expected is not None
    return case if case.kind is Kind.INVALID else case.replace(expected=case.expected.replace(optional=True))


def for_target(cases: Sequence[Case], claims: Capabilities) -> list[Case]:
    """Those of the selected cases that suit a target. Generated ones with further executions must be claimed."""
    suited = (case for case in cases if claims.tflite_files or not case.original)
    return [case for case in suited if claims.executions or not (case.then and case.id)]


def _passes(case: Case, settings: Settings) -> bool:
    """Whether `--op`, `--hal`, `--kind` and `--leave-out` let the case through."""
    has_operator = not settings.operators or case.operator in settings.operators
    has_hal = not settings.hals or case.hal in settings.hals or bool(case.original)  # a file has no HAL version
    if not (has_operator and has_hal) or (settings.kinds and case.kind not in settings.kinds):
        return False
    return not settings.leave_out or set(settings.leave_out).isdisjoint(case.marks)
