"""One graph of a file as a HAL model, an operator at a time. An operator that NNAPI cannot express is left out."""

import contextlib
import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from conformance.tflite.importing import folding
from conformance.tflite.importing.flatbuffer import (
    NUMERIC_TYPES,
    OMITTED,
    Damaged,
    FileGraph,
    FileModel,
    FileOperator,
    FileTensor,
    Unreadable,
)
from conformance.tflite.importing.hal_builder import HalBuilder, Misfit
from conformance.tflite.importing.registry import IMPORTERS, SCALE_BLIND, Importer
from conformance.tflite.importing.source_operator import SourceOperator, known_shape
from conformance.tflite.importing.tensors import operand_of
from reference.hal import Array, InvalidModel, Lifetime, LimitExceeded, Model, Operand, limits

UNREAD = ("LSH_PROJECTION", "MULTINOMIAL")
"""NNAPI has these, but not with the same hashes or random numbers."""
TAKE_PLAIN_INTEGERS = ("CAST", "ARG_MAX", "ARG_MIN", "IF", "WHILE")
RAISE_THE_RANK = ("PACK", "EXPAND_DIMS", "FILL", "RESHAPE", "IF", "WHILE")


class LeftOut(NamedTuple):
    """Why an operator has no place in the HAL model."""

    reason: str
    depends_on_inputs: bool = False
    """Inputs of other sizes or values may suit it."""


