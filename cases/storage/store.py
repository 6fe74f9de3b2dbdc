"""What the suite keeps on disk, so that a repeated run need not make it again, nor even import JAX."""

import atexit
import contextlib
import hashlib
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import diskcache
import platformdirs

Kept = TypeVar("Kept")

STORE_BYTES = 2**30
# A store that is damaged, busy or read-only costs only time.
STORE_FAILURES = (OSError, sqlite3.Error, diskcache.Timeout)


class BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """diskcache would unpickle an entry that is marked as a pickle. We write none, so we read none."""

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        if mode not in (diskcache.core.MODE_RAW, diskcache.core.MODE_BINARY):
            return None
        return super().fetch(mode, filename, value, read)


def cache_folder() -> Path:
    """Where the suite keeps what it can make again."""
    return Path(os.environ.get("NNCONFORM_CACHE") or platformdirs.user_cache_path("nnapi-conformance"))


def default_store() -> Path:
    """The folder of the store."""
    return cache_folder() / "store"


class Packing(NamedTuple, Generic[Kept]):
    """How one sort of entry becomes bytes, and back."""

    pack: Callable[[Kept], bytes]
    unpack: Callable[[memoryview], Kept]


def stored(store: Path, key: str, needs_values: bool, make: Callable[[], Kept], packing: Packing[Kept]) -> Kept:
    """The entry with this key, which is made if the store lacks it. One with values serves a need for shapes too."""
    with_values, with_shapes = f"{key}.values", f"{key}.shapes"
    with contextlib.suppress(*STORE_FAILURES):
        for name in [with_values] if needs_values else [with_values, with_shapes]:
            entry = _opened(store).get(name)
            if isinstance(entry, bytes) and entry[:4] == _checksum(packed := memoryview(entry)[4:]):
                return packing.unpack(packed)
    made = make()
    with contextlib.suppress(*STORE_FAILURES):
        content = packing.pack(made)
        _opened(store).set(with_values if needs_values else with_shapes, _checksum(content) + content)
    return made


@cache
def _opened(store: Path) -> Any:
    """It stays open, since opening it costs more than reading an entry."""
    entries = diskcache.Cache(store, disk=BytesOnly, size_limit=STORE_BYTES, eviction_policy="least-recently-used")
    atexit.register(entries.close)
    return entries


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(4)


@cache
def code_digest(*places: Path) -> str:
    """Changes with the Python files at or under these places, and with the libraries that compute or draw numbers."""
    digest = hashlib.sha256(" ".join(map(metadata.version, ("jax", "jaxlib", "numpy", "msgspec"))).encode())
    for source in _sources(places):
        digest.update(source.read_bytes())
    return digest.hexdigest()


def _sources(places: Iterable[Path]) -> Iterable[Path]:
    for place in places:
        yield from [place] if place.is_file() else sorted(place.rglob("*.py"))
