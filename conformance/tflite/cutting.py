"""Some operators of a .tflite file as a file of their own, with the options, types and quantization that they have."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import tflite

from conformance.tflite.importing.flatbuffer import OMITTED, as_damage, bytes_of, within
from conformance.tflite.tables import Table, file_of, table_of
from reference.hal import Array

OPTIONS = ("builtin_options", "builtin_options2")
SUBGRAPH_FIELDS = ("subgraph", "subgraph_index", "subgraph_indices", "called_computations")
READ = tflite.BuiltinOperator.READ_VARIABLE
FLOATS = {tflite.TensorType.FLOAT16: np.float16, tflite.TensorType.FLOAT32: np.float32}
SCALED = {tflite.TensorType.INT8: np.int8, tflite.TensorType.UINT8: np.uint8, tflite.TensorType.INT16: np.int16}
SCALED |= {tflite.TensorType.INT32: np.int32, tflite.TensorType.INT64: np.int64}


class Cutter:
    """Raises Damaged. A cut costs as much as it holds, however large the file."""

    def __init__(self, content: bytes) -> None:
        self.content, self.model = content, tflite.Model.GetRootAs(content)
        self.tensor = cache(lambda number, index: self._table(number, "Tensors", index))
        self.operator = cache(lambda number, position: self._table(number, "Operators", position))

    def called_by(self, number: int, position: int) -> list[int]:
        """The subgraphs that an operator runs."""
        with as_damage(self.content):
            fields = _subgraph_fields(self.operator(number, position))
            return [within(int(at), self.model.SubgraphsLength(), "subgraph") for *_, some in fields for at in some]

    def cut(
        self,
        number: int,
        positions: Sequence[int],
        ends: tuple[Sequence[int], Sequence[int]],
        shapes: Mapping[int, Sequence[int]],
        read_back: Sequence[int] = (),
        random: np.random.Generator | None = None,
    ) -> tuple[bytes, list[int], list[int]]:
        """The file, and its indices of its inputs and outputs, which are the tensors in `ends`.

        `shapes` replace the declared ones. Each ASSIGN_VARIABLE in `read_back` gets a READ_VARIABLE, whose result is
        one more output. With `random`, the weights are drawn and the tensors lose their names.
        """
        with as_damage(self.content):
            copy = _Copy(self, random)
            main = copy.graph(number, positions, ends, shapes)
            for position in read_back:
                handle, value = (copy.places[index] for index in self.operator(number, position)["inputs"])
                main["tensors"].append(main["tensors"][value].but(name=f"assigned{position}", buffer=0))
                main["outputs"].append(len(main["tensors"]) - 1)
                copy.codes.append(Table("OperatorCode", builtin_code=READ, deprecated_builtin_code=127))
                wiring = dict(opcode_index=len(copy.codes) - 1, inputs=[handle], outputs=main["outputs"][-1:])
                main["operators"].append(Table("Operator", **wiring))
            model = Table("Model", version=3, operator_codes=copy.codes, subgraphs=copy.graphs, buffers=copy.buffers)
            return file_of(model), main["inputs"], main["outputs"]

    def _table(self, number: int, vector: str, index: int) -> Table:
        graph = self.model.Subgraphs(within(number, self.model.SubgraphsLength(), "subgraph"))
        return table_of(getattr(graph, vector)(within(index, getattr(graph, f"{vector}Length")(), vector.lower()[:-1])))


class _Copy:
    """A new file. It takes over whatever its graphs refer to, under new numbers."""

    def __init__(self, source: Cutter, random: np.random.Generator | None) -> None:
        self.source, self.random = source, random
        self.graphs, self.codes, self.buffers = list[Table](), list[Table](), [Table("Buffer")]
        self.places: dict[int, int] = {}
        """The new index of each tensor of the main graph."""
        self._numbers: dict[tuple[str, int], int] = {}

    def graph(
        self,
        number: int,
        positions: Sequence[int],
        ends: Sequence[Sequence[int]],
        shapes: Mapping[int, Sequence[int]],
    ) -> Table:
        places, tensors = dict[int, int]() if self.graphs else self.places, list[Table]()
        self.graphs.append(graph := Table("SubGraph", tensors=tensors))

        def placed(index: int, holds_scales: bool = False) -> int:
            if index != OMITTED and index not in places:
                places[index] = len(tensors)
                tensors.append(tensor := self.source.tensor(number, int(index)))
                tensors[places[index]] = self._tensor(tensor, shapes.get(index), placed, holds_scales)
            return places.get(index, OMITTED)

        graph["inputs"], graph["outputs"] = (list(map(placed, side)) for side in ends)
        graph["operators"] = [self._operator(self.source.operator(number, at), placed) for at in positions]
        return graph

    def _operator(self, operator: Table, placed: Callable[[int], int]) -> Table:
        model, sides = self.source.model, ("inputs", "outputs", "intermediates")
        copy = operator.but(debug_metadata_index=None, large_custom_options_offset=None, large_custom_options_size=None)
        copy.update({side: list(map(placed, operator[side].tolist())) for side in sides if side in operator})
        code = operator["opcode_index"]
        copy["opcode_index"] = self._numbers.setdefault(("code", code), len(self.codes))
        if copy["opcode_index"] == len(self.codes):
            self.codes.append(table_of(model.OperatorCodes(code)))
        if (start := operator["large_custom_options_offset"]) > 1:
            size = operator["large_custom_options_size"]
            copy["custom_options"] = np.frombuffer(self.source.content, np.uint8, size, start)
        for options, name, called in _subgraph_fields(operator):
            numbers = [self._subgraph(int(each)) for each in called]
            copy[options] = copy[options].but(**{name: numbers if np.ndim(operator[options][name]) else numbers[0]})
        return copy

    def _subgraph(self, number: int) -> int:
        if ("graph", number) not in self._numbers:
            self._numbers["graph", number] = len(self.graphs)
            graph = self.source.model.Subgraphs(within(number, self.source.model.SubgraphsLength(), "subgraph"))
            inputs = [graph.Inputs(at) for at in range(graph.InputsLength())]
            outputs = [graph.Outputs(at) for at in range(graph.OutputsLength())]
            self.graph(number, range(graph.OperatorsLength()), (inputs, outputs), {})
        return self._numbers["graph", number]

    def _tensor(
        self, tensor: Table, shape: Sequence[int] | None, placed: Callable[[int, bool], int], holds_scales: bool
    ) -> Table:
        copy = tensor.but(buffer=0)
        if shape is not None:
            copy.update(shape=list(shape), shape_signature=None)
        if (details := tensor.get("quantization", {}).get("details")) is not None and "block_size" in details:
            beside = {name: placed(details[name], True) for name in ("scales", "zero_points")}
            copy["quantization"] = tensor["quantization"].but(details=details.but(**beside))
        if self.random:
            copy["name"] = f"t{self._numbers.setdefault(('name', id(tensor)), len(self._numbers))}"
        number = tensor["buffer"]
        if (data := bytes_of(self.source.model, number)) is not None:
            copy["buffer"] = self._numbers.setdefault(("buffer", number), len(self.buffers))
            if copy["buffer"] == len(self.buffers):
                is_drawn = self.random and not holds_scales
                self.buffers.append(Table("Buffer", data=self._drawn(tensor, data) if is_drawn else data))
        return copy

    def _drawn(self, tensor: Table, data: Array) -> Array:
        """Other values of the same range. Integers without a scale steer an operator, and stay."""
        assert self.random is not None
        type, quantization = tensor["type"], tensor.get("quantization", {})
        if type in FLOATS:
            values = data.view(FLOATS[type])
            low, high = np.nan_to_num([values.min(), values.max()]).astype(np.float64)
            return self.random.uniform(low, high, values.size).astype(values.dtype).view(np.uint8)
        if not (len(quantization.get("scale", ())) or "details" in quantization or type > tflite.TensorType.UINT16):
            return data
        values = data.view(SCALED.get(type, np.uint8))  # narrower ones are packed in bytes
        return self.random.integers(values.min(), values.max(), values.size, values.dtype, endpoint=True).view(np.uint8)


def _subgraph_fields(operator: Table) -> Iterator[tuple[str, str, Any]]:
    for options in OPTIONS:
        for name, value in operator.get(options, {}).items():
            if name.endswith(SUBGRAPH_FIELDS):
                yield options, name, np.atleast_1d(value)