class Translation:
    """Raises Damaged or LimitExceeded. `shapes` replace the declared ones of the tensors that no operation computes."""

    def __init__(
        self,
        file: FileModel,
        number: int,
        shapes: Mapping[int, Sequence[int | None]],
        outer: "Translation | None" = None,
    ) -> None:
        self.file, self.source, self.shapes = file, file.graph(number), shapes
        self.depth: int = outer.depth + 1 if outer else 0
        limits.check(self.depth, limits.NESTING, "subgraphs within each other")
        self.referenced: list[Model] = outer.referenced if outer else []
        self.graph = HalBuilder()
        self.operands: dict[int, Operand] = {}
        """The operand of each tensor that has one so far, by the tensor's index."""
        self.sizes: dict[int, Array] = {}
        """The values of the tensors that are computed from shapes alone. See folding.py."""
        self.operations: dict[int, range] = {}
        """The HAL operations that stand for the operator at each position. One that gives a constant has none."""
        self.left_out: dict[int, LeftOut] = {}
        self._written = set(self.source.inputs)
        self._updated: set[int] = set()

    def run(self, excluded: Mapping[int, LeftOut]) -> "Translation":
        """Translate every operator but the excluded ones."""
        for index in self.source.inputs:
            with contextlib.suppress(Unreadable):  # its readers are left out
                self.graph.place(self._read(index))
        for operator in self.source.operators:
            self._check_order(operator)
            if reason := excluded.get(operator.position) or self._attempt(operator):
                self.left_out[operator.position] = reason
            self._written.update(operator.outputs)
            self._updated.update(at for at in operator.inputs if at != OMITTED and self.source.tensors[at].is_variable)
        return self

    def whole(self) -> Model:
        """The model with the graph's inputs and outputs in their order. Raises Unreadable if anything is left out."""
        for position, (reason, _) in self.left_out.items():
            raise Unreadable(f"{self.source.operators[position]}: {reason}")
        for index in self.source.inputs:
            self._read(index)
        outputs: list[Operand] = []
        for index in self.source.outputs:
            if (operand := self._read(index)) is None:
                raise Unreadable(f"its output, tensor {index}, is empty")
            if operand in outputs or operand.lifetime is not Lifetime.TEMPORARY_VARIABLE:  # which the HAL forbids
                (copy,) = self.graph.append("CAST", [operand], dict(input=operand))
                operand = copy
            outputs.append(operand)
        return self.model(outputs)

    def model(self, outputs: Sequence[Operand]) -> Model:
        """The operations so far, with these outputs."""
        referenced = () if self.depth else tuple(self.referenced)
        return self.graph.finish([self.graph.refs[operand] for operand in outputs], referenced=referenced)[0]

    def _check_order(self, operator: FileOperator) -> None:
        for index in operator.inputs:
            if index != OMITTED and index not in self._written and _needs_a_writer(self.source.tensors[index]):
                raise Damaged(f"{operator}: it reads tensor {index}, which has no data and is not yet written")
        for index in operator.outputs:
            if index in self._written or index in self.operands:
                raise Damaged(f"{operator}: it writes tensor {index}, which already has a value")

    def _attempt(self, operator: FileOperator) -> LeftOut | None:
        start, subgraphs = len(self.graph.operations), len(self.referenced)
        try:
            with self.graph.all_or_nothing():
                if not operator.outputs:
                    raise Unreadable("NNAPI has no operator without an output")
                if not self._fold(operator):
                    self._import(operator)
        except (Unreadable, InvalidModel, LimitExceeded) as error:
            del self.referenced[subgraphs:]
            return LeftOut(str(error), depends_on_inputs=isinstance(error, Misfit | LimitExceeded))
        limits.check(len(self.graph.operations), limits.OPERATIONS, "operations")
        self.operations[operator.position] = range(start, len(self.graph.operations))
        return None

    def _fold(self, operator: FileOperator) -> bool:
        """Note the values of an operator's outputs, if they follow from shapes alone."""
        results: list[Array] | None = None
        if operator.builtin in ("SHAPE", "RANK") and operator.inputs:
            operand = self._read(operator.inputs[0])
            if operand is None or operand.shape is None:
                raise Unreadable("its input's rank is only known when the model runs")
            extents = np.array(() if operand in self.graph.scalars else operand.shape, np.float64)
            results = [extents if operator.builtin == "SHAPE" else np.array(len(extents), np.float64)]
        elif not self.sizes.keys().isdisjoint(operator.inputs):
            inputs = [values for values in map(self._size_or_constant, operator.inputs) if values is not None]
            type = self.source.tensors[operator.outputs[0]].type
            if len(inputs) == len(operator.inputs):
                results = folding.folded(operator.builtin, operator.options, inputs, type)
        if results is None or len(results) != len(operator.outputs):
            return False
        self.sizes.update(zip(operator.outputs, results, strict=True))
        return True

    def _size_or_constant(self, index: int) -> Array | None:
        tensor = self.source.tensors.get(index)
        if tensor and tensor.data is not None and tensor.data.size <= folding.LARGEST and tensor.type in folding.TYPES:
            return tensor.data.astype(np.float64)
        return self.sizes.get(index)

    def _import(self, operator: FileOperator) -> None:
        if operator.builtin not in IMPORTERS:
            raise Unreadable("it is not read" if operator.builtin in UNREAD else "NNAPI has no such operator")
        if not self._updated.isdisjoint(operator.inputs):
            raise Unreadable("it reads a variable that an earlier operator has changed")
        _require_scales(operator, self.source)
        node = SourceOperator(
            operator.builtin,
            operator.options,
            inputs=[self._input(operator, number) for number in range(len(operator.inputs))],
            outputs=[self._operand(self.source.tensors[at], Lifetime.TEMPORARY_VARIABLE) for at in operator.outputs],
            intermediates=[self.source.tensors[index] for index in operator.intermediates],
            graph=self.graph,
            subgraph=self._subgraph,
        )
        all_scalars = all(operand in self.graph.scalars for operand in node.inputs)
        importer = IMPORTERS[operator.builtin]
        given = _on_stored_values(node, importer) if operator.builtin in SCALE_BLIND else importer(node)
        results = [given] if isinstance(given, Operand) else given
        if len(results) != len(operator.outputs):
            raise Unreadable(f"it has {len(operator.outputs)} outputs, not {len(results)}")
        for index, result in zip(operator.outputs, results, strict=True):
            if result:
                self.operands[index] = node.scalar_if(all_scalars and operator.builtin not in RAISE_THE_RANK, result)

    def _input(self, operator: FileOperator, number: int) -> Operand | None:
        """A RESHAPE can do without one of its extents, which it works out."""
        index = operator.inputs[number]
        if (operator.builtin, number) == ("RESHAPE", 1) and index in self.sizes:
            shape = np.nan_to_num(self.sizes[index], nan=-1)
            if (shape == -1).sum() == 1:
                return self._size_operand(index, shape)
        return self._read(index)

    def _read(self, index: int) -> Operand | None:
        """The operand that holds a tensor, or None for an omitted one. What a left-out operator writes is an input."""
        if index == OMITTED or index in self.operands:
            return self.operands.get(index)
        tensor = self.source.tensors[index]
        if index in self.sizes:
            return self._size_operand(index, self.sizes[index])
        if index in self._written:
            tensor = dataclasses.replace(tensor, signature=tuple(self.shapes.get(index, tensor.signature)))
            if 0 in tensor.signature:
                raise Misfit(f"tensor {index} is empty")
            self.operands[index] = self._operand(tensor, Lifetime.SUBGRAPH_INPUT)
        elif 0 in tensor.shape:  # an older way to omit an input, and the new shape of a scalar
            return None
        elif _needs_a_writer(tensor):
            raise Damaged(f"tensor {index} is an output of the model, but no operator computes it")
        else:
            self.graph.count(math.prod(tensor.shape))
            self.operands[index] = self._operand(tensor, Lifetime.CONSTANT)
        return self.operands[index]

    def _size_operand(self, index: int, values: Array) -> Operand | None:
        if np.isnan(values).any():
            raise Unreadable(f"tensor {index} depends on the size of an input, which is not known")
        tensor = self.source.tensors[index]
        if tensor.type not in folding.TYPES or np.abs(values).max(initial=0) >= 2**31:
            raise Unreadable(f"tensor {index} does not fit 32 bits")
        known = dataclasses.replace(tensor, shape=values.shape, signature=values.shape, data=values)
        return self._operand(known, Lifetime.CONSTANT) if values.size else None

    def _operand(self, tensor: FileTensor, lifetime: Lifetime) -> Operand:
        try:
            operand = operand_of(tensor, lifetime)
        except InvalidModel as error:
            raise Unreadable(str(error)) from None
        if not tensor.signature:
            self.graph.scalars.add(operand)
        return operand

    def _subgraph(self, number: int, arguments: Sequence[Operand]) -> tuple[int, Model, list[bool]]:
        inputs = self.file.graph(number).inputs
        if len(inputs) != len(arguments):
            raise Unreadable(f"subgraph {number} takes {len(inputs)} inputs, and is given {len(arguments)}")
        shapes = [() if each in self.graph.scalars else known_shape(each) for each in arguments]
        inner = Translation(self.file, number, dict(zip(inputs, shapes, strict=True)), outer=self)
        try:
            self.referenced.append(model := inner.run({}).whole())
        except Unreadable as error:
            raise Unreadable(f"in subgraph {number}, {error}") from None
        limits.check(sum(len(each.operations) for each in self.referenced), limits.OPERATIONS, "operations")
        scalars = [inner._read(index) in inner.graph.scalars for index in inner.source.outputs]
        return len(self.referenced) - 1, model, scalars


