"""The HAL model that importers add operations to."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

from conformance.tflite.importing.flatbuffer import Unreadable
from reference.api import output_shapes
from reference.hal import SIGNATURES, Builder, Call, InvalidModel, Lifetime, Operand, Ref, Shape, declarable, limits
from reference.hal.call import match


class Misfit(Unreadable):
    """An operation does not take operands of these shapes. It may take those that other inputs lead to."""


class HalBuilder(Builder):
    """A builder that knows an operand by its identity, and checks each operation and infers its shapes as it goes."""

    def __init__(self) -> None:
        super().__init__()
        self.refs: dict[Operand, Ref] = {}
        self.scalars: set[Operand] = set()
        """The operands whose tensors have rank 0 in the file. The HAL has no such tensor, so their shape is [1]."""
        self._elements = 0

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Take back all that is added within it, if an exception leaves it."""
        operands, operations, refs = len(self.operands), len(self.operations), len(self.refs)
        try:
            yield
        except Exception:
            del self.operands[operands:], self.operations[operations:]
            while len(self.refs) > refs:
                self.fed.pop(self.refs.popitem()[1].index, None)
            raise

    def place(self, value: Any) -> Any:
        """An argument with its operands replaced by their places in the model."""
        if isinstance(value, list):
            return [self.place(each) for each in value]
        if isinstance(value, Operand) and value not in self.refs:
            self.refs[value] = self.operand(value)
        return self.refs[value] if isinstance(value, Operand) else value

    def declare(self, result: Operand, shape: Shape) -> Operand:
        """Give an operation's result its declared shape, and return the operand that now stands for it."""
        ref = self.refs[result]
        declared = result.replace(shape=declarable(shape))
        self.operands[ref.index] = declared
        self.refs[declared] = ref
        return declared

    def count(self, elements: int) -> None:
        """Add a constant's elements to the total, which is limited.

        Many tensors can share one buffer, so the file's size does not bound that of its constants.
        """
        self._elements += elements
        limits.check(self._elements, limits.TOTAL_ELEMENTS, "elements in all constants")

    def append(self, operator: str, likes: Sequence[Operand], arguments: dict[str, Any]) -> list[Operand]:
        """Add an operation, and give its results, which have the types and quantization of `likes`.

        Raises InvalidModel if the operator's signature refuses it, or Misfit if its kernel does.
        """
        placed = {name: self.place(value) for name, value in arguments.items()}
        results = [like.replace(shape=None, lifetime=Lifetime.TEMPORARY_VARIABLE, data=None) for like in likes]
        try:
            refs = self.add(operator, results, **placed)
        except (ValueError, OverflowError) as error:
            raise Unreadable(str(error)) from None
        self.refs.update(zip(results, refs, strict=True))
        op = Call(match(0, self.operations[-1], SIGNATURES[operator], self.operands), self.operands)
        try:
            shapes = output_shapes(op)
        except InvalidModel as error:
            raise Misfit(str(error)) from None
        for shape in filter(None, shapes):
            limits.check(math.prod(extent or 1 for extent in shape), limits.TENSOR_ELEMENTS, "elements in its result")
            if 0 in shape:
                raise Misfit("its result is empty")
        return list(map(self.declare, results, shapes))
