"""Recurrent layers without gates."""

import math
from collections.abc import Sequence

from cases.authoring.boundaries import boundaries
from cases.authoring.examples import TensorSpec, constant, tensor
from cases.authoring.generator import ACTIVATIONS, EITHER, Arguments, Draw, corner, generator
from reference.hal import Activation

LINKS = ("none", "cross", "parallel")


def weights(*shape: int) -> TensorSpec:
    """A long row has small weights, so that its sum neither saturates a gate nor grows from step to step."""
    reach = min(0.5, 1.25 / math.sqrt(shape[1])) if len(shape) == 2 else 0.5
    return constant(*shape, low=-reach, high=reach)


def signal(*shape: int) -> TensorSpec:
    return tensor(*shape, low=-1, high=1)


def sequence(steps: int, batches: int, size: int, time_major: bool) -> TensorSpec:
    return signal(steps, batches, size) if time_major else signal(batches, steps, size)


def prefixed(prefix: str, arguments: Arguments) -> Arguments:
    return {prefix + name: value for name, value in arguments.items()}


def cell(batches: int, size: int, units: int) -> Arguments:
    return dict(
        weights=weights(units, size),
        recurrent_weights=weights(units, units),
        bias=weights(units),
        state=signal(batches, units),
    )


@generator("RNN", activation=(*ACTIVATIONS, Activation.TANH))
def rnn(draw: Draw, activation: int) -> Arguments:
    batches, size, units = draw.shape(3)
    return dict(input=signal(batches, size), **cell(batches, size, units), activation=activation)


@generator("UNIDIRECTIONAL_SEQUENCE_RNN", time_major=EITHER, outputs=(1, 2), activation=ACTIVATIONS)
def one_way(draw: Draw, time_major: bool, outputs: int, activation: int) -> Arguments:
    steps, batches, size, units = draw.shape(4)
    input = sequence(steps, batches, size, time_major)
    return dict(
        input=input, **cell(batches, size, units), activation=activation, time_major=time_major, outputs=outputs
    )


@generator("BIDIRECTIONAL_SEQUENCE_RNN", time_major=EITHER, merge_outputs=EITHER, gives_state=EITHER, link=LINKS)
def both_ways(draw: Draw, time_major: bool, merge_outputs: bool, gives_state: bool, link: str) -> Arguments:
    (steps, batches, size), units = draw.shape(3), draw.pair(1, 4)
    arguments = dict(input=sequence(steps, batches, size, time_major), activation=draw.choice(ACTIVATIONS))
    for prefix, count in zip(("fw_", "bw_"), units, strict=True):
        arguments |= prefixed(
            prefix, cell(batches, size, count) | dict(aux_weights=weights(count, size) if link == "cross" else None)
        )
    if link != "none":
        arguments["aux_input"] = sequence(steps, batches, size, time_major)
    return arguments | dict(
        time_major=time_major, merge_outputs=merge_outputs, outputs=2 - merge_outputs + 2 * gives_state
    )


@corner("BIDIRECTIONAL_SEQUENCE_RNN", time_major=EITHER)
def wider_auxiliary_input(draw: Draw, time_major: bool) -> Arguments:
    arguments = dict(input=sequence(3, 2, 2, time_major), aux_input=sequence(3, 2, 4, time_major))
    for prefix in ("fw_", "bw_"):
        arguments |= prefixed(prefix, cell(2, 2, 3) | dict(aux_weights=weights(3, 4)))
    return arguments | dict(time_major=time_major, outputs=2)


@generator("SVDF", rank=range(1, 4), has_bias=EITHER, activation=(0, 1, Activation.TANH))
def svdf(draw: Draw, rank: int, has_bias: bool, activation: int, extents: Sequence[int] = ()) -> Arguments:
    batches, size, units, memory = extents or draw.shape(4)
    return dict(
        input=signal(batches, size),
        feature_weights=weights(units * rank, size),
        time_weights=weights(units * rank, memory),
        bias=weights(units) if has_bias else None,
        state=signal(batches, units * rank * memory),
        rank=rank,
        activation=activation,
    )


@boundaries("RNN", "batches size units")
def rnn_at_boundaries(draw: Draw, batches: int, size: int, units: int) -> Arguments:
    return dict(input=signal(batches, size), **cell(batches, size, units), activation=draw.choice(ACTIVATIONS))


@boundaries("UNIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_RNN", "steps batches size units")
def sequence_at_boundaries(draw: Draw, steps: int, batches: int, size: int, units: int) -> Arguments:
    time_major, is_both_ways = draw.choice(EITHER), draw.operator.startswith("BI")
    arguments = dict(input=sequence(steps, batches, size, time_major), time_major=time_major, outputs=1 + is_both_ways)
    for prefix in ("fw_", "bw_") if is_both_ways else ("",):
        arguments |= prefixed(prefix, cell(batches, size, units))
    return arguments | dict(activation=draw.choice(ACTIVATIONS))


@boundaries("SVDF", "batches size units memory")
def svdf_at_boundaries(draw: Draw, batches: int, size: int, units: int, memory: int) -> Arguments:
    return svdf(draw, draw.randint(1, 2), True, draw.randint(0, 1), (batches, size, units, memory))
