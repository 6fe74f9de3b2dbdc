"""LiteRT's interpreter, as it is used within a worker's process."""

import contextlib
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from cases.case import Status
from conformance.runtimes.child import JobFailed
from conformance.runtimes.litert import Job, Outcome
from conformance.runtimes.worker import require_intact
from reference.hal import Array, limits

# Many kernels only look at their operands' types once they run, and what follows a dynamic shape is prepared then.
DECLINES = re.compile(r"support|implemented|\btype\b|failed to prepare", re.IGNORECASE)


class Jobs:
    def __init__(self, warm_up: Job) -> None:
        for xnnpack in (False, True):
            self.run(msgspec.structs.replace(warm_up, xnnpack=xnnpack))

    def run(self, job: Job) -> Outcome:
        with _refusals(is_preparing=True):
            plain = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES if job.optimized else OpResolverType.BUILTIN_REF
            resolver = OpResolverType.BUILTIN if job.xnnpack else plain
            interpreter = Interpreter(model_content=job.flatbuffer, experimental_op_resolver_type=resolver)
        for inputs in job.executions:
            with _refusals(is_preparing=True):
                allocate(interpreter, inputs)
                _shapes_in(interpreter)
            with _refusals():
                invoke(interpreter, inputs)
        with _refusals():
            shapes = _shapes_in(interpreter)
            filled = [place for place in job.outputs if min(shapes[place], default=1) > 0]
            return Outcome(shapes, {place: np.asarray(interpreter.get_tensor(place)) for place in filled})


def allocate(interpreter: Any, inputs: Mapping[int, Array]) -> None:
    """Make room for these inputs. Where no shape changes, a second call does nothing."""
    for detail in interpreter.get_input_details():
        if (array := inputs.get(detail["index"])) is not None and array.shape != tuple(detail["shape"]):
            interpreter.resize_tensor_input(detail["index"], array.shape)
    interpreter.allocate_tensors()


def invoke(interpreter: Any, inputs: Mapping[int, Array]) -> None:
    """Raises JobFailed if that overwrites one of the interpreter's inputs."""
    filled = {index: array for index, array in inputs.items() if array.size}
    for index, array in filled.items():
        interpreter.set_tensor(index, array)
    interpreter.invoke()
    # By design, the basic LSTM kernel keeps its state in two of its five inputs.
    cells = (node["inputs"] for node in interpreter._get_ops_details() if node["op_name"] == "LSTM")
    watched = filled.keys() - {cell[at] for cell in cells if len(cell) == 5 for at in (1, 4)}
    left = [interpreter.get_tensor(index) if index in watched else array for index, array in inputs.items()]
    require_intact(list(inputs.values()), left)


@contextlib.contextmanager
def _refusals(is_preparing: bool = False) -> Iterator[None]:
    try:
        yield
    except limits.LimitExceeded as error:
        raise JobFailed(Status.UNSUPPORTED, str(error)) from None
    except (RuntimeError, ValueError, KeyError) as error:
        message = " ".join(str(error).split())
        chose_them = "XNNPack delegate failed" in message  # it fails on nodes that it took
        declines = not chose_them and (is_preparing or DECLINES.search(message))
        raise JobFailed(Status.UNSUPPORTED if declines else Status.ERROR, message) from None


def _shapes_in(interpreter: Any) -> dict[int, tuple[int, ...]]:
    """Each tensor's shape, by its index. Raises LimitExceeded if one is too large."""
    shapes = {tensor["index"]: tuple(tensor["shape"].tolist()) for tensor in interpreter.get_tensor_details()}
    for shape in shapes.values():
        limits.check(math.prod(shape), limits.TENSOR_ELEMENTS, "elements in one tensor")
    return shapes
