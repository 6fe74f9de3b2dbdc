"""What every layer has."""

from typing import TYPE_CHECKING, Any, ClassVar

import msgspec


class Layer(msgspec.Struct, frozen=True, repr_omit_defaults=True):
    """One step of the graph. Its fields are its attributes, and `infer` is its shape rule."""

    keeps_encoding: ClassVar[bool] = False
    """Its one output has the type and the quantization of its first input."""
    takes_any_rank: ClassVar[bool] = False
    """It can infer something even from an input of unknown rank."""

    if TYPE_CHECKING:

        def infer(self, *shapes: Any, **_: Any) -> Any:
            """The output's shape, or a list of the outputs' shapes. An omitted input's shape is None."""
