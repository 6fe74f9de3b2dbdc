"""Long short-term memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cases.authoring.boundaries import boundaries
from cases.authoring.generator import EITHER, Arguments, Draw, corner, flaw, generator
from cases.authoring.layers import common_layer
from cases.generators.rnn import LINKS, prefixed, sequence, signal, weights
from reference.hal import Activation, Constraint

GATES = ("input", "forget", "cell", "output")
PROJECTIONS = ("none", "weights", "weights and bias")
OPTIONS = dict(cifg=EITHER, peephole=EITHER, projection=PROJECTIONS, layer_norm=EITHER)
PLAIN: Arguments = dict(cifg=False, peephole=False, projection="none", layer_norm=False)


def cell(
    draw: Draw,
    batches: int,
    size: int,
    cifg: bool,
    peephole: bool,
    projection: str,
    layer_norm: bool,
    aux_size: int = 0,
    units: int = 0,
) -> Arguments:
    # Normalizing fewer than three cells leaves little but their signs.
    units = units or (draw.randint(4, 6) if layer_norm else draw.randint(1, 5))
    output_size = units if projection == "none" else draw.choice([n for n in range(1, 6) if n != units])
    arguments: Arguments = dict(output_state=signal(batches, output_size), cell_state=signal(batches, units))
    for gate in GATES[cifg:]:
        arguments |= {
            f"input_to_{gate}": weights(units, size),
            f"recurrent_to_{gate}": weights(units, output_size),
            f"{gate}_bias": weights(units),
            f"cell_to_{gate}": weights(units) if peephole and gate != "cell" else None,
            f"{gate}_norm": weights(units) if layer_norm else None,
            f"aux_to_{gate}": weights(units, aux_size) if aux_size else None,
        }
    if projection != "none":
        arguments["projection_weights"] = weights(output_size, units)
    return arguments | dict(projection_bias=weights(output_size) if projection == "weights and bias" else None)


def controls(draw: Draw, clips: bool, activation: int = Activation.TANH) -> Arguments:
    return dict(activation=activation, cell_clip=0.5 * clips, projection_clip=0.125 * clips)


@generator("LSTM", **OPTIONS, clips=EITHER)
def lstm(draw: Draw, clips: bool, activation: int = Activation.TANH, **options: Any) -> Arguments:
    batches, size = draw.pair(1, 4)
    return dict(
        input=signal(batches, size), **cell(draw, batches, size, **options), **controls(draw, clips, activation)
    )


@corner("LSTM", activation=(0, 1, 3, 6))
def other_activations(draw: Draw, activation: int) -> Arguments:
    return lstm(draw, False, activation, cifg=draw.choice(EITHER), peephole=False, projection="none", layer_norm=False)


@flaw("LSTM", Constraint.OPTIONAL_GROUP)
def bias_of_no_projection(draw: Draw) -> Arguments:
    arguments = other_activations(draw, Activation.TANH)
    return arguments | dict(projection_bias=weights(arguments["output_state"].shape[1]))


@corner("UNIDIRECTIONAL_SEQUENCE_LSTM", **OPTIONS, clips=EITHER, arrangement=[(a, b) for a in EITHER for b in (1, 3)])
def one_way(draw: Draw, clips: bool, arrangement: tuple[bool, int], **options: Any) -> Arguments:
    (steps, batches, size), (time_major, outputs) = draw.shape(3, largest=4), arrangement
    input = sequence(steps, batches, size, time_major)
    return dict(
        input=input,
        **cell(draw, batches, size, **options),
        **controls(draw, clips),
        time_major=time_major,
        outputs=outputs,
    )


@corner(
    "BIDIRECTIONAL_SEQUENCE_LSTM", **OPTIONS, time_major=EITHER, merge_outputs=EITHER, gives_state=EITHER, link=LINKS
)
def both_ways(
    draw: Draw,
    time_major: bool,
    merge_outputs: bool,
    gives_state: bool,
    link: str,
    sizes: Sequence[int] = (),
    **options: Any,
) -> Arguments:
    steps, batches, size = sizes or draw.shape(3, largest=4)
    arguments = dict(input=sequence(steps, batches, size, time_major), **controls(draw, draw.choice(EITHER)))
    for prefix in ("fw_", "bw_"):
        arguments |= prefixed(prefix, cell(draw, batches, size, **options, aux_size=size * (link == "cross")))
    if link != "none":
        arguments["aux_input"] = sequence(steps, batches, size, time_major)
    return arguments | dict(
        time_major=time_major, merge_outputs=merge_outputs, outputs=2 - merge_outputs + 4 * gives_state
    )


@common_layer("BIDIRECTIONAL_SEQUENCE_LSTM", time_major=EITHER, merge_outputs=EITHER)
def twin_cells(draw: Draw, time_major: bool, merge_outputs: bool) -> Arguments:
    """As real networks have it: two plain cells of one size, on a batch. Libraries take little else in one piece."""
    units, *sizes = draw.sample(range(2, 6), 4)
    return both_ways(draw, time_major, merge_outputs, False, "none", sizes, units=units, **PLAIN)


@flaw("BIDIRECTIONAL_SEQUENCE_LSTM", Constraint.OPTIONAL_GROUP, without=("fw_aux_to_", "bw_aux_to_"))
def linked_one_way_only(draw: Draw, without: str) -> Arguments:
    arguments = both_ways(draw, False, False, False, "cross", **PLAIN)
    return {name: value for name, value in arguments.items() if not name.startswith(without)}


@corner("QUANTIZED_16BIT_LSTM", batches=range(1, 4), size=(1, 4))
def quantized_16bit(draw: Draw, batches: int, size: int) -> Arguments:
    return dict(input=signal(batches, size), **cell(draw, batches, size, False, False, "none", False))


@corner("QUANTIZED_LSTM", **OPTIONS, clips=EITHER)
def quantized(draw: Draw, clips: bool, extents: Sequence[int] = (), **options: Any) -> Arguments:
    batches, size = extents or draw.pair(1, 4)
    arguments = cell(draw, batches, size, **options)
    arguments["cell_state"] = replace(arguments["cell_state"], scale=2.0 ** -draw.randint(11, 14))
    arguments["output_state"] = replace(arguments["output_state"], scale=2**-7)
    gate_scales = {f"{gate}_gate_scale": 2**-12 for gate in GATES}
    hidden = dict(hidden_zero_point=0, hidden_scale=2**-7)
    return dict(
        input=signal(batches, size), **arguments, **gate_scales, **hidden, cell_clip=0.5 * clips, projection_clip=0
    )


@corner("QUANTIZED_LSTM", cifg=EITHER, projection=PROJECTIONS)
def quantized_as_android_defines_it(draw: Draw, cifg: bool, projection: str) -> Arguments:
    """Only with layer normalization and no peephole do Android's code and the HAL's text agree on the values."""
    return quantized(draw, draw.choice(EITHER), cifg=cifg, peephole=False, projection=projection, layer_norm=True)


def usual_options(draw: Draw, units: int) -> dict[str, Any]:
    projection = draw.choice(["none", "weights and bias"])
    return dict(cifg=draw.choice(EITHER), peephole=False, projection=projection, layer_norm=False, units=units)


@boundaries("LSTM QUANTIZED_16BIT_LSTM QUANTIZED_LSTM", "batches size units")
def at_boundaries(draw: Draw, batches: int, size: int, units: int) -> Arguments:
    options = usual_options(draw, units)
    if draw.operator == "QUANTIZED_LSTM":
        options |= dict(layer_norm=True, units=units if units > 3 else units + 4)
        return quantized(draw, False, (batches, size), **options)
    if draw.operator == "QUANTIZED_16BIT_LSTM":
        options |= dict(cifg=False, projection="none")
        return dict(input=signal(batches, size), **cell(draw, batches, size, **options))
    return dict(input=signal(batches, size), **cell(draw, batches, size, **options), **controls(draw, False))


@boundaries("UNIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_LSTM", "steps batches size units")
def sequence_at_boundaries(draw: Draw, steps: int, batches: int, size: int, units: int) -> Arguments:
    time_major, is_both_ways, options = draw.choice(EITHER), draw.operator.startswith("BI"), usual_options(draw, units)
    arguments = dict(input=sequence(steps, batches, size, time_major), time_major=time_major, outputs=1 + is_both_ways)
    for prefix in ("fw_", "bw_") if is_both_ways else ("",):
        arguments |= prefixed(prefix, cell(draw, batches, size, **options))
    return arguments | controls(draw, False)


@common_layer("UNIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_LSTM")
def enough_results_to_show_a_bias(draw: Draw) -> Arguments:
    return sequence_at_boundaries(draw, steps=2, batches=48, size=2, units=8)
