"""Benchmarks of one large model."""

import math
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import reference
from benchmarks.figure import Figure, seconds
from cases import Request
from conformance.converter import POLICIES, convert
from conformance.models.batch import ModelBatch
from conformance.results.settings import Settings
from conformance.run.checking import Checker
from conformance.targets import TargetUnavailable, open_target
from conformance.tflite.exporting.flatbuffer import pack
from conformance.tflite.exporting.subgraph import Subgraph
from conformance.tflite.reader import open_tflite, read_tflite
from reference.hal import Builder, Hal, Operand, OperandType


def chain() -> Iterator[Figure]:
    def per_operation(length: int) -> float:
        builder = Builder()
        last = builder.operand(np.ones((1, 4), np.float32))
        for _ in range(length):
            (last,) = builder.add("RELU", input=last)
        model, _ = builder.finish([last])
        return seconds(lambda: convert(model.replace(), POLICIES[Hal.V1_3]), repeats=3) * 1e6 / length

    yield Figure(
        "Converting a chain of 10,000, an operation", per_operation(10_000), "us", per_operation(1000), "of 1,000"
    )


def model(path: Path) -> Iterator[Figure]:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    network = read_tflite(path)
    declared = (network.operands[index] for index in network.inputs)
    inputs = [np.random.default_rng(0).random([n or 1 for n in o.shape or ()]).astype(o.type.dtype) for o in declared]

    def litert(resolver: OpResolverType) -> Callable[[], object]:
        interpreter = Interpreter(str(path), experimental_op_resolver_type=resolver)
        interpreter.allocate_tensors()
        for detail, array in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(detail["index"], array)
        return lambda: interpreter.invoke()

    program, xnnpack = reference.jit(network), litert(OpResolverType.AUTO)
    yield Figure(f"{path.name}: compiling, and the first inference", seconds(lambda: program(*inputs)), "s")
    turns = [(seconds(lambda: program(*inputs), 10), seconds(xnnpack, 10)) for _ in range(15)]
    for name, summary in (("best", np.min), ("median", np.median)):
        ours, theirs = summary(turns, axis=0) * 1000
        yield Figure(f"one inference of the reference, {name} of 15 turns", ours, "ms", theirs, "XNNPACK")
    baseline = seconds(litert(OpResolverType.BUILTIN_REF), repeats=10) * 1000, "LiteRT's reference kernels"
    yield Figure("one inference of the reference, best", min(turns)[0] * 1000, "ms", *baseline)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        _, peak = worker.submit(_cost_to_check, path).result()
    yield Figure("peak memory to check it, above the idle process's", peak, "MB", _megabytes_in(path), "its tensors")
    try:
        with open_target("armnn", timeout=600) as armnn:
            answers = []
            taken = seconds(lambda: answers.append(armnn.answer(Request(Hal.V1_3, network, inputs))))
        yield Figure(f"loading and one inference: Arm NN's CpuRef ({answers[0].status})", taken * 1000, "ms", *baseline)
    except TargetUnavailable as error:
        print(error)


def depth(folder: Path) -> Iterator[Figure]:
    """Checking a chain of sines and cosines, of which the reference judges some pieces and LiteRT the others."""
    taken = []
    for length in (30, 300):
        graph = Subgraph()
        graph.inputs = graph.outputs = [graph.tensor(Operand(OperandType.TENSOR_FLOAT32), shape=(1, 16, 16, 32))]
        for position in range(length):
            result = graph.add("SIN" if position % 10 else "COS", *graph.outputs)
            graph.outputs = [graph.revise(result, shape=graph.inputs[0].shape)]
        (path := folder / f"chain{length}.tflite").write_bytes(pack(graph))
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
            taken.append(worker.submit(_cost_to_check, path).result())
    (short_time, short_peak), (long_time, long_peak) = taken
    yield Figure("Checking a model of 300 operators, processor time", long_time, "s", short_time, "one of 30")
    yield Figure("its peak memory, above the idle process's", long_peak, "MB", short_peak, "one of 30")


def _megabytes_in(path: Path) -> float:
    tensors = open_tflite(path).graph(0).tensors.values()
    return sum(math.prod(each.shape) * np.dtype(each.type.lower()).itemsize for each in tensors) / 2**20


def _cost_to_check(path: Path) -> tuple[float, float]:
    """Seconds and megabytes in a fresh process, with no stored answers. LiteRT's own processes are not counted."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NNCONFORM_CACHE"] = cache
        with Checker(Settings(targets=("litert",))) as checker:
            reference.apply("RELU", input=np.ones(1, np.float32))
            idle, started = _peak_megabytes(), time.process_time()
            checker.check(checker.prepare(ModelBatch(path)), lambda _: None)
            return time.process_time() - started, _peak_megabytes() - idle


def _peak_megabytes() -> float:
    """Unlike `getrusage`, this does not start from the parent's peak."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024
