"""The things that can be tested, by name."""

import pkgutil
import shlex
import sys
from importlib import metadata
from pathlib import Path
from typing import cast

from cases.capabilities import Capabilities
from cases.formats.declarations import as_capabilities
from conformance.runtimes.child import DEFAULT_TIMEOUT, TargetUnavailable
from conformance.targets.base import Target
from conformance.targets.command import CommandTarget
from conformance.targets.nnapi import NnapiTarget
from conformance.targets.python import as_target, ask, request_for
from reference.hal import suggestion

__all__ = ["DEFAULT_TIMEOUT", "CommandTarget", "Target", "TargetUnavailable", "ask", "open_target", "request_for"]

ENTRY_POINT_GROUP = "nnconform.targets"
# Imported only when asked for, because some bring a large library with them.
CLASSES = {
    "builtin": "conformance.targets.builtin:BuiltinTarget",
    "reference": "conformance.targets.jax_reference:ReferenceTarget",
    "armnn-parser": "conformance.targets.tflite.armnn_parser:ParserTarget",
    "tflite-micro": "conformance.targets.tflite.micro:MicroTarget",
    "openvino": "conformance.targets.tflite.openvino:OpenvinoTarget",
}
IN_A_CHILD = {
    "armnn": "conformance.targets.armnn:open_armnn",
    "litert": "conformance.targets.litert:open_litert",
    "litert-xnnpack": "conformance.targets.litert:open_xnnpack",
}


def open_target(name: str, timeout: float = DEFAULT_TIMEOUT, memory_limit: int = 0) -> Target:
    """`name` is one of ours, an entry point's, `nnapi:LIBRARY`, `cmd:COMMAND` or `py:MODULE:OBJECT`.

    The limits, in seconds and in bytes, hold for a target that runs in a child process.
    """
    if name.startswith("cmd:"):
        return CommandTarget(_words(name.removeprefix("cmd:")), timeout, memory_limit)
    if name.startswith("nnapi:"):
        return NnapiTarget(name.removeprefix("nnapi:"), timeout, memory_limit)
    if name in IN_A_CHILD:
        return as_target(pkgutil.resolve_name(IN_A_CHILD[name])(timeout, memory_limit))
    target = as_target(pkgutil.resolve_name(CLASSES[name])) if name in CLASSES else _users(name)
    target.start_within(timeout, memory_limit)
    return target


def declared_capabilities(name: str) -> Capabilities | None:
    """What an NNAPI device or a user's Python target says that it claims. Raises TargetUnavailable."""
    if name.startswith("cmd:") or name in CLASSES or name in IN_A_CHILD:
        return None
    with open_target(name) if name.startswith("nnapi:") else _users(name) as target:
        return cast(Capabilities | None, target.capabilities)


def _users(name: str) -> Target:
    if name.startswith("py:"):
        return _load(name.removeprefix("py:"))
    installed = {entry.name: entry.value for entry in metadata.entry_points(group=ENTRY_POINT_GROUP)}
    if name in installed:
        return _load(installed[name])
    names = [*CLASSES, *IN_A_CHILD, *installed, "nnapi:LIBRARY", "cmd:COMMAND", "py:MODULE:OBJECT"]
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
        target = as_target(pkgutil.resolve_name(path))
        if target.capabilities is not None:
            target.claim(as_capabilities(target.capabilities))
        return target
    except Exception as error:
        raise TargetUnavailable(f"cannot load the target {path}: {type(error).__name__}: {error}") from None
