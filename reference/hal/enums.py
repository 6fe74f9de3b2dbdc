"""The HAL's versions and enumerations."""

import math
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import Any

import numpy as np


class Hal(StrEnum):
    """A HAL version. The names sort in order of release, so `<` and `max` apply."""

    V1_0 = "1.0"
    V1_1 = "1.1"
    V1_2 = "1.2"
    V1_3 = "1.3"
    AIDL2 = "aidl2"
    AIDL3 = "aidl3"


class Lifetime(StrEnum):
    """Where an operand's value comes from. The HAL's several kinds of constant are one here."""

    SUBGRAPH_INPUT = "SUBGRAPH_INPUT"
    SUBGRAPH_OUTPUT = "SUBGRAPH_OUTPUT"
    TEMPORARY_VARIABLE = "TEMPORARY_VARIABLE"
    CONSTANT = "CONSTANT"
    NO_VALUE = "NO_VALUE"
    SUBGRAPH = "SUBGRAPH"


class OperandType(StrEnum):
    """An operand type, with the NumPy type of its stored values and the HAL version that brought it."""

    dtype: np.dtype[Any]
    since: Hal

    def __new__(cls, name: str, dtype: str = "", since: Hal = Hal.V1_0) -> "OperandType":
        member = str.__new__(cls, name)
        member._value_, member.dtype, member.since = name, np.dtype(dtype), since
        return member

    FLOAT32 = "FLOAT32", "float32"
    FLOAT16 = "FLOAT16", "float16", Hal.V1_2
    INT32 = "INT32", "int32"
    UINT32 = "UINT32", "uint32"
    BOOL = "BOOL", "bool", Hal.V1_2
    SUBGRAPH = "SUBGRAPH", "uint32", Hal.V1_3
    TENSOR_FLOAT32 = "TENSOR_FLOAT32", "float32"
    TENSOR_FLOAT16 = "TENSOR_FLOAT16", "float16", Hal.V1_2
    TENSOR_INT32 = "TENSOR_INT32", "int32"
    TENSOR_BOOL8 = "TENSOR_BOOL8", "bool", Hal.V1_2
    TENSOR_QUANT8_ASYMM = "TENSOR_QUANT8_ASYMM", "uint8"
    TENSOR_QUANT8_ASYMM_SIGNED = "TENSOR_QUANT8_ASYMM_SIGNED", "int8", Hal.V1_3
    TENSOR_QUANT8_SYMM = "TENSOR_QUANT8_SYMM", "int8", Hal.V1_2
    TENSOR_QUANT8_SYMM_PER_CHANNEL = "TENSOR_QUANT8_SYMM_PER_CHANNEL", "int8", Hal.V1_2
    TENSOR_QUANT16_ASYMM = "TENSOR_QUANT16_ASYMM", "uint16", Hal.V1_2
    TENSOR_QUANT16_SYMM = "TENSOR_QUANT16_SYMM", "int16", Hal.V1_2

    @cached_property
    def is_tensor(self) -> bool:
        return self.startswith("TENSOR_")

    @cached_property
    def is_float(self) -> bool:
        return "FLOAT" in self

    @cached_property
    def is_quantized(self) -> bool:
        return "QUANT" in self

    @cached_property
    def is_asymmetric(self) -> bool:
        return "ASYMM" in self

    @cached_property
    def bounds(self) -> tuple[int, int]:
        """The least and the greatest stored value of an integer or boolean type."""
        if self.dtype == bool:
            return 0, 1
        return int(np.iinfo(self.dtype).min), int(np.iinfo(self.dtype).max)


class Activation(IntEnum):
    """A fused activation. Only recurrent layers take TANH, and only an LSTM takes SIGMOID."""

    NONE = 0
    RELU = 1
    RELU1 = 2
    RELU6 = 3
    TANH = 4
    SIGMOID = 6

    @property
    def bounds(self) -> tuple[float, float]:
        return ((-math.inf, math.inf), (0.0, math.inf), (-1.0, 1.0), (0.0, 6.0))[self]


class Padding(IntEnum):
    """An implicit padding scheme. NONE pads as VALID does: not at all."""

    NONE = 0
    SAME = 1
    VALID = 2
