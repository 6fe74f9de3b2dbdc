"""The process in which LiteRT runs: `python -m conformance.runtimes.litert_worker TIMEOUT WARM_UP_JOB`.

It answers each line's job in a fork of itself, because a kernel may abort or, worse, damage the heap and go on.
"""

import gc
import math
import os
import resource
import signal
import sys
import tempfile
from typing import Any, BinaryIO, NoReturn

import msgspec
import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from conformance.runtimes.child import describe_exit
from conformance.runtimes.litert import Job, Outcome, Stage
from reference.hal import limits

LOG_TAIL_BYTES = 2000
LONGEST_ALARM = 2**30


def main(timeout: float, first_job: Job) -> None:
    """Answer each line of standard input, a Job, with a line that is its Outcome."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # some cases are known to abort
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what LiteRT prints is no answer
    warm_up(first_job)
    decode = msgspec.json.Decoder(Job).decode
    with tempfile.TemporaryFile(buffering=0) as log:
        for line in sys.stdin.buffer:
            answers.write(in_a_fork(decode(line), log, timeout) + b"\n")
            answers.flush()


def warm_up(job: Job) -> None:
    """Whatever LiteRT sets up on first use is then not set up again in every fork."""
    for xnnpack in (False, True):
        outcome = run(msgspec.structs.replace(job, xnnpack=xnnpack))
        if outcome.stage is not Stage.DONE:
            sys.exit(outcome.message)
    gc.disable()  # a collection in a fork would copy every page that it visits


def in_a_fork(job: Job, log: BinaryIO, timeout: float) -> bytes:
    """Run a job in a fork, and give its Outcome as JSON. If the fork dies, the outcome quotes the end of `log`."""
    log.seek(0)
    log.truncate()
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        # The suite stops an endless loop sooner, unless it has been killed itself.
        signal.alarm(int(min(2 * timeout + 1, LONGEST_ALARM)))
        answer_and_exit(job, writing, log)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        answer = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == 0:
        return answer
    log.seek(max(0, log.tell() - LOG_TAIL_BYTES))
    message = f"LiteRT {describe_exit(status)}\n{log.read().decode(errors='replace')}"
    return msgspec.json.encode(Outcome(Stage.DIED, message.strip()))


def answer_and_exit(job: Job, descriptor: int, log: BinaryIO) -> NoReturn:
    """The fork's whole life: run the job, write its Outcome to `descriptor`, and exit without any clean-up."""
    try:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
        with os.fdopen(descriptor, "wb") as pipe:
            pipe.write(msgspec.json.encode(run(job)))
        os._exit(0)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)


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


def tensors_of(interpreter: Any) -> dict[int, Any]:
    """Each tensor's details, by its index. Raises LimitExceeded if one is too large."""
    tensors = {tensor["index"]: tensor for tensor in interpreter.get_tensor_details()}
    for tensor in tensors.values():
        limits.check(math.prod(tensor["shape"].tolist()), limits.TENSOR_ELEMENTS, "elements in one tensor")
    return tensors


if __name__ == "__main__":
    main(float(sys.argv[1]), msgspec.json.decode(sys.argv[2], type=Job))
