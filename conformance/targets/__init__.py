"""The things that can be tested, by name."""

import pkgutil
from importlib import metadata
from typing import cast

from conformance.runtimes.child import DEFAULT_TIMEOUT, TargetUnavailable
from conformance.targets.base import Target
from conformance.targets.protocol.command import CommandTarget
from conformance.targets.protocol.naming import request_for
from reference.hal import suggestion

__all__ = ["DEFAULT_TIMEOUT", "CommandTarget", "Target", "TargetUnavailable", "open_target", "request_for"]

ENTRY_POINT_GROUP = "nnconform.targets"
# Imported only when asked for, because some bring a large library with them.
CLASSES = {
    "builtin": "conformance.targets.builtin:BuiltinTarget",
    "reference": "conformance.targets.jax_reference:ReferenceTarget",
    "armnn": "conformance.targets.armnn.target:ArmnnTarget",
    "litert": "conformance.targets.litert:LitertTarget",
    "litert-xnnpack": "conformance.targets.litert:XnnpackTarget",
    "litert-gpu": "conformance.targets.tflite.accelerators:GpuTarget",
    "litert-gpu:float32": "conformance.targets.tflite.accelerators:Float32GpuTarget",
    "armnn-parser": "conformance.targets.tflite.armnn_parser:ParserTarget",
    "tflite-micro": "conformance.targets.tflite.micro:MicroTarget",
    "openvino": "conformance.targets.tflite.openvino:OpenvinoTarget",
    "vela": "conformance.targets.tflite.vela:VelaTarget",
}
# Each is given what follows the colon, and the two limits.
PREFIXED = {
    "delegate:LIBRARY[,KEY=VALUE...]": "conformance.targets.tflite.delegate:DelegateTarget.opened",
    "litert-npu:FOLDER": "conformance.targets.tflite.accelerators:open_npu",
    "nnapi:LIBRARY": "conformance.targets.nnapi:NnapiTarget",
    "cmd:COMMAND": "conformance.targets.protocol.command:open_command",
    "py:MODULE:OBJECT": "conformance.targets.protocol.python:PythonTarget",
    "answers:FILE": "conformance.targets.protocol.recorded:RecordedTarget",
}
NAMES = [*CLASSES, *PREFIXED]


def open_target(name: str, timeout: float = DEFAULT_TIMEOUT, memory_limit: int = 0) -> Target:
    """`name` is as `--target` takes it. The limits, in seconds and in bytes, hold for all code that is not ours."""
    if name in CLASSES:
        target: Target = pkgutil.resolve_name(CLASSES[name])()
        target.start_within(timeout, memory_limit)
        return target
    prefix, colon, rest = name.partition(":")
    for form, opener in PREFIXED.items():
        if colon and form.startswith(f"{prefix}:"):
            return cast(Target, pkgutil.resolve_name(opener)(rest, timeout, memory_limit))
    installed = {entry.name: entry.value for entry in metadata.entry_points(group=ENTRY_POINT_GROUP)}
    if name not in installed:
        raise TargetUnavailable(f"unknown target {name!r}{suggestion(name, [*NAMES, *installed])}")
    return open_target(f"py:{installed[name]}", timeout, memory_limit)
