"""A .tflite file as a HAL model. It needs neither LiteRT nor JAX."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cases.formats.reading import BadInput
from conformance.tflite.importing import IMPORTERS
from conformance.tflite.importing.flatbuffer import OMITTED, FileGraph, FileOperator, Unreadable, unpack
from conformance.tflite.importing.hal_builder import HalBuilder
from conformance.tflite.importing.source_operator import SourceOperator
from conformance.tflite.importing.tensors import operand_of
from reference.hal import SIGNATURES, InvalidModel, Lifetime, LimitExceeded, Model, Operand, limits, plan_of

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
    """A HAL model, and what ties its inputs and its operations to the file's."""

    model: Model
    inputs: list[ModelInput]
    origins: list[Origin]

    def origin_of(self, operation: int) -> Origin:
        """The file's operator that the HAL operation at this position stands for."""
        return next(origin for origin in self.origins if operation in origin.operations)


def read_tflite(path: Path | str) -> Model:
    """The model, with the file's inputs and outputs in their order and its declared shapes. Raises BadInput."""
    return import_tflite(Path(path)).model


def import_tflite(path: Path) -> Imported:
    """The model, with what ties it to the file. Raises BadInput."""
    try:
        limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes in the file")
        return Translation(unpack(path.read_bytes())).run()
    except (Unreadable, InvalidModel, LimitExceeded) as error:
        raise BadInput(f"{path}: {error}") from None
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None


class Translation:
    """Turns a file's graph into a HAL model, one operator at a time."""

    def __init__(self, file: FileGraph) -> None:
        self.file = file
        self.graph = HalBuilder()
        self.operands: dict[int, Operand] = {}
        """The operand of each tensor that has a value so far, by the tensor's index."""

    def run(self) -> Imported:
        _refuse_unsupported(self.file.operators)
        inputs = [self._input(index, name) for index, name in self.file.inputs.items()]
        origins = [origin for origin in map(self._operator, self.file.operators) if origin.operations]
        outputs = dict.fromkeys(map(self._output, self.file.outputs))
        model, _ = self.graph.finish([self.graph.refs[operand] for operand in outputs])
        plan_of(model)  # refuses a malformed model
        return Imported(model, inputs, origins)

    def _input(self, index: int, name: str) -> ModelInput:
        operand = self.operands[index] = self._operand(index, Lifetime.SUBGRAPH_INPUT)
        self.graph.place(operand)
        return ModelInput(name, operand, self.file.tensors[index].shape or (1,))

    def _output(self, index: int) -> Operand:
        operand = self.operands.get(index)
        if operand is None or operand.lifetime is not Lifetime.TEMPORARY_VARIABLE:
            raise Unreadable(f"tensor {index} is an output of the model, but no operation computes it")
        return operand

    def _operand(self, index: int, lifetime: Lifetime) -> Operand:
        try:
            return operand_of(self.file.tensors[index], lifetime)
        except (Unreadable, InvalidModel) as error:
            raise Unreadable(f"tensor {index}: {error}") from None

    def _read(self, index: int) -> Operand | None:
        """The operand that holds a tensor, or None for an omitted input. A constant is made when first read."""
        if index == OMITTED or index in self.operands:
            return self.operands.get(index)
        tensor = self.file.tensors[index]
        if 0 in tensor.shape:  # an older way to omit an input, and the new shape of a scalar
            return None
        declared = self._operand(index, Lifetime.TEMPORARY_VARIABLE)
        if tensor.data is None and not tensor.is_variable:
            raise Unreadable(f"it reads tensor {index}, a {declared.type} that has no data and is not yet written")
        self.graph.count(math.prod(tensor.shape))
        self.operands[index] = self._operand(index, Lifetime.CONSTANT)
        return self.operands[index]

    def _operator(self, operator: FileOperator) -> Origin:
        start = len(self.graph.operations)
        try:
            node = SourceOperator(
                operator.builtin,
                operator.options,
                inputs=list(map(self._read, operator.inputs)),
                outputs=[self._operand(index, Lifetime.TEMPORARY_VARIABLE) for index in operator.outputs],
                file_inputs=list(map(self.file.tensors.get, operator.inputs)),
                graph=self.graph,
            )
            if not node.outputs:
                raise Unreadable("it has no output")
            results = IMPORTERS[operator.builtin](node)
            self._write(operator.outputs, node.outputs, [results] if isinstance(results, Operand) else results)
        except (Unreadable, InvalidModel, LimitExceeded) as error:
            raise Unreadable(f"{operator}: {error}") from None
        return Origin(operator.position, operator.builtin, range(start, len(self.graph.operations)))

    def _write(self, indices: Sequence[int], declared: Sequence[Operand], results: Sequence[Operand]) -> None:
        """Note which operand holds each of an operator's output tensors, and declare the file's shape for it."""
        if len(results) != len(indices):
            raise Unreadable(f"it has {len(indices)} outputs, not {len(results)}")
        for index, like, result in zip(indices, declared, results, strict=True):
            if index in self.operands:
                raise Unreadable(f"it writes tensor {index}, which already has a value")
            self.operands[index] = result
            if result.lifetime is Lifetime.TEMPORARY_VARIABLE and result.shape is None:
                self.operands[index] = self.graph.declare(result, like.shape)


def _refuse_unsupported(operators: Sequence[FileOperator]) -> None:
    """Refuse the builtins that have no importer, all at once, so that nobody has to find them one by one."""
    unsupported: dict[str, list[FileOperator]] = defaultdict(list)
    for operator in operators:
        if operator.builtin not in IMPORTERS:
            unsupported[operator.builtin].append(operator)
    faults = []
    for builtin, (first, *others) in unsupported.items():
        reason = "is not read from .tflite files" if builtin in SIGNATURES else "has no NNAPI equivalent"
        repeats = f" (and {len(others)} more like it)" if others else ""
        faults.append(f"{first} {reason}{repeats}")
    if len(faults) > NAMED_OPERATORS:
        faults = [*faults[:NAMED_OPERATORS], "..."]
    if faults:
        raise Unreadable("; ".join(faults))
