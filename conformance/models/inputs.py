"""What a .tflite model is fed: the user's arrays, or seeded ones."""

import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tokenize import TokenError

import numpy as np

from cases.formats.reading import BadInput
from conformance.models.steering import steered
from conformance.tflite.importing.flatbuffer import NUMERIC_TYPES, FileGraph, FileTensor, Unreadable
from conformance.tflite.importing.tensors import operand_of
from conformance.tflite.reader import ModelInput
from reference.hal import (
    Array,
    InvalidModel,
    Lifetime,
    LimitExceeded,
    Operand,
    OperandType,
    declarable,
    format_shape,
    limits,
    suggestion,
)

# What to try for a -1, on the first axis and on the others. Not every model takes every size.
DEFAULT_SIZE = (1, 1)
SIZES = ((2, 32), (1, 32), (1, 256), (1, 1024), (1, 16384), DEFAULT_SIZE)
DAMAGE = (ValueError, EOFError, MemoryError, NotImplementedError, TokenError, zipfile.BadZipFile, zlib.error)


def inputs_of(graph: FileGraph) -> list[ModelInput]:
    tensors = (graph.tensors[index] for index in graph.inputs)
    return [ModelInput(each.name, nearest_operand(each), each.shape or (1,)) for each in tensors]


def nearest_operand(tensor: FileTensor) -> Operand:
    """A tensor of a type that NNAPI lacks is drawn, read and compared as the nearest type that it has."""
    try:
        return operand_of(tensor, Lifetime.SUBGRAPH_INPUT)
    except (Unreadable, InvalidModel):
        nearest = OperandType.TENSOR_FLOAT32 if "FLOAT" in tensor.type else OperandType.TENSOR_INT32
        return Operand(nearest, declarable(tensor.signature or (1,)))


def as_in_the_file(array: Array, tensor: FileTensor) -> Array:
    """An input in its tensor's type, and of rank 0 if that is a scalar."""
    array = array.astype(tensor.type.lower(), copy=False) if tensor.type in NUMERIC_TYPES else array
    return array if tensor.shape or array.size != 1 else array.reshape(())


def seeded_for(graph: FileGraph, seed: int, sizes: Sequence[tuple[int, int]] = SIZES) -> Iterator[list[Array]]:
    """As `seeded_inputs`, but a shape, an axis or an index suits the operator that it steers."""
    for arrays in seeded_inputs(inputs_of(graph), seed, sizes):
        values, random = dict(zip(graph.inputs, arrays, strict=True)), np.random.default_rng(seed % 2**64)
        for operator in reversed(graph.operators):
            for number, index in enumerate(operator.inputs):
                if index in values and graph.tensors[index].type in ("INT32", "INT64"):
                    values[index] = steered(graph, operator, number, values[index], random)
        yield list(values.values())


def drawn_for(tensor: FileTensor, shape: tuple[int, ...], random: np.random.Generator) -> Array:
    return as_in_the_file(drawn(nearest_operand(tensor), shape, random), tensor)


def redrawn(
    values: Mapping[int, Array], graph: FileGraph, random: np.random.Generator, is_positive: bool = False
) -> dict[int, Array]:
    """Other values for these tensors. Plain integers may steer an operator, and stay."""
    others = dict(values)
    for index, array in values.items():
        if array.dtype.kind == "f":
            others[index] = np.asarray(random.uniform(0.1 if is_positive else -1, 1, array.shape), array.dtype)
        elif graph.tensors[index].scales and array.dtype.kind in "iu" and array.itemsize <= 2:
            info, (zero, *_) = np.iinfo(array.dtype), graph.tensors[index].zero_points or (0,)
            low = np.clip(zero + 1, info.min, info.max) if is_positive else info.min
            others[index] = np.asarray(random.integers(low, info.max, array.shape, endpoint=True), array.dtype)
    return others


