"""Compiles the worker on first use, and keeps it in the user's cache, beside the stored answers."""

import fcntl
import hashlib
import subprocess
from pathlib import Path

from cases.storage.store import cache_folder
from conformance.runtimes.child import TargetUnavailable

SOURCES = Path(__file__).with_name("native")
COMPILER = "g++"
FLAGS = ("-std=c++17", "-O1", "-w")
INSTALL = "apt-get install g++ libarmnn-dev libarmnn-cpuref-backend22"
LOG_TAIL = 1000


def unavailable(reason: str) -> TargetUnavailable:
    """The error for a missing or broken Arm NN, which says what to install."""
    return TargetUnavailable(f"the armnn target needs Arm NN 20.08 and a compiler (`{INSTALL}`), but {reason}")


def compiled_worker() -> Path:
    """The path of the worker program, which is compiled if the cache lacks it. Raises TargetUnavailable."""
    worker = cache_folder() / f"armnn-worker-{_fingerprint()}"
    try:
        if not worker.exists():
            _build(worker)
    except OSError as error:
        raise TargetUnavailable(f"cannot keep the Arm NN worker in {worker.parent}: {error.strerror}") from None
    return worker


def _fingerprint() -> str:
    """Changes with the sources, the compiler and the library."""
    library = Path(_compiler("-print-file-name=libarmnn.so").strip())
    if not (library.is_absolute() and library.exists()):
        raise unavailable("libarmnn.so is not found")
    stat = library.stat()
    toolchain = _compiler("--version"), FLAGS, library.resolve(), stat.st_size, stat.st_mtime
    sources = [source.read_text() for source in sorted(SOURCES.glob("*.?pp"))]
    return hashlib.sha256(repr((toolchain, sources)).encode()).hexdigest()[:16]


def _build(worker: Path) -> None:
    """Of several processes that start at once, one compiles and the others wait for it."""
    worker.parent.mkdir(parents=True, exist_ok=True)
    with worker.with_name("armnn-worker.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not worker.exists():
            unfinished = worker.with_suffix(".part")
            _compiler(*FLAGS, str(SOURCES / "main.cpp"), "-o", str(unfinished), "-larmnn")
            unfinished.replace(worker)


def _compiler(*arguments: str) -> str:
    try:
        return subprocess.run([COMPILER, *arguments], capture_output=True, text=True, check=True).stdout
    except OSError:
        raise unavailable(f"{COMPILER} is not found") from None
    except subprocess.CalledProcessError as error:
        raise unavailable(f"{COMPILER} failed:\n{error.stderr[-LOG_TAIL:]}") from None
