"""Any table of the .tflite schema as plain data, read and written through the `tflite` package."""

import re
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
import tflite
from flatbuffers import number_types

from reference.hal import limits

IDENTIFIER = b"TFL3"
OFFSET = "UOffsetTRelative"
INNER_TABLES = 32
"""In one list within a tensor, such as the levels of a sparse one."""
ALIGNMENT = 16
"""Of every vector of bytes. The kernels' vector loads need it of the weights."""


class Field(NamedTuple):
    slot: int
    type: str
    """As the builder names it, such as "Int32"."""
    default: Any = 0
    elements: str = ""
    """NumPy's type for a vector that the package does not know."""


# LiteRT's schema has gained these since the package's last release.
_SCALED = {"scales": Field(0, "Int32"), "zero_points": Field(1, "Int32"), "block_size": Field(2, "Int32")}
NEWER_FIELDS = {
    "BlockwiseQuantization": _SCALED | {"block_shape": Field(3, OFFSET, elements="int32")},
    "MultiAxisQuantization": _SCALED | {"quantized_dimensions": Field(3, OFFSET, elements="int32")},
    "FullyConnectedOptions": {"quant_spec": Field(5, OFFSET, elements="uint8")},
    "StablehloCaseOptions": {"branch_subgraph_indices": Field(0, OFFSET, elements="int32")},
}


def names_in(enumeration: type, *newer: str) -> dict[int, str]:
    """By their codes. The `newer` ones follow the package's last."""
    names = {code: name for name, code in vars(enumeration).items() if not name.startswith("_")}
    return names | dict(enumerate(newer, start=max(names) + 1))


UNIONS = {
    "builtin_options": names_in(tflite.BuiltinOptions),
    "builtin_options2": names_in(tflite.BuiltinOptions2, "StablehloCaseOptions"),
    "details": names_in(tflite.QuantizationDetails, "BlockwiseQuantization", "MultiAxisQuantization"),
    **dict.fromkeys(("array_segments", "array_indices"), names_in(tflite.SparseIndexVector)),
}


class Table(dict[str, Any]):
    """Fields by their names in snake case. Each is a number, text, an array, a table or a list of tables."""

    def __init__(self, kind: str, /, **fields: Any) -> None:
        super().__init__(fields)
        self.kind = kind

    def __missing__(self, name: str) -> Any:
        """A field that the file leaves out has its default, or is empty."""
        field = fields_of(self.kind)[name]
        return () if field.type == OFFSET else field.default

    def but(self, **fields: Any) -> "Table":
        return Table(self.kind, **(self | fields))


class _Recorder:
    """Stands in for a builder, to learn from the package's function for a field where and how that is stored."""

    field: Field

    def __getattr__(self, method: str) -> Callable[[int, Any, Any], None]:
        type = method.removeprefix("Prepend").removesuffix("Slot")
        return lambda slot, _, default: setattr(self, "field", Field(slot, type, default))


@cache
def fields_of(kind: str) -> dict[str, Field]:
    fields, recorder = {}, _Recorder()
    for name, add in vars(sys.modules[f"tflite.{kind}"]).items() if hasattr(tflite, kind) else ():
        if name.startswith(f"{kind}Add"):
            add(recorder, 0)
            fields[re.sub(r"\B([A-Z])", r"_\1", name.removeprefix(f"{kind}Add")).lower()] = recorder.field
    return fields | NEWER_FIELDS.get(kind, {})


def table_of(reader: Any) -> Table:
    """All that one of the package's readers holds. Its arrays are views of the file."""
    return _table_in(reader._tab, type(reader).__name__)


def _table_in(raw: Any, kind: str) -> Table:
    table = Table(kind)
    for name, field in fields_of(kind).items():
        if not (place := raw.Offset(4 + 2 * field.slot)):
            continue
        if field.type != OFFSET:
            table[name] = raw.Get(getattr(number_types, f"{field.type}Flags"), raw.Pos + place)
        elif field.elements:
            table[name] = np.frombuffer(raw.Bytes, field.elements, raw.VectorLen(place), raw.Vector(place))
        elif name not in UNIONS:
            table[name] = _pointed_to(kind, raw, name.title().replace("_", ""))
        elif member := table.get(f"{name}_type"):
            inner = flatbuffers.table.Table(raw.Bytes, raw.Indirect(raw.Pos + place))
            table[name] = _table_in(inner, UNIONS[name].get(member, "unknown"))
    return table


def _pointed_to(kind: str, raw: Any, getter: str) -> Any:
    reader = getattr(tflite, kind)()
    reader.Init(raw.Bytes, raw.Pos)
    if hasattr(reader, f"{getter}AsNumpy"):
        return getattr(reader, f"{getter}AsNumpy")()
    if hasattr(reader, f"{getter}Length"):
        limits.check(length := getattr(reader, f"{getter}Length")(), INNER_TABLES, f"entries of a {kind}'s {getter}")
        return [table_of(getattr(reader, getter)(at)) for at in range(length)]
    value = getattr(reader, getter)()
    return value if isinstance(value, bytes) else table_of(value)


def file_of(model: Table) -> bytes:
    """The .tflite file whose root this is. A field that is None is left out, and a list of numbers is of int32."""
    builder = flatbuffers.Builder()
    builder.Finish(_written(builder, model), file_identifier=IDENTIFIER)
    return bytes(builder.Output())


def _written(builder: Any, value: Any) -> Any:
    if isinstance(value, Table):
        fields = fields_of(value.kind)
        given = [(fields[name], each) for name, each in value.items() if each is not None]
        given = [(field, _written(builder, each) if field.type == OFFSET else each) for field, each in given]
        builder.StartObject(max((field.slot for field, _ in given), default=-1) + 1)
        for field, each in given:
            getattr(builder, f"Prepend{field.type}Slot")(field.slot, each, field.default)
        return builder.EndObject()
    if isinstance(value, str | bytes):
        return builder.CreateString(value)
    if len(value) and isinstance(value[0], Table):
        offsets = [_written(builder, each) for each in value]
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()
    array = value if isinstance(value, np.ndarray) else np.array(value, np.int32)
    if array.dtype == np.uint8:
        builder.Prep(ALIGNMENT, array.size)
    return builder.CreateNumpyVector(array)
