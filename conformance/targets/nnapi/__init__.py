"""A device of a library with NNAPI's C API, behind the runner in native/."""

import shlex
import subprocess
import tomllib
from pathlib import Path

from msgspec.structs import replace

from cases.capabilities import UNDECLARED
from cases.formats.declarations import as_capabilities
from conformance.runtimes.child import Child, TargetUnavailable
from conformance.runtimes.compiling import CannotCompile, compiled
from conformance.runtimes.logs import describe_exit
from conformance.targets.protocol.command import CommandTarget
from conformance.targets.protocol.conversation import Conversation

SOURCES = Path(__file__).with_name("native")


class NnapiTarget(CommandTarget):
    """The target `nnapi:LIBRARY`, or `nnapi:LIBRARY#DEVICE`. Raises TargetUnavailable."""

    by_nature = replace(UNDECLARED, hal_versions=False)

    def __init__(self, written: str, timeout: float, memory_limit: int = 0) -> None:
        runner, arguments = _compiled_runner(), _library_and_device(written)
        declaration = _declaration([runner, "--capabilities", *arguments], timeout)
        self._device = declaration.splitlines()[0].removeprefix("# ")
        super().__init__(Conversation(Child([runner, *arguments], timeout, memory_limit)))
        self.capabilities = as_capabilities(tomllib.loads(declaration))

    def describe(self) -> str:
        return self._device


def _compiled_runner() -> str:
    try:
        return str(compiled("nnapi-runner", SOURCES))
    except CannotCompile as error:
        raise TargetUnavailable(f"the NNAPI runner needs a compiler (`apt-get install g++`), but {error}") from None


def _library_and_device(written: str) -> list[str]:
    library, *device = [written] if Path(written).is_file() else written.rsplit("#", 1)
    if not library:
        raise TargetUnavailable("nnapi: needs a library after the colon")
    path = Path(library).expanduser()
    # The loader would look for a bare name everywhere but in the current folder.
    return [str(path.absolute()) if path.is_file() else library, *device]


def _declaration(command: list[str], timeout: float) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=timeout)
    except subprocess.TimeoutExpired:
        raise TargetUnavailable(f"`{shlex.join(command)}` gave no answer in {timeout:g} s") from None
    if done.returncode:
        raise TargetUnavailable(f"the NNAPI runner {describe_exit(done.returncode)}: {done.stderr.strip()[-1000:]}")
    return done.stdout
