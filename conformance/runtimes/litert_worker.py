"""LiteRT's interpreter, as it is used within a worker's process."""

import contextlib
import math
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from cases.case import Status
from conformance.runtimes.litert import EVERY_TENSOR_KEPT, FileJob, Job, Outcome
from conformance.runtimes.worker import JobFailed, require_intact
from reference.hal import Array, limits

# Many kernels only look at their operands' types once they run, and what follows a dynamic shape is prepared then.
DECLINES = re.compile(r"support|implemented|\btype\b|failed to prepare", re.IGNORECASE)


class Jobs:
    def __init__(self, warm_up: Job) -> None:
        for xnnpack in (False, True):
            self.run(msgspec.structs.replace(warm_up, xnnpack=xnnpack))

    def run(self, job: Job) -> Outcome:
        with _refusals(is_preparing=True):
            resolver = OpResolverType.BUILTIN if job.xnnpack else OpResolverType.BUILTIN_REF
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
            return Outcome(shapes, {place: interpreter.get_tensor(place).tobytes() for place in filled})

    def run_file(self, job: FileJob) -> list[int]:
        """Invoke a file on the arrays in the job's folder. Gives the wanted tensors that it has saved there."""
        inputs = {index: np.load(Path(job.folder, f"{index}.npy")) for index in job.inputs}
        graph, saved = 0, []
        warnings.simplefilter("ignore")  # it warns that keeping every tensor costs memory
        with _refusals(is_preparing=True):
            interpreter = Interpreter(
                job.path,
                experimental_op_resolver_type=OpResolverType[job.kernels],
                experimental_preserve_all_tensors=job.kernels == EVERY_TENSOR_KEPT,
            )
            if job.signature is None:
                allocate(interpreter, inputs)
                with _refusals():
                    invoke(interpreter, inputs)
            else:
                runner = interpreter.get_signature_runner(job.signature)
                runner(**{name: inputs[tensor["index"]] for name, tensor in runner.get_input_details().items()})
                graph = runner._subgraph_index
        for index in job.wanted:
            with contextlib.suppress(ValueError):  # it has no data, or holds objects
                values = np.asarray(interpreter.get_tensor(index, graph))
                np.save(Path(job.folder, str(index)), values, allow_pickle=False)
                saved.append(index)
        return saved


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
    left = [interpreter.get_tensor(index) if index in filled else array for index, array in inputs.items()]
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
