"""A .tflite file as a HAL model. It needs no LiteRT."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cases.formats.reading import BadInput
from conformance.tflite.importing.flatbuffer import Damaged, FileModel, Unreadable, unpack
from conformance.tflite.importing.translation import LeftOut, Translation
from reference.hal import Hal, InvalidModel, Lifetime, LimitExceeded, Model, Operand, limits, suggestion, validate

__all__ = ["Imported", "ModelInput", "Origin", "import_tflite", "read_tflite"]

NAMED_OPERATORS = 10


@dataclass(frozen=True)
class Origin:
    """One operator of the file, and the HAL operations that stand for it."""

    position: int
    builtin: str
    operations: range

    def __str__(self) -> str:
        return f"operator {self.position} ({self.builtin})"


@dataclass(frozen=True)
class ModelInput:
    """One input of the model, with the name that the file gives it."""

    name: str
    operand: Operand
    default_shape: tuple[int, ...]
    """What LiteRT takes the shape to be until it is resized."""


@dataclass(frozen=True)
class Imported:
    """A HAL model, and what ties its operands and its operations to the file's."""

    model: Model
    inputs: list[ModelInput]
    origins: list[Origin]
    tensors: Mapping[int, int] = field(default_factory=dict)
    """For each operand that is no constant and stands for a tensor of the file, that tensor's index."""
    left_out: Mapping[int, LeftOut] = field(default_factory=dict)
    """By their positions, the operators that the model lacks. It takes what they write as inputs."""

    def origin_of(self, operation: int) -> Origin:
        """The file's operator that the HAL operation at this position stands for."""
        return next(origin for origin in self.origins if operation in origin.operations)


def read_tflite(path: Path | str, signature: str | None = None, shapes: Sequence[Sequence[int]] = ()) -> Model:
    """The main graph or a signature's, with the file's inputs and outputs in their order.

    `shapes` fix those of the inputs, for a model that computes with its sizes. Raises BadInput unless NNAPI can express
    all of it.
    """
    return import_tflite(Path(path), signature, shapes).model


def import_tflite(path: Path, signature: str | None = None, shapes: Sequence[Sequence[int]] = ()) -> Imported:
    """As `read_tflite`, with what ties the model to the file."""
    with refusing(path):
        file = open_tflite(path)
        if signature is not None and signature not in file.signatures:
            raise Unreadable(f"it has no signature {signature!r}{suggestion(signature, file.signatures)}")
        number = 0 if signature is None else file.signatures[signature]
        inputs = file.graph(number).inputs
        if len(shapes) not in (0, len(inputs)):
            raise Unreadable(f"it has {len(inputs)} inputs, and {len(shapes)} shapes are given")
        translation = Translation(file, number, dict(zip(inputs, shapes, strict=False))).run({})
        if translation.left_out:
            raise Unreadable(_all_left_out(translation))
        model = translation.whole()
        validate(model, Hal.AIDL3)
        return _tied(translation, model)


def import_in_part(
    file: FileModel, number: int, shapes: Mapping[int, Sequence[int]], excluded: Mapping[int, LeftOut]
) -> Imported:
    """What NNAPI can express of a graph. It gives out what the file does, and what left-out operators read."""
    translation = Translation(file, number, shapes).run(excluded)
    source = translation.source
    read_outside = [index for position in translation.left_out for index in source.operators[position].inputs]
    read_inside = {index for each in translation.graph.operations for index in each.inputs}
    refs = translation.graph.refs
    computed = {at: each for at, each in translation.operands.items() if each.lifetime is Lifetime.TEMPORARY_VARIABLE}
    outputs = [computed[index] for index in (*source.outputs, *read_outside) if index in computed]
    outputs = outputs or [operand for operand in computed.values() if refs[operand].index not in read_inside]
    return _tied(translation, translation.model(list(dict.fromkeys(outputs))))


def open_tflite(path: Path) -> FileModel:
    """The file's graphs. Call it within `refusing`."""
    limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes in the file")
    return unpack(path.read_bytes())


@contextlib.contextmanager
def refusing(path: Path) -> Iterator[None]:
    """Within it, whatever is wrong with the file raises a BadInput that names it."""
    try:
        yield
    except (Damaged, Unreadable, InvalidModel, LimitExceeded) as error:
        raise BadInput(f"{path}: {error}") from None
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None


def _tied(translation: Translation, model: Model) -> Imported:
    source, refs = translation.source, translation.graph.refs
    tensors = {refs[o].index: at for at, o in translation.operands.items() if o in refs and o.data is None}
    fed = {index: source.tensors[tensors[index]] for index in model.inputs}
    return Imported(
        model,
        inputs=[ModelInput(each.name, model.operands[index], each.shape or (1,)) for index, each in fed.items()],
        origins=[Origin(at, source.operators[at].builtin, some) for at, some in translation.operations.items() if some],
        tensors=tensors,
        left_out=translation.left_out,
    )


def _all_left_out(translation: Translation) -> str:
    """Each reason once, so that nobody has to find them one by one."""
    alike: dict[tuple[str, str], list[str]] = {}
    for position, (reason, _) in translation.left_out.items():
        operator = translation.source.operators[position]
        alike.setdefault((operator.builtin, reason), []).append(f"{operator}: {reason}")
    faults = [first + (f" (and {len(more)} more like it)" if more else "") for first, *more in alike.values()]
    return "; ".join(faults[:NAMED_OPERATORS] + ["..."] * (len(faults) > NAMED_OPERATORS))
