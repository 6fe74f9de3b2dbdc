"""Capabilities as a user writes them, in a TOML file or in Python."""

import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from cases.capabilities import LAYOUTS, Capabilities
from cases.formats.files import read_text
from cases.formats.reading import BadInput, parse_hal, parse_member, parse_operator, with_nearest_key
from reference.hal import OperandType


def read_capabilities(path: Path) -> Capabilities:
    """The capabilities in a file. Raises BadInput, which names the file and the mistake."""
    text = read_text(path)
    try:
        return as_capabilities(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, BadInput) as error:
        raise BadInput(f"{path}: {error}") from None


def as_capabilities(declared: Capabilities | Mapping[str, Any] | Path | str) -> Capabilities:
    """Checked capabilities, with each name as the HAL spells it. A path names their file. Raises BadInput."""
    if isinstance(declared, Path | str):
        return read_capabilities(Path(declared))
    keys = msgspec.structs.asdict(declared) if isinstance(declared, Capabilities) else dict(declared)
    if keys.get("format", 1) != 1:
        raise BadInput(f"format {keys['format']!r} is not one that this release reads (1)")
    if "hal" in keys:
        keys["hal"] = parse_hal(keys["hal"])
    if isinstance(keys.get("empty_tensors"), str):
        keys["empty_tensors"] = keys["empty_tensors"].strip().lower()
    for key, parse in ("operators", parse_operator), ("types", _type), ("layouts", _layout):
        if keys.get(key) is not None:
            keys[key] = _names(key, keys[key], parse)
    try:
        return msgspec.convert(keys, Capabilities)
    except msgspec.ValidationError as error:
        choices = '; write "none", "computed" or "fed"' if "$.empty_tensors" in str(error) else ""
        raise BadInput(with_nearest_key(error, Capabilities.__struct_fields__) + choices) from None


def _names(key: str, written: Any, parse: Callable[[str], str]) -> list[str]:
    names = [written] if isinstance(written, str) else written
    if not isinstance(names, list | tuple | set | frozenset) or not all(isinstance(name, str) for name in names):
        raise BadInput(f"`{key}` must be a list of names")
    if not names:
        raise BadInput(f"`{key}` is empty, so it claims nothing; leave it out to claim them all")
    return sorted(set(map(parse, names)))


def _type(written: str) -> str:
    """Only tensors' types are claimed, so TENSOR_ goes without saying."""
    name = written.strip().upper()
    return parse_member(OperandType, "TENSOR_" + name.removeprefix("TENSOR_"), "tensor type").value


def _layout(written: str) -> str:
    if (name := written.strip().upper()) not in LAYOUTS:
        raise BadInput(f"unknown layout {written!r}; expected {' or '.join(LAYOUTS)}")
    return name
