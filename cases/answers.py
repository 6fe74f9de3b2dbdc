"""The reference's answers, stored on disk so that a repeated run need not compute them, nor even import JAX."""

import contextlib
import hashlib
import os
import pickle
import tempfile
import zlib
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path

import platformdirs

import reference
from cases.case import Request
from cases.writing import request_to_json
from reference.api import solve_all
from reference.solution import Problem, Refusal, Solution

STORE_BYTES = 2**29


def default_store() -> Path:
    return Path(os.environ.get("NNCONFORM_CACHE") or platformdirs.user_cache_path("nnapi-conformance")) / "answers"


def solve_stored(problems: Sequence[Problem], store: Path | None) -> list[Solution | Refusal]:
    """One entry holds the answers to one batch. An entry with values also serves a run that needs only shapes."""
    if not problems:
        return []
    if store is None:
        return solve_all(problems)
    key = _key(problems)
    needs_values = any(problem.wants_values for problem in problems)
    entries = [store / f"{key}.values"] + [store / f"{key}.shapes"] * (not needs_values)
    for entry in entries:
        # zlib's checksum catches a damaged entry, which is then computed again.
        with contextlib.suppress(OSError, zlib.error):
            outcomes: list[Solution | Refusal] = pickle.loads(zlib.decompress(entry.read_bytes()))
            entry.touch()
            return outcomes
    outcomes = solve_all(problems)
    with contextlib.suppress(OSError):  # a store that cannot be written only costs time
        _write(entries[-1], zlib.compress(pickle.dumps(outcomes), 1))
    return outcomes


def _key(problems: Sequence[Problem]) -> str:
    digest = hashlib.sha256(_reference_fingerprint())
    for problem in problems:
        digest.update(request_to_json(Request(problem.hal, problem.model, problem.inputs)))
    return digest.hexdigest()


@cache
def _reference_fingerprint() -> bytes:
    versions = [metadata.version(name) for name in ("jax", "jaxlib", "numpy", "msgspec")]
    digest = hashlib.sha256(" ".join(versions).encode())
    for source in sorted(Path(reference.__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.digest()


def _write(entry: Path, content: bytes) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=entry.parent, delete=False) as file:
        file.write(content)
    Path(file.name).replace(entry)
    total = 0
    for path, status in sorted(
        ((path, path.stat()) for path in entry.parent.iterdir()), key=lambda each: -each[1].st_mtime
    ):
        total += status.st_size
        if total > STORE_BYTES:
            path.unlink(missing_ok=True)
