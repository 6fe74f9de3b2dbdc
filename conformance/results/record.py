"""checks.jsonl.gz. It is a run of small gzip members, so any process can add to it, and a torn end costs little."""

import fcntl
import gzip
import itertools
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Self

import msgspec

from cases.formats.reading import BadInput
from conformance.results.atomic import replacing
from conformance.results.row import Row

RECORD = "checks.jsonl.gz"
ROWS_AT_ONCE, SECONDS_HELD = 4096, 0.05
DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, msgspec.DecodeError)
_encoder, _decoder = msgspec.json.Encoder(), msgspec.json.Decoder(Row)


def packed(rows: Iterable[Row]) -> bytes:
    """Rows as they are added to a record."""
    return gzip.compress(_encoder.encode_lines(rows), compresslevel=3, mtime=0)


def append(path: Path, member: bytes) -> None:
    """An OSError names the record."""
    try:
        with path.open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(member)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


class Recorder:
    """Adds rows to a record as they come. It holds back only those of the last moment, and not past its end."""

    def __init__(self, path: Path, tell: Callable[[int], None]) -> None:
        """`tell` hears how many rows are written."""
        self.path, self._tell, self._written = path, tell, 0.0
        self._held: list[Row] = []

    def add(self, row: Row) -> None:
        self._held.append(row)
        if time.monotonic() > self._written + SECONDS_HELD:
            self.flush()

    def flush(self) -> None:
        if self._held:
            member, count = packed(self._held), len(self._held)
            self._held, self._written = [], time.monotonic()
            append(self.path, member)
            self._tell(count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()


def read_rows(path: Path, may_be_torn: bool = False) -> Iterator[Row]:
    """One at a time. Damage raises BadInput, unless the record `may_be_torn`: it then ends with its last whole row."""
    try:
        with gzip.open(path) as lines:
            yield from map(_decoder.decode, lines)
    except DAMAGE as error:
        if not may_be_torn:
            raise BadInput(f"{path} is damaged: {error}") from None


def count_rows(path: Path) -> int:
    """Raises BadInput."""
    try:
        with gzip.open(path) as file:
            return sum(chunk.count(b"\n") for chunk in iter(lambda: file.read(2**20), b""))
    except DAMAGE as error:
        raise BadInput(f"{path} is damaged: {error}") from None


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    """Put a record with these rows in the place of the one there, from which they may be read."""
    coming = iter(rows)
    with replacing(path) as file:
        file.write(packed([]))
        while some := list(itertools.islice(coming, ROWS_AT_ONCE)):
            file.write(packed(some))
