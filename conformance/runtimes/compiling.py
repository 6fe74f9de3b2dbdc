"""Compiles a C++ program on first use, and keeps it in the user's cache, beside the stored answers."""

import fcntl
import hashlib
import subprocess
from collections.abc import Sequence
from pathlib import Path

from cases.storage.store import cache_folder

COMPILER = "g++"
FLAGS = ("-std=c++17", "-O1", "-w")
LOG_TAIL = 1000


class CannotCompile(Exception):
    """The message says why, as the end of a sentence."""


def compiled(name: str, sources: Path, libraries: Sequence[str] = (), flags: Sequence[str] = ()) -> Path:
    """The program whose main.cpp is in the folder `sources`, linked with these libraries. Raises CannotCompile."""
    program = cache_folder() / f"{name}-{_fingerprint(sources, libraries)}"
    try:
        if not program.exists():
            _build(program, [*FLAGS, *flags, str(sources / "main.cpp")], libraries)
    except OSError as error:
        raise CannotCompile(f"{program.parent} cannot hold the program: {error.strerror}") from None
    return program


def _fingerprint(sources: Path, libraries: Sequence[str]) -> str:
    """Changes with the sources, the compiler and the libraries."""
    toolchain = _compiler("--version"), FLAGS, list(map(_identity, libraries))
    texts = [source.read_text() for source in sorted(sources.glob("*.?pp"))]
    return hashlib.sha256(repr((toolchain, texts)).encode()).hexdigest()[:16]


def _identity(library: str) -> tuple[Path, int, float]:
    path = Path(_compiler(f"-print-file-name=lib{library}.so").strip())
    if not (path.is_absolute() and path.exists()):
        raise CannotCompile(f"lib{library}.so is not found")
    return path.resolve(), path.stat().st_size, path.stat().st_mtime


def _build(program: Path, arguments: Sequence[str], libraries: Sequence[str]) -> None:
    """Of several processes that start at once, one compiles and the others wait for it."""
    program.parent.mkdir(parents=True, exist_ok=True)
    with program.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            unfinished = program.with_suffix(".part")
            links = (f"-l{library}" for library in (*libraries, "dl"))
            _compiler(*arguments, "-o", str(unfinished), *links)
            unfinished.replace(program)


def _compiler(*arguments: str) -> str:
    try:
        return subprocess.run([COMPILER, *arguments], capture_output=True, text=True, check=True).stdout
    except OSError:
        raise CannotCompile(f"{COMPILER} is not found") from None
    except subprocess.CalledProcessError as error:
        raise CannotCompile(f"{COMPILER} failed:\n{error.stderr[-LOG_TAIL:]}") from None
