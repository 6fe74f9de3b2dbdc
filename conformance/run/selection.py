"""The batches, and the cases in them, that a run's settings select."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cases.batches import Batch, FileBatch, GeneratedBatch, Made, batch_of, suite_batches
from cases.case import Case
from cases.formats.files import SUFFIXES, is_case_file
from cases.formats.reading import BadInput
from cases.ids import CaseId
from conformance.run.settings import Settings
from conformance.run.versions import sampled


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
        return list(suite_batches(settings.profile, settings.seed, settings.operators))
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
        yield OneCase(id, batch_of(id))
    else:
        raise BadInput(f"{written}: no such file, folder or case id")


def _file_batch(path: Path, settings: Settings) -> Batch:
    if path.suffix.lower() != ".tflite":
        return FileBatch(path)
    from conformance.models.batch import ModelBatch

    return ModelBatch(path, settings.seed, Path(settings.model_inputs) if settings.model_inputs else None)


def selected(batch: Batch, cases: Sequence[Case], settings: Settings) -> list[Case]:
    """Those of a batch's cases that the run asks."""
    return [case for case in (sampled(cases) if is_sampled(batch, settings) else cases) if _passes(case, settings)]


def is_sampled(batch: Batch, settings: Settings) -> bool:
    """Whether some of the batch's cases are asked under only some HAL versions."""
    return settings.samples_versions and isinstance(batch, GeneratedBatch)


def _passes(case: Case, settings: Settings) -> bool:
    """Whether `--op`, `--hal` and `--leave-out` let the case through."""
    has_operator = not settings.operators or case.operator in settings.operators
    has_hal = not settings.hals or case.hal in settings.hals
    return has_operator and has_hal and (not settings.leave_out or set(settings.leave_out).isdisjoint(case.marks))
