"""Which operators of a graph can stand alone as a file, and what such a piece takes and gives."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TypeAlias

from conformance.tflite.cutting import Cutter
from conformance.tflite.importing.flatbuffer import NUMERIC_TYPES, OMITTED, FileModel, FileOperator

Positions: TypeAlias = tuple[int, ...]
UNPACK_WEIGHTS = ("DEQUANTIZE", "DENSIFY")


class Wiring:
    """Operators are named by their positions, and tensors by their indices."""

    def __init__(self, file: FileModel, number: int, cutter: Cutter) -> None:
        self.file, self.number, self.cutter, self.graph = file, number, cutter, file.graph(number)
        self.readers: dict[int, list[int]] = defaultdict(list)
        self.unpackers: dict[int, int] = {}
        """For each constant that is stored in another form, the operator that unpacks it."""
        self._tied: dict[Hashable, list[int]] = defaultdict(list)
        self._initializers = [each.position for each in self.graph.operators if each.builtin == "CALL_ONCE"]
        self._outputs = set(self.graph.outputs)
        for operator in self.graph.operators:
            read = [index for index in operator.inputs if index != OMITTED]
            for index in read:
                self.readers[index].append(operator.position)
            if operator.builtin in UNPACK_WEIGHTS and all(map(self._is_constant, read)):
                self.unpackers.update(dict.fromkeys(operator.outputs, operator.position))
            for tie in self._ties(operator):
                self._tied[tie].append(operator.position)
        self._first_stateful = [each.position for each in self.graph.operators if self._has_state(each)][:1]

    def holds_numbers(self, index: int) -> bool:
        return self.graph.tensors[index].type in NUMERIC_TYPES

    def closed(self, positions: Iterable[int]) -> Positions:
        """With the operators that these cannot do without: nobody can feed a resource, or read one."""
        found, left = set[int](), list(positions)
        if all(position in self._initializers for position in left):
            left += self._first_stateful
        while left:
            if (position := left.pop()) not in found:
                found.add(position)
                operator = self.graph.operators[position]
                left += (self.unpackers[index] for index in operator.inputs if index in self.unpackers)
                left += (other for tie in self._ties(operator) for other in self._tied[tie])
                left += self._initializers if self._has_state(operator) else ()
        return tuple(sorted(found))

    def ends(self, positions: Sequence[int]) -> tuple[list[int], list[int]]:
        """The inputs and the outputs of a closed piece. It gives out all that the rest of the graph needs of it."""
        operators, within = [self.graph.operators[position] for position in positions], set(positions)
        written = dict.fromkeys(index for each in operators for index in each.outputs)
        read = dict.fromkeys(index for each in operators for index in each.inputs if index != OMITTED)

        def is_fed(index: int) -> bool:
            tensor = self.graph.tensors[index]
            return not (index in written or tensor.is_constant or tensor.is_variable or 0 in tensor.shape)

        def is_needed(index: int) -> bool:
            is_read_outside = index not in self.unpackers and not within.issuperset(self.readers[index])
            return index not in read or index in self._outputs or is_read_outside

        return list(filter(is_fed, read)), [at for at in written if self.holds_numbers(at) and is_needed(at)]

    def keeps_state(self, positions: Iterable[int]) -> bool:
        return any(self._has_state(self.graph.operators[position]) for position in positions)

    def nested(self, operator: FileOperator) -> Iterator[tuple[int, FileOperator]]:
        """The operator and those of the subgraphs that it runs, each with the number of its graph."""
        left, seen = [(self.number, operator)], {self.number}
        while left:
            yield (found := left.pop())
            for number in self.cutter.called_by(found[0], found[1].position):
                left += [(number, each) for each in self.file.graph(number).operators] * (number not in seen)
                seen.add(number)

    def _has_state(self, operator: FileOperator) -> bool:
        nested = self.nested(operator) if operator.builtin != "CALL_ONCE" else ()
        tensors = (
            self.file.graph(at).tensors.get(index) for at, each in nested for index in each.inputs + each.outputs
        )
        return any(tensor.is_variable or tensor.type == "RESOURCE" for tensor in tensors if tensor)

    def _is_constant(self, index: int) -> bool:
        return self.graph.tensors[index].is_constant or index in self.unpackers

    def _ties(self, operator: FileOperator) -> Iterator[Hashable]:
        for index in operator.inputs + operator.outputs:
            tensor = self.graph.tensors.get(index)
            if tensor and (tensor.is_variable or not (tensor.is_constant or self.holds_numbers(index))):
                yield index
        for _, each in self.nested(operator) if operator.builtin != "CALL_ONCE" else ():
            if each.builtin == "VAR_HANDLE":
                yield each.options["container"], each.options["shared_name"]
