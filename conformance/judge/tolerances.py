"""Which limits an output is held to: ours, or one of Android's two sets. docs/tolerances.md gives the rules."""

from typing import Literal, NamedTuple, TypeAlias

from cases.case import Output
from reference.hal import SIGNATURES, Model, OperandType
from reference.hal.signature import Arithmetic
from reference.solution import ANDROID_FLOAT16, ANDROID_FLOAT32, EXACT, ONE_STEP, Tolerance

ToleranceSet: TypeAlias = Literal["derived", "android", "android-random"]


class RandomLimits(NamedTuple):
    """One row of the limits in Android's random tests. A float's is both its `atol` and its `rtol`."""

    steps: int
    float32: float
    float16: float


RANDOM_LIMITS = {
    Arithmetic.NONE: RandomLimits(1, 1e-6, 1e-3),
    Arithmetic.PER_ELEMENT: RandomLimits(2, 1e-5, 1e-2),
    Arithmetic.GATHERED: RandomLimits(10, 1e-3, 1),
    Arithmetic.CONVOLVED: RandomLimits(10, 2e-2, 1),
}
SMALL_GRAPH, LARGE_GRAPH = RandomLimits(12, 1e-2, 1), RandomLimits(12, 1e-1, 1)
OPERATIONS_OF_A_SMALL_GRAPH = 5


def tolerance_of(output: Output, type: OperandType, model: Model, chosen: ToleranceSet) -> Tolerance:
    """The limits for one of a model's outputs. Integers and booleans must be equal under every set."""
    if chosen == "derived" and output.tolerance:
        return output.tolerance
    if not (type.is_float or type.is_quantized):
        return EXACT
    if chosen == "android-random":
        return _for_random_data(output, type, model)
    if type.is_quantized:
        return ONE_STEP
    return ANDROID_FLOAT16 if _computes_in_float16(model) else ANDROID_FLOAT32


def _computes_in_float16(model: Model) -> bool:
    has_float16 = any(o.type is OperandType.TENSOR_FLOAT16 for graph in model.graphs() for o in graph.operands)
    return model.relaxed or has_float16


def _for_random_data(output: Output, type: OperandType, model: Model) -> Tolerance:
    operations = [operation for graph in model.graphs() for operation in graph.operations]
    if len(operations) == 1:
        limits = RANDOM_LIMITS[SIGNATURES[operations[0].type].arithmetic]
    else:
        limits = SMALL_GRAPH if len(operations) <= OPERATIONS_OF_A_SMALL_GRAPH else LARGE_GRAPH
    if type.is_quantized:
        return Tolerance(limits.steps)
    if not _computes_in_float16(model):
        return Tolerance(limits.float32, limits.float32)
    # Of Android's limits on bias, this is the one that is tight enough to matter.
    drift = output.tolerance.drift if output.tolerance and limits is RANDOM_LIMITS[Arithmetic.PER_ELEMENT] else None
    return Tolerance(limits.float16, limits.float16, drift=drift)
