"""The batches, and the cases in them, that a run's settings select."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cases.batches import Batch, FileBatch, GeneratedBatch, Made, batch_of, suite_batches
from cases.capabilities import Capabilities
from cases.case import Case, Kind
from cases.formats.files import SUFFIXES, is_case_file
from cases.formats.reading import BadInput
from cases.ids import CaseId
from conformance.run.settings import Settings
from conformance.run.versions import sampled
from reference.hal import Hal


@dataclass(frozen=True)
class OneCase:
    """The case with one id, as a batch of its own."""

    id: CaseId
    batch: Batch

    def __str__(self) -> str:
        return str(self.id)

    def fingerprint(self) -> str:
        return self.batch.fingerprint()

    def make(self, wants_values: bool, store: Path | None = None) -> Made:
        name = str(self.id)
        cases = [case for case in self.batch.make(wants_values, store).cases if case.name == name]
        if not cases:
            raise BadInput(f"{self.batch} has no case {name}")
        return Made(cases, 1)


def select_batches(settings: Settings) -> list[Batch]:
    """The batches of this run's shard. Raises BadInput for a path that leads to none."""
    number, total = settings.shard
    return _all_batches(settings)[number - 1 :: total]


def _all_batches(settings: Settings) -> list[Batch]:
    if not settings.paths:
        return list(suite_batches(settings.profile, settings.seed, settings.operators, settings.capabilities))
    return list(dict.fromkeys(batch for path in settings.paths for batch in _batches_at(path, settings)))


def _batches_at(written: str, settings: Settings) -> Iterator[Batch]:
    path = Path(written)
    if path.is_dir():
        files = [file for file in sorted(path.rglob("*")) if is_case_file(file) or file.suffix.lower() == ".tflite"]
        if not files:
            raise BadInput(f"{path} has no file that ends in {', '.join(SUFFIXES)} or .tflite")
        yield from (_file_batch(file, settings) for file in files)
    elif path.exists():
        yield _file_batch(path, settings)
    elif id := CaseId.parse(written):
        yield OneCase(id, batch_of(id, settings.capabilities))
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
    if is_sampled(batch, settings):
        cases = list(sampled(cases, claims.hal if claims else Hal.AIDL3))
    passing = [case for case in cases if _passes(case, settings)]
    if not claims:
        return passing
    # Whoever names a case wants it asked, within the capabilities or not.
    if settings.paths:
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


def for_target(cases: Sequence[Case], takes_executions: bool, reads_tflite: bool = False) -> list[Case]:
    """Those of the selected cases that suit a target. Generated ones with further executions must be claimed."""
    suited = (case for case in cases if reads_tflite or not case.original)
    return [case for case in suited if takes_executions or not (case.then and case.id)]


def is_sampled(batch: Batch, settings: Settings) -> bool:
    """Whether some of the batch's cases are asked under only some HAL versions."""
    return settings.samples_versions and isinstance(batch, GeneratedBatch)


def _passes(case: Case, settings: Settings) -> bool:
    """Whether `--op`, `--hal` and `--leave-out` let the case through."""
    has_operator = not settings.operators or case.operator in settings.operators
    has_hal = not settings.hals or case.hal in settings.hals
    return has_operator and has_hal and (not settings.leave_out or set(settings.leave_out).isdisjoint(case.marks))
