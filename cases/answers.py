"""The reference's answers, stored on disk so that a repeated run need not compute them, nor even import JAX."""

import contextlib
import hashlib
import os
import sqlite3
import zlib
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import diskcache
import platformdirs

import reference
from cases.case import Request
from cases.formats.solutions import pack_outcomes, unpack_outcomes
from cases.formats.writing import request_to_json
from reference.api import solve_all
from reference.solution import Problem, Refusal, Solution

STORE_BYTES = 2**29
# A store that is damaged, busy or read-only costs only time. zlib's checksum is what notices a damaged entry.
STORE_FAILURES = (OSError, sqlite3.Error, diskcache.Timeout, zlib.error)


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
    """The folder of the stored answers."""
    return cache_folder() / "store"


def solve_stored(problems: Sequence[Problem], store: Path | None) -> list[Solution | Refusal]:
    """As `solve_all`, but through the store in this folder, if one is given.

    One entry holds the answers to one batch. An entry with values also serves a run that needs only shapes.
    """
    if not problems:
        return []
    if store is None:
        return solve_all(problems)
    digest = _digest(problems)
    with_values, with_shapes = f"{digest}.values", f"{digest}.shapes"
    needs_values = any(problem.wants_values for problem in problems)
    with contextlib.suppress(*STORE_FAILURES), _opened(store) as entries:
        for key in [with_values] if needs_values else [with_values, with_shapes]:
            if packed := entries.get(key):
                return unpack_outcomes(zlib.decompress(packed), problems)
    outcomes = solve_all(problems)
    with contextlib.suppress(*STORE_FAILURES), _opened(store) as entries:
        entries.set(with_values if needs_values else with_shapes, zlib.compress(pack_outcomes(outcomes), 1))
    return outcomes


def _opened(store: Path) -> Any:
    return diskcache.Cache(store, disk=BytesOnly, size_limit=STORE_BYTES, eviction_policy="least-recently-used")


def _digest(problems: Sequence[Problem]) -> str:
    digest = hashlib.sha256(_reference_fingerprint())
    for problem in problems:
        digest.update(request_to_json(Request(problem.hal, problem.model, problem.inputs)))
    return digest.hexdigest()


@cache
def _reference_fingerprint() -> bytes:
    """Changes with the code that computes an answer, and with the code that stores it."""
    versions = [metadata.version(name) for name in ("jax", "jaxlib", "numpy", "msgspec")]
    digest = hashlib.sha256(" ".join(versions).encode())
    sources = sorted(Path(reference.__file__).parent.rglob("*.py"))
    for source in [*sources, Path(pack_outcomes.__code__.co_filename)]:
        digest.update(source.read_bytes())
    return digest.digest()
