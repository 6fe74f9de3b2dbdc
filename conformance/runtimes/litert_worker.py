"""The process in which LiteRT runs: `python -m conformance.runtimes.litert_worker TIMEOUT WARM_UP_JOB`.

It answers each line's job in a fork of itself.
"""

import contextlib
import gc
import math
import sys
import warnings
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from conformance.runtimes.forking import ForkDied, in_a_fork, take_standard_output
from conformance.runtimes.litert import EVERY_TENSOR_KEPT, FileJob, Job, Outcome, Stage
from reference.hal import limits


def main(timeout: float, first_job: Job) -> None:
    """Answer each line of standard input, a Job, with a line that is its Outcome."""
    answers = take_standard_output()
    warm_up(first_job)
    answers.write(b"ready\n")
    answers.flush()
    decode = msgspec.json.Decoder(Job | FileJob).decode
    for line in sys.stdin.buffer:
        answers.write(answer(decode(line), timeout) + b"\n")
        answers.flush()


def warm_up(job: Job) -> None:
    """Whatever LiteRT sets up on first use is then not set up again in every fork."""
    for xnnpack in (False, True):
        outcome = run(msgspec.structs.replace(job, xnnpack=xnnpack))
        if outcome.stage is not Stage.DONE:
            sys.exit(outcome.message)
    gc.disable()  # a collection in a fork would copy every page that it visits


def answer(job: Job | FileJob, timeout: float) -> bytes:
    """A job's Outcome as JSON."""
    try:
        return in_a_fork(lambda: msgspec.json.encode(run(job) if isinstance(job, Job) else run_file(job)), timeout)
    except ForkDied as death:
        return msgspec.json.encode(Outcome(Stage.DIED, f"LiteRT {death}"))


def run(job: Job) -> Outcome:
    """Load the job's model, feed it and invoke it. A failure's outcome says at which stage LiteRT refused."""
    stage = Stage.PREPARING
    try:
        resolver = OpResolverType.BUILTIN if job.xnnpack else OpResolverType.BUILTIN_REF
        interpreter = Interpreter(model_content=job.flatbuffer, experimental_op_resolver_type=resolver)
        interpreter.allocate_tensors()
        tensors = tensors_of(interpreter)
        for inputs in (*job.earlier, job.inputs):
            for place, data in inputs.items():
                if data:
                    array = np.frombuffer(data, tensors[place]["dtype"]).reshape(tensors[place]["shape"])
                    interpreter.set_tensor(place, array)
            stage = Stage.RUNNING
            interpreter.invoke()
        shapes = {place: tuple(tensor["shape"].tolist()) for place, tensor in tensors_of(interpreter).items()}
        filled = [place for place in job.outputs if min(shapes[place], default=1) > 0]
        values = {place: interpreter.get_tensor(place).tobytes() for place in filled}
        return Outcome(Stage.DONE, "", shapes, values)
    except limits.LimitExceeded as error:
        return Outcome(Stage.PREPARING, str(error))
    except (RuntimeError, ValueError) as error:
        return Outcome(stage, " ".join(str(error).split()))


def run_file(job: FileJob) -> Outcome:
    """Invoke a file on the arrays in the job's folder, and save the wanted tensors there."""
    stage, graph = Stage.PREPARING, 0
    inputs = {index: np.load(Path(job.folder, f"{index}.npy")) for index in job.inputs}
    warnings.simplefilter("ignore")  # it warns that keeping every tensor costs memory
    try:
        interpreter = Interpreter(
            job.path,
            experimental_op_resolver_type=OpResolverType[job.kernels],
            experimental_preserve_all_tensors=job.kernels == EVERY_TENSOR_KEPT,
        )
        if job.signature is None:
            for index, array in inputs.items():
                interpreter.resize_tensor_input(index, array.shape)
            interpreter.allocate_tensors()
            stage = Stage.RUNNING
            for index, array in inputs.items():
                interpreter.set_tensor(index, array)
            interpreter.invoke()
        else:
            runner = interpreter.get_signature_runner(job.signature)
            runner(**{name: inputs[tensor["index"]] for name, tensor in runner.get_input_details().items()})
            graph = runner._subgraph_index
    except (RuntimeError, ValueError, KeyError) as error:
        return Outcome(stage, " ".join(str(error).split()))
    shapes = {}
    for index in job.wanted:
        with contextlib.suppress(ValueError):  # it has no data, or holds objects
            values = np.asarray(interpreter.get_tensor(index, graph))
            np.save(Path(job.folder, str(index)), values, allow_pickle=False)
            shapes[index] = values.shape
    return Outcome(Stage.DONE, shapes=shapes)


def tensors_of(interpreter: Any) -> dict[int, Any]:
    """Each tensor's details, by its index. Raises LimitExceeded if one is too large."""
    tensors = {tensor["index"]: tensor for tensor in interpreter.get_tensor_details()}
    for tensor in tensors.values():
        limits.check(math.prod(tensor["shape"].tolist()), limits.TENSOR_ELEMENTS, "elements in one tensor")
    return tensors


if __name__ == "__main__":
    main(float(sys.argv[1]), msgspec.json.decode(sys.argv[2], type=Job))
