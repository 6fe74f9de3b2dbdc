"""The HAL model that importers add operations to."""

from collections.abc import Sequence
from typing import Any

from conformance.tflite.importing.flatbuffer import Unreadable
from reference.hal import (
    SIGNATURES,
    Builder,
    Call,
    InvalidModel,
    Lifetime,
    Operand,
    Ref,
    Shape,
    limits,
)
from reference.hal.call import match


class HalBuilder(Builder):
    """A builder that knows an operand by its identity, and checks each operation as it is added."""

    def __init__(self) -> None:
        super().__init__()
        self.refs: dict[Operand, Ref] = {}
        self._elements = 0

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
        declared = result.replace(shape=shape)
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
        """Add an operation, and give its results, which have the types and quantization of `likes` and no shapes.

        Raises InvalidModel if the operator's signature refuses it, and then adds no operation.
        """
        placed = {name: self.place(value) for name, value in arguments.items()}
        results = [like.replace(shape=None, lifetime=Lifetime.TEMPORARY_VARIABLE, data=None) for like in likes]
        operand_count = len(self.operands)
        try:
            refs = self.add(operator, results, **placed)
        except (ValueError, OverflowError) as error:
            raise Unreadable(str(error)) from None
        try:
            step = match(0, self.operations[-1], SIGNATURES[operator], self.operands)
            Call(step, self.operands)  # checks the operands against the signature
        except InvalidModel:
            del self.operands[operand_count:]
            del self.operations[-1]
            raise
        self.refs.update(zip(results, refs, strict=True))
        return results