def seeded_inputs(
    inputs: Sequence[ModelInput], seed: int, sizes: Sequence[tuple[int, int]] = SIZES
) -> Iterator[list[Array]]:
    """One set of arrays for each size that is worth trying."""
    candidates = [tuple(_shape(each, batches, size) for each in inputs) for batches, size in sizes]
    for shapes in dict.fromkeys(candidates):
        elements = list(map(math.prod, shapes))
        if max(elements, default=0) <= limits.TENSOR_ELEMENTS:
            limits.check(sum(elements), limits.TOTAL_ELEMENTS, "elements in all inputs")
            random = np.random.default_rng(seed % 2**64)
            yield [drawn(each.operand, shape, random) for each, shape in zip(inputs, shapes, strict=True)]


def _shape(input: ModelInput, batches: int, size: int) -> tuple[int, ...]:
    """The shape to feed, with `batches` or `size` where the model takes any extent.

    A converter writes 1 in the shape where the signature has -1. Any other extent there was chosen, and is kept.
    """
    shape = []
    for axis, (declared, default) in enumerate(zip(input.operand.shape or (), input.default_shape, strict=True)):
        if declared or default != 1:
            shape.append(default)
        else:
            shape.append(batches if axis == 0 else size)
    return tuple(shape)


def drawn(operand: Operand, shape: tuple[int, ...], random: np.random.Generator) -> Array:
    """Seeded values for an operand."""
    type = operand.type
    if type.is_float:
        return random.uniform(-1, 1, shape).astype(type.dtype)
    # Plain integers are mostly indices.
    low, high = type.bounds if type.is_quantized else (0, 1)
    return random.integers(low, high, shape, endpoint=True).astype(type.dtype)


def read_inputs(path: Path, inputs: Sequence[ModelInput]) -> list[Array]:
    """A .npy file feeds a model's only input. A .npz file has an array for each, by name or in order."""
    try:
        arrays = _arrays_in(path)
        return [_fitted(array, each) for array, each in zip(_in_order(arrays, inputs), inputs, strict=True)]
    except (BadInput, LimitExceeded) as error:
        raise BadInput(f"{path}: {error}") from None
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror or error}") from None


def _arrays_in(path: Path) -> dict[str, Array]:
    limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes in the file")
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return {"arr_0": loaded}
            limits.check(sum(entry.file_size for entry in loaded.zip.infolist()), limits.FILE_BYTES, "bytes unpacked")
            return {name: np.asarray(array) for name, array in loaded.items()}
    except DAMAGE:
        raise BadInput("not a .npy or .npz file of numbers, or a damaged one") from None


def _in_order(arrays: dict[str, Array], inputs: Sequence[ModelInput]) -> list[Array]:
    names = [each.name for each in inputs]
    if "input_0" in arrays and ("output_0" in arrays or "input_0" not in names):  # as a failure's are saved
        arrays = {name.replace("input", "arr"): each for name, each in arrays.items() if name.startswith("input_")}
    unnamed = [f"arr_{number}" for number in range(len(arrays))]  # as np.savez calls them
    is_positional = set(arrays) == set(unnamed) and set(arrays) != set(names)
    if is_positional:
        if len(arrays) != len(names):
            raise BadInput(f"it has {len(arrays)} arrays, and the model has {len(names)} inputs: {', '.join(names)}")
        return [arrays[name] for name in unnamed]
    for name in arrays:
        if name not in names:
            raise BadInput(f"the model has no input {name!r}{suggestion(name, names)}")
    for name in names:
        if name not in arrays:
            raise BadInput(f"it has no array for input {name!r}")
    return [arrays[name] for name in names]


def _fitted(array: Array, input: ModelInput) -> Array:
    """NumPy's wide types are narrowed. Real numbers are not quantized, which would be a guess."""
    type = input.operand.type
    array = np.atleast_1d(array)
    if not input.operand.admits(array.shape):
        wanted = format_shape(input.operand.shape)
        raise BadInput(f"input {input.name!r} must have shape {wanted}, not {format_shape(array.shape)}")
    if array.dtype.kind not in ("f" if type.is_float else "biu"):
        raise BadInput(f"input {input.name!r} must be {type.dtype}, not {array.dtype}")
    with np.errstate(over="ignore"):
        fitted = array.astype(type.dtype, order="C")
    if not type.is_float and (fitted != array).any():
        raise BadInput(f"input {input.name!r} has values that {type.dtype} cannot hold")
    return fitted
