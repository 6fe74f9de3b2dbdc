"""The process in which a TfliteTarget's `run` is called. Its arguments are MODULE:CLASS, a timeout and a folder.

It says when the converter is loaded, and then answers each line's Job with an Outcome.
"""

import gc
import pkgutil
import sys
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from cases.case import Status
from conformance.runtimes.forking import ForkDied, in_a_fork, take_standard_output
from conformance.targets.tflite.base import TfliteTarget
from conformance.targets.tflite.messages import Job, Outcome, Packed


def main(name: str, timeout: float, file: Path) -> None:
    answers = take_standard_output()
    target: TfliteTarget = pkgutil.resolve_name(name)()
    target.load()
    gc.freeze()  # a collection in a fork would copy every page that it visits
    answers.write(b"ready\n")
    answers.flush()
    for line in sys.stdin.buffer:
        answers.write(_answer(target, line, timeout, file) + b"\n")
        answers.flush()


def _answer(target: TfliteTarget, line: bytes, timeout: float, file: Path) -> bytes:
    job = msgspec.json.decode(line, type=Job)
    file.write_bytes(job.flatbuffer)
    target.relaxed = job.relaxed
    work = partial(_run, target, file, job)
    try:
        return in_a_fork(work, timeout) if target.forks else work()
    except ForkDied as death:
        return msgspec.json.encode(Outcome(Status.CRASH, str(death)))


def _run(target: TfliteTarget, file: Path, job: Job) -> bytes:
    try:
        outputs = target.run(file, [each.array() for each in job.inputs])
        outcome = Outcome(Status.OK, outputs=[Packed.of(np.asarray(each)) for each in outputs])
    except Exception as error:
        status = Status.UNSUPPORTED if isinstance(error, NotImplementedError) else Status.ERROR
        # The file's path differs from run to run, and would make one cause look like many.
        message = " ".join(str(error).replace(str(file), file.name).split())
        outcome = Outcome(status, message if status is Status.UNSUPPORTED else f"{type(error).__name__}: {message}")
    return msgspec.json.encode(outcome)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), Path(sys.argv[3], "model.tflite"))
