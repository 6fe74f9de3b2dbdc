"""Capabilities as a user writes them, in a TOML file or in Python."""

import math
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from cases.capabilities import LAYOUTS, Capabilities, Exclusion
from cases.formats.conditions import checked_condition
from cases.formats.files import read_text
from cases.formats.reading import BadInput, parse_hal, parse_operator, parse_type, with_nearest_key
from reference.solution import Accuracy

CHOICES = {"empty_tensors": '"none", "computed" or "fed"', "precision": '"float32" or "float16"'}
LIMITS = ("steps", "atol", "rtol", "bias")
CONVERTING = {"QUANTIZE", "DEQUANTIZE", "CAST"}
Declared = TypeVar("Declared", bound=msgspec.Struct)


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
    for key in CHOICES.keys() & keys:
        keys[key] = str(keys[key]).strip().lower()
    for key, parse in ("operators", parse_operator), ("types", _type), ("layouts", _layout):
        if keys.get(key) is not None:
            keys[key] = sorted(names_in(key, keys[key], parse))
    for key, read in ("accuracy", _accuracy), ("exclude", _exclusion):
        keys[key] = entries_in(key, keys.get(key, ()), read)
    return converted(keys, Capabilities)


def converted(keys: Mapping[str, Any], kind: type[Declared]) -> Declared:
    """A table as a struct. Raises BadInput, which names the key and suggests what may be meant."""
    try:
        return msgspec.convert(keys, kind)
    except msgspec.ValidationError as error:
        choices = "".join(f"; write {words}" for key, words in CHOICES.items() if f"$.{key}`" in str(error))
        raise BadInput(with_nearest_key(error, kind.__struct_fields__) + choices) from None


def entries_in(key: str, written: Any, read: Callable[[dict[str, Any]], Declared]) -> list[Declared]:
    """Each `[[key]]` table, read. A mistake is named with its entry's number."""
    tables: list[Any] = [msgspec.to_builtins(each) for each in written] if isinstance(written, list | tuple) else [None]
    if not all(isinstance(table, dict) for table in tables):
        raise BadInput(f"write each entry under [[{key}]], with two brackets")
    entries = []
    for number, table in enumerate(tables, 1):
        try:
            entries.append(read(table))
        except BadInput as error:
            raise BadInput(f"{key} entry {number}: {error}") from None
    return entries


def names_in(key: str, written: Any, parse: Callable[[str], str]) -> list[str]:
    """One name or a list of them, each as the HAL spells it."""
    names = [written] if isinstance(written, str) else written
    if not isinstance(names, list | tuple | set | frozenset) or not all(isinstance(name, str) for name in names):
        raise BadInput(f"`{key}` must be a list of names")
    if not names:
        raise BadInput(f"`{key}` is empty, so it names nothing; leave it out to mean them all")
    return list(dict.fromkeys(map(parse, names)))


def _accuracy(table: dict[str, Any]) -> Accuracy:
    parsers = {"operator": parse_operator, "types": _type}
    entry = converted(table | {k: names_in(k, table[k], parse) for k, parse in parsers.items() if k in table}, Accuracy)
    limits = [getattr(entry, key) for key in LIMITS if key in table]
    if not limits or not all(0 <= limit < math.inf for limit in limits):
        raise BadInput(f"it needs one of {', '.join(LIMITS)}, and each must be a number from 0 on")
    if entry.steps is not None and entry.bias is not None and (entry.atol, entry.rtol) != (None, None):
        raise BadInput("a bias is in steps or a share of a float's value, so write an entry for each")
    are_floats = {"FLOAT" in name for name in entry.types}
    is_unused = are_floats == {True} if entry.atol is entry.rtol is None else are_floats == {False}
    if is_unused and (entry.steps is None) != (entry.atol is entry.rtol is None) and not CONVERTING & {*entry.operator}:
        raise BadInput("`steps` is for quantized types, and `atol` and `rtol` are for floats")
    return entry


def _exclusion(table: dict[str, Any]) -> Exclusion:
    operators = names_in("operator", table["operator"], parse_operator) if "operator" in table else []
    entry = converted(table | {"operator": operators}, Exclusion)
    return Exclusion(checked_condition(entry.when, operators), entry.operator)


def _type(written: str) -> str:
    return parse_type(written).value


def _layout(written: str) -> str:
    if (name := written.strip().upper()) not in LAYOUTS:
        raise BadInput(f"unknown layout {written!r}; expected {' or '.join(LAYOUTS)}")
    return name
