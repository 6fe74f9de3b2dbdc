"""Benchmarks of one large model, in this process."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import reference
from benchmarks.figure import Figure, seconds
from cases import Request
from conformance.converter import POLICIES, convert
from conformance.targets import TargetUnavailable, open_target
from conformance.tflite.reader import read_tflite
from reference.hal import Builder, Hal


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

    def litert(resolver: OpResolverType) -> float:
        interpreter = Interpreter(str(path), experimental_op_resolver_type=resolver)
        interpreter.allocate_tensors()
        for detail, array in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(detail["index"], array)
        return seconds(interpreter.invoke, repeats=10) * 1000

    baseline, program = (litert(OpResolverType.BUILTIN_REF), "LiteRT's reference kernels"), reference.jit(network)
    yield Figure(f"{path.name}: compiling, and the first inference", seconds(lambda: program(*inputs)), "s")
    yield Figure("one inference: the reference", seconds(lambda: program(*inputs), repeats=10) * 1000, "ms", *baseline)
    yield Figure("one inference: XNNPACK", litert(OpResolverType.AUTO), "ms", *baseline)
    try:
        with open_target("armnn", timeout=600) as armnn:
            answers = []
            taken = seconds(lambda: answers.append(armnn.answer(Request(Hal.V1_3, network, inputs))))
        yield Figure(f"loading and one inference: Arm NN's CpuRef ({answers[0].status})", taken * 1000, "ms", *baseline)
    except TargetUnavailable as error:
        print(error)