def _require_scales(operator: FileOperator, graph: FileGraph) -> None:
    """Small integers without a scale can be moved and converted. LiteRT's arithmetic takes their scale to be 0."""
    numbers = operator.inputs[operator.builtin == "TRANSPOSE_CONV" :]  # whose first input is a shape
    tensors = [graph.tensors[index] for index in numbers + operator.outputs if index != OMITTED]
    are_plain = {not tensor.scales for tensor in tensors if tensor.type in ("INT8", "UINT8", "INT16", "UINT16")}
    moves = operator.builtin in SCALE_BLIND or (operator.builtin == "CONCATENATION" and are_plain == {True})
    only_moves = moves and not operator.options.get("fused_activation_function")
    if True in are_plain and not only_moves and operator.builtin not in TAKE_PLAIN_INTEGERS:
        raise Unreadable("NNAPI computes on 8-bit and 16-bit integers only if they have a scale")


def _on_stored_values(node: SourceOperator, importer: Importer) -> list[Operand | None]:
    """Import an operator as if all its tensors had the first output's scale, and then give each its own."""
    declared, first = node.outputs, node.outputs[0]
    node.inputs = [operand and node.relabelled(operand, first) for operand in node.inputs]
    if node.builtin != "HASHTABLE_LOOKUP":  # whose second output holds flags
        node.outputs = [first if like.type is first.type else like for like in declared]
    given = importer(node)
    results = [given] if isinstance(given, Operand) else given
    return [result and node.relabelled(result, like) for result, like in zip(results, declared, strict=False)]


def _needs_a_writer(tensor: FileTensor) -> bool:
    """The data of a type that NNAPI lacks is not read, so such a tensor may be a constant."""
    return tensor.data is None and not tensor.is_variable and 0 not in tensor.shape and tensor.type in NUMERIC_TYPES
