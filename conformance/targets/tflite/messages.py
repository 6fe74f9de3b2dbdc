"""What passes between a TfliteTarget and the process in which its converter runs."""

from typing import Self

import msgspec
import numpy as np

from cases.case import Status
from reference.hal import Array


class Packed(msgspec.Struct):
    """An array."""

    dtype: str
    shape: tuple[int, ...]
    data: bytes

    @classmethod
    def of(cls, array: Array) -> Self:
        return cls(array.dtype.name, array.shape, array.tobytes())

    def array(self) -> Array:
        return np.frombuffer(self.data, self.dtype).reshape(self.shape).copy()


class Job(msgspec.Struct):
    """One file to run."""

    flatbuffer: bytes
    inputs: list[Packed]
    relaxed: bool = False


class Outcome(msgspec.Struct):
    """The file's outputs, or else why there are none."""

    status: Status
    message: str = ""
    outputs: list[Packed] = []
