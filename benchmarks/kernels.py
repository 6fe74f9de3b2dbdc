"""Benchmarks of the reference and the converter, in this process."""

import random
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import jax
import numpy as np

import reference
from benchmarks.figure import Figure, seconds
from cases import Request
from cases.generators import GENERATORS
from cases.sketch import Example
from conformance.converter import POLICIES, convert
from conformance.targets import TargetUnavailable, open_target
from conformance.tflite.reader import read_tflite
from reference import programs
from reference.api import solve_all
from reference.encoding import decode
from reference.hal import Builder, Call, Hal, feed, plan_of
from reference.kernel import arrange
from reference.kernels import KERNELS
from reference.solution import Problem
from reference.tracing import Computation

SAMPLE = 288


def _call(example: Example) -> Call:
    return Call(plan_of(example.model).steps[0], feed(example.model, example.inputs))


@cache
def _sample() -> list[Example]:
    """Distinct computations of one operation, drawn evenly from the quick profile's."""
    made = (
        e for name in KERNELS for generator in GENERATORS[name] if not generator.breaks for e in generator.examples("0")
    )
    distinct = {Computation.of(_call(example)): example for example in made if len(example.model.operations) == 1}
    return random.Random(0).sample(list(distinct.values()), SAMPLE)


def _jit_each() -> None:
    for op in map(_call, _sample()):
        kernel = KERNELS[op.operator]
        jax.block_until_ready(kernel.jitted(kernel.setup(op), arrange(op, partial(decode, stored=kernel.stored))))


@cache
def jit_per_case() -> float:
    """Milliseconds a case, with the same kernels each compiled alone with XLA's defaults."""
    _sample()
    reference.apply("RELU", input=np.ones(1, np.float32))  # start XLA
    programs.release_memory(force=True)
    with jax.enable_x64(True):
        return seconds(_jit_each) * 1000 / SAMPLE


def batching() -> Iterator[Figure]:
    baseline = jit_per_case()
    programs.release_memory(force=True)
    batched = seconds(lambda: solve_all([Problem(each.model, each.inputs) for each in _sample()]))
    yield Figure(
        "Reference values, cold, a distinct computation", batched * 1000 / SAMPLE, "ms", baseline, "a `jit` each"
    )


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
