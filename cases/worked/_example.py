"""A worked example, and short ways to write one down."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

import numpy as np

from cases.case import Case, Expected, Output, Status
from reference.hal import Array, Builder, Inputs, Lifetime, Model, Operand, OperandType, minimum_hal

Numbers: TypeAlias = Any
"""A number, nested lists of numbers, or an array. NumPy's ArrayLike refuses lists that mix int and float rows."""

# Logarithms make good inputs, because exp, tanh and the logistic function turn them into simple fractions.
LN2, LN3 = float(np.log(2)), float(np.log(3))


@dataclass(frozen=True, eq=False)
class WorkedExample:
    """One operation, what it is fed, what it must give, and why."""

    operator: str
    model: Model
    inputs: Inputs
    outputs: tuple[Array | tuple[int, ...], ...]
    """The stored values of each model output, or only its shape where the HAL leaves the contents open."""
    working: str
    """How the outputs follow from the inputs."""
    number: int = 1
    """Its place among the operator's examples."""

    def case(self) -> Case:
        """The example as a case with its expected outputs, under the first HAL version that can express it."""
        hal = minimum_hal(self.model, self.inputs)
        outputs = tuple(Output(o) if isinstance(o, tuple) else Output(o.shape, o) for o in self.outputs)
        name = f"{self.operator}/worked_{self.number}"
        return Case(name, hal, self.model, self.inputs, Expected(Status.OK, outputs, min_hal=hal))


WORKED_EXAMPLES: dict[str, list[WorkedExample]] = {}


def worked(operator: str, working: str, gives: Array | Operand | Sequence[Array | Operand], **parameters: Any) -> None:
    """Register an example. `gives` is its output or a list of them; a subgraph is passed as a Model."""
    results = [_as_operand(result) for result in (gives if isinstance(gives, Sequence) else [gives])]
    declared = [result.replace(lifetime=Lifetime.TEMPORARY_VARIABLE, data=None) for result in results]
    subgraphs = {name: value for name, value in parameters.items() if isinstance(value, Model)}
    parameters |= {name: index for index, name in enumerate(subgraphs)}
    builder = Builder()
    model, inputs = builder.finish(builder.add(operator, declared, **parameters), referenced=tuple(subgraphs.values()))
    outputs = tuple(cast(tuple[int, ...], r.shape) if r.data is None else r.data for r in results)
    examples = WORKED_EXAMPLES.setdefault(operator, [])
    examples.append(WorkedExample(operator, model, inputs, outputs, working, len(examples) + 1))


def _as_operand(result: Array | Operand) -> Operand:
    if isinstance(result, Operand):
        return result
    type = {"f": OperandType.TENSOR_FLOAT32, "i": OperandType.TENSOR_INT32, "b": OperandType.TENSOR_BOOL8}
    return stored(type[result.dtype.kind], result)


def floats(values: Numbers) -> Array:
    """A TENSOR_FLOAT32."""
    return np.array(values, np.float32)


def ints(values: Numbers) -> Array:
    """A TENSOR_INT32."""
    return np.array(values, np.int32)


def bools(values: Numbers) -> Array:
    """A TENSOR_BOOL8."""
    return np.array(values, bool)


def image(*channels: Numbers) -> Array:
    """One NHWC image, from the rows of each channel."""
    return np.stack([floats(rows) for rows in channels], axis=-1)[np.newaxis]


def nchw_image(*channels: Numbers) -> Array:
    """One NCHW image, from the rows of each channel."""
    return np.stack([floats(rows) for rows in channels])[np.newaxis]


def stored(type: OperandType, values: Numbers, scale: float = 0.0, zero_point: int = 0) -> Operand:
    """An operand of any type, from its stored values."""
    data = np.array(values, type.dtype)
    return Operand(type, data.shape, Lifetime.SUBGRAPH_INPUT, float(np.float32(scale)), zero_point, data=data)


def quant8(values: Numbers, scale: float, zero_point: int = 0) -> Operand:
    """A TENSOR_QUANT8_ASYMM, whose values stand for `(value - zero_point) * scale`."""
    return stored(OperandType.TENSOR_QUANT8_ASYMM, values, scale, zero_point)


def signed8(values: Numbers, scale: float, zero_point: int = 0) -> Operand:
    """A TENSOR_QUANT8_ASYMM_SIGNED, whose values stand for `(value - zero_point) * scale`."""
    return stored(OperandType.TENSOR_QUANT8_ASYMM_SIGNED, values, scale, zero_point)


def eighths(values: Numbers) -> Operand:
    """Quantized coordinates, which count eighths of a pixel."""
    return stored(OperandType.TENSOR_QUANT16_ASYMM, values, 0.125)


def any_floats(*shape: int) -> Operand:
    """An output of which the HAL defines only the shape."""
    return Operand(OperandType.TENSOR_FLOAT32, shape)
