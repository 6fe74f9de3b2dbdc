"""The batches that a run's settings select."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from cases.batches import FileBatch, Made, batch_of, suite_batches
from cases.case import Case
from cases.files import SUFFIXES, is_case_file
from cases.reading import BadInput
from conformance.settings import Settings


class Batch(Protocol):
    def make(self, wants_values: bool, store: Path | None = None) -> Made: ...


@dataclass(frozen=True)
class OneCase:
    id: str
    batch: Batch

    def __str__(self) -> str:
        return self.id

    def make(self, wants_values: bool, store: Path | None = None) -> Made:
        cases = [case for case in self.batch.make(wants_values, store).cases if case.name == self.id]
        if not cases:
            raise BadInput(f"{self.batch} has no case {self.id}")
        return Made(cases, 1)


def select_batches(settings: Settings) -> list[Batch]:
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
    elif batch := batch_of(written):
        yield OneCase(written, batch)
    else:
        raise BadInput(f"{written}: no such file, folder or case id")


def _file_batch(path: Path, settings: Settings) -> Batch:
    if path.suffix.lower() != ".tflite":
        return FileBatch(path)
    from conformance.tflite.model_batch import ModelBatch

    return ModelBatch(path, settings.seed, Path(settings.model_inputs) if settings.model_inputs else None)


def is_selected(case: Case, settings: Settings) -> bool:
    has_operator = not settings.operators or case.operator in settings.operators
    return has_operator and (not settings.hals or case.hal in settings.hals)
