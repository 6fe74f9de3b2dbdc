"""The things that can be tested, by name."""

import pkgutil
import shlex
import sys
from importlib import metadata
from pathlib import Path

from conformance.runtimes.child import DEFAULT_TIMEOUT, TargetUnavailable
from conformance.targets.base import Target
from conformance.targets.command import CommandTarget
from conformance.targets.python import as_target, ask
from reference.hal import suggestion

__all__ = ["DEFAULT_TIMEOUT", "Target", "TargetUnavailable", "ask", "open_target"]

ENTRY_POINT_GROUP = "nnconform.targets"
# Imported only when asked for, because some bring a large library with them.
IN_PROCESS = {
    "builtin": "conformance.targets.builtin:BuiltinTarget",
    "reference": "conformance.targets.jax_reference:ReferenceTarget",
}
WITH_TIMEOUT = {
    "armnn": "conformance.targets.armnn:open_armnn",
    "litert": "conformance.targets.litert:open_litert",
    "litert-xnnpack": "conformance.targets.litert:open_xnnpack",
}


def open_target(name: str, timeout: float = DEFAULT_TIMEOUT) -> Target:
    """`name` is one of ours, an entry point's, `cmd:COMMAND` or `py:MODULE:OBJECT`."""
    if name.startswith("cmd:"):
        return CommandTarget(_words(name.removeprefix("cmd:")), timeout)
    if name.startswith("py:"):
        return _load(name.removeprefix("py:"))
    if name in IN_PROCESS:
        return as_target(pkgutil.resolve_name(IN_PROCESS[name]))
    if name in WITH_TIMEOUT:
        return as_target(pkgutil.resolve_name(WITH_TIMEOUT[name])(timeout))
    installed = {entry.name: entry.value for entry in metadata.entry_points(group=ENTRY_POINT_GROUP)}
    if name in installed:
        return _load(installed[name])
    names = [*IN_PROCESS, *WITH_TIMEOUT, *installed, "cmd:COMMAND", "py:MODULE:OBJECT"]
    raise TargetUnavailable(f"unknown target {name!r}{suggestion(name, names)}")


def _words(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise TargetUnavailable(f"cannot read the command {command!r}: {error}") from None
    if not words:
        raise TargetUnavailable("cmd: needs a command after the colon")
    return words


def _load(path: str) -> Target:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return as_target(pkgutil.resolve_name(path))
    except Exception as error:
        raise TargetUnavailable(f"cannot load the target {path}: {type(error).__name__}: {error}") from None
