"""The process in which LiteRT runs: `python -m conformance.tflite.interpreter_worker TIMEOUT`.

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

from conformance.tflite.exporting.graph import Graph
from conformance.tflite.interpreter import Job, Outcome, Stage
from reference.hal import Operand, OperandType, limits

LOG_TAIL_BYTES = 2000
LONGEST_ALARM = 2**30


def main(timeout: float) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # some cases are known to abort
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what LiteRT prints is no answer
    warm_up()
    decode = msgspec.json.Decoder(Job).decode
    with tempfile.TemporaryFile(buffering=0) as log:
        for line in sys.stdin.buffer:
            answers.write(in_a_fork(decode(line), log, timeout) + b"\n")
            answers.flush()


def warm_up() -> None:
    """Whatever LiteRT sets up on first use is then not set up again in every fork."""
    graph = Graph()
    graph.inputs = [graph.tensor(Operand(OperandType.TENSOR_FLOAT32), shape=(1,))]
    graph.outputs = [graph.add("RELU", *graph.inputs)]
    for xnnpack in (False, True):
        outcome = run(Job.of(graph, xnnpack))
        if outcome.stage is not Stage.DONE:
            sys.exit(outcome.message)
    gc.disable()  # a collection in a fork would copy every page that it visits


def in_a_fork(job: Job, log: BinaryIO, timeout: float) -> bytes:
    log.seek(0)
    log.truncate()
    reading, writing = os.pipe()
    if not (child := os.fork()):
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
    death = f"died: {signal.strsignal(-status)}" if status < 0 else f"exited with status {status}"
    return msgspec.json.encode(Outcome(Stage.DIED, f"LiteRT {death}\n{log.read().decode(errors='replace')}".strip()))


def answer_and_exit(job: Job, descriptor: int, log: BinaryIO) -> NoReturn:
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
    stage = Stage.PREPARING
    try:
        resolver = OpResolverType.BUILTIN if job.xnnpack else OpResolverType.BUILTIN_REF
        interpreter = Interpreter(model_content=job.flatbuffer, experimental_op_resolver_type=resolver)
        interpreter.allocate_tensors()
        tensors = tensors_of(interpreter)
        for place, data in job.inputs.items():
            if data:
                array = np.frombuffer(data, tensors[place]["dtype"]).reshape(tensors[place]["shape"])
                interpreter.set_tensor(place, array)
        stage = Stage.RUNNING
        interpreter.invoke()
        shapes = {place: tuple(tensor["shape"].tolist()) for place, tensor in tensors_of(interpreter).items()}
        filled = [place for place in job.outputs if min(shapes[place], default=1) > 0]
        return Outcome(Stage.DONE, "", shapes, {place: interpreter.get_tensor(place).tobytes() for place in filled})
    except limits.LimitExceeded as error:
        return Outcome(Stage.PREPARING, str(error))
    except (RuntimeError, ValueError) as error:
        return Outcome(stage, " ".join(str(error).split()))


def tensors_of(interpreter: Any) -> dict[int, Any]:
    tensors = {tensor["index"]: tensor for tensor in interpreter.get_tensor_details()}
    for tensor in tensors.values():
        limits.check(math.prod(tensor["shape"].tolist()), limits.TENSOR_ELEMENTS, "elements in one tensor")
    return tensors


if __name__ == "__main__":
    main(float(sys.argv[1]))
