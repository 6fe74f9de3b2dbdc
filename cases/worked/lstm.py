"""Long short-term memory, in floating point and quantized."""

from typing import Any

import numpy as np

from cases.worked._example import LN2, LN3, Numbers, any_floats, floats, ints, quant8, signed8, stored, worked
from reference.hal import Activation, Array, Operand, OperandType

# The workings use the HAL's letters: i, f and o are the input, forget and output gates, g is the activated cell input,
# C is the cell state and h is the output state. The new C is f * C + i * g, and the new h is o * activation(C).


def _cell(**gates: tuple[Numbers, Numbers, Numbers]) -> dict[str, Any]:
    """A cell's parameters, from each gate's input weights, recurrent weights and bias."""
    parameters = {}
    for gate, (weights, recurrent_weights, bias) in gates.items():
        parameters[f"input_to_{gate}"] = np.atleast_2d(floats(weights))
        parameters[f"recurrent_to_{gate}"] = np.atleast_2d(floats(recurrent_weights))
        parameters[f"{gate}_bias"] = np.atleast_1d(floats(bias))
    return parameters


def _arrays(**values: Numbers) -> dict[str, Any]:
    return {name: floats(value) for name, value in values.items()}


def _prefixed(prefix: str, parameters: dict[str, Any]) -> dict[str, Any]:
    return {prefix + name: value for name, value in parameters.items()}


def _coupled(parameters: dict[str, Any]) -> dict[str, Any]:
    """The same cell without an input gate of its own, which the HAL calls CIFG."""
    return {
        name: value
        for name, value in parameters.items()
        if not (name.endswith("_to_input") or name in ("input_bias", "input_norm"))
    }


def _step(scratch: int, h: Numbers, c: Numbers) -> list[Array | Operand]:
    """LSTM's four outputs. The output repeats the output state."""
    return [any_floats(len(floats(h)), scratch), floats(h), floats(c), floats(h)]


UNCLIPPED: dict[str, Any] = dict(cell_clip=0.0, projection_clip=0.0)

# With an input of ln 2 and an output state of ln 3, the gates' sums are ln 4, ln 3, ln 2 and ln 9.
LOGARITHMIC = _cell(
    input=(1, -1, np.log(6)), forget=(-1, 2, np.log(2 / 3)), cell=(3, -2, np.log(9 / 4)), output=(2, 1, np.log(3 / 4))
)
ONE_STEP = LOGARITHMIC | UNCLIPPED | _arrays(input=[[LN2]], output_state=[[LN3]], cell_state=[[0.4]])

worked(
    "LSTM",
    "The input is ln 2 and the output state ln 3, which makes the sums of the input, forget and output gates ln 4, ln "
    "3 and ln 9, and so the gates 0.8, 0.75 and 0.9. The cell's sum is ln 2, whose tanh is 0.6. The new cell state is "
    "0.75 * 0.4 + 0.8 * 0.6, and the output is 0.9 * tanh(0.78).",
    **ONE_STEP,
    activation=Activation.TANH,
    gives=_step(4, h=[[0.587436]], c=[[0.78]]),
)
worked(
    "LSTM",
    "Without an input gate, i is 1 - f. So C is 0.75 * 0.4 + 0.25 * 0.6, and h is 0.9 * tanh(0.45).",
    **_coupled(ONE_STEP),
    activation=Activation.TANH,
    gives=_step(3, h=[[0.3797091]], c=[[0.45]]),
)
worked(
    "LSTM",
    "C would be 0.78 and is clipped to 0.5 before h is computed, so h is 0.9 * tanh(0.5).",
    **ONE_STEP | dict(cell_clip=0.5),
    activation=Activation.TANH,
    gives=_step(4, h=[[0.4159054]], c=[[0.5]]),
)
worked(
    "LSTM",
    "C would be -2.52 and is clipped to -0.5, so h is 0.9 * tanh(-0.5).",
    **ONE_STEP | dict(cell_state=floats([[-4]]), cell_clip=0.5),
    activation=Activation.TANH,
    gives=_step(4, h=[[-0.4159054]], c=[[-0.5]]),
)
worked(
    "LSTM",
    "The peepholes add 1 and -2 times the old C to the sums of i and f, and 3 times the new C to that of o. That "
    "makes i 0.8565, f 0.5741, g 0.6 and o 0.9882.",
    **ONE_STEP,
    **_arrays(cell_to_input=[1], cell_to_forget=[-2], cell_to_output=[3]),
    activation=Activation.TANH,
    gives=_step(4, h=[[0.6238211]], c=[[0.7435247]]),
)
TWO_BATCHES = ONE_STEP | _arrays(input=[[LN2], [LN2]], output_state=[[LN3], [LN3]], cell_state=[[-4], [12]])
worked(
    "LSTM",
    "With no activation g is ln 2, so C is 0.75 times the old C plus 0.8 * ln 2, and h is 0.9 * C.",
    **TWO_BATCHES,
    activation=Activation.NONE,
    gives=_step(4, h=[[-2.200934], [8.599066]], c=[[-2.445482], [9.554518]]),
)
worked(
    "LSTM",
    "RELU leaves g at ln 2. It turns the first batch's negative C into an h of 0.",
    **TWO_BATCHES,
    activation=Activation.RELU,
    gives=_step(4, h=[[0], [8.599066]], c=[[-2.445482], [9.554518]]),
)
worked(
    "LSTM",
    "RELU6 leaves g at ln 2, and h is 0.9 * 0 in the first batch and 0.9 * 6 in the second.",
    **TWO_BATCHES,
    activation=Activation.RELU6,
    gives=_step(4, h=[[0], [5.4]], c=[[-2.445482], [9.554518]]),
)
worked(
    "LSTM",
    "The sigmoid makes g 2/3, so C is 0.75 times the old C plus 0.8 * 2/3, and h is 0.9 * sigmoid(C).",
    **TWO_BATCHES,
    activation=Activation.SIGMOID,
    gives=_step(4, h=[[0.07040543], [0.8999348]], c=[[-2.466667], [9.533333]]),
)

# Two inputs, three units and two outputs, with no two gates alike.
PROJECTED = _cell(
    input=([[0.5, -0.2], [0.1, 0.4], [-0.3, 0.8]], [[0.2, 0.1], [-0.4, 0.3], [0.6, -0.5]], [0.1, -0.2, 0.3]),
    forget=([[-0.6, 0.3], [0.9, 0.2], [0.4, -0.7]], [[0.5, -0.3], [0.1, 0.7], [-0.2, 0.4]], [0.8, 0.5, -0.1]),
    cell=([[0.7, 0.6], [-0.8, 0.1], [0.2, -0.4]], [[-0.1, 0.9], [0.3, -0.6], [0.8, 0.2]], [-0.3, 0.4, 0.2]),
    output=([[0.3, -0.9], [0.6, 0.5], [-0.1, 0.2]], [[0.4, 0.8], [-0.7, -0.2], [0.1, 0.6]], [0.6, -0.4, 0.7]),
) | _arrays(
    projection_weights=[[1, -2, 0.5], [3, 1, -1]],
    projection_bias=[0.1, -0.2],
    output_state=[[0.5, -1]],
    cell_state=[[1, -0.5, 0.25]],
)
PEEPHOLES = _arrays(cell_to_input=[0.3, -0.6, 0.9], cell_to_forget=[-0.5, 0.2, 0.7], cell_to_output=[0.8, 0.4, -0.3])
NORMS = _arrays(
    input_norm=[0.5, 1, 1.5], forget_norm=[1.2, 0.4, 0.8], cell_norm=[0.9, 0.6, 0.3], output_norm=[0.7, 1.1, 0.2]
)

worked(
    "LSTM",
    "The weights make i [0.55, 0.55, 0.917], f [0.794, 0.76, 0.168], g [0.572, 0.501, -0.197] and o [0.182, 0.741, "
    "0.611]. The projection and its bias turn o * tanh(C) into [0.359, 0.247], which is then clipped.",
    input=floats([[1, 2]]),
    **PROJECTED,
    activation=Activation.TANH,
    cell_clip=0.0,
    projection_clip=0.3,
    gives=_step(12, h=[[0.3, 0.2468907]], c=[[1.108453, -0.1045524, -0.1389637]]),
)
worked(
    "LSTM",
    "Each gate's sum, with its peephole but without its bias, is brought to mean 0 and variance 1 across the units. "
    "It is then multiplied by the norm's weights, and the bias comes last. That makes i [0.416, 0.327, 0.917], f "
    "[0.776, 0.711, 0.233], g [0.698, 0.3, -0.142] and o [0.453, 0.737, 0.66].",
    input=floats([[1, 2]]),
    **PROJECTED,
    **PEEPHOLES,
    **NORMS,
    activation=Activation.TANH,
    **UNCLIPPED,
    gives=_step(12, h=[[0.8043423, 0.7319553]], c=[[1.066373, -0.2572692, -0.07184861]]),
)

# These cells' gates depend on their biases alone, which keeps a sequence easy to follow.
FORWARD = _cell(input=(0, 0, np.log(4)), forget=(0, 0, LN3), cell=(2, 0.5, 0), output=(0, 0, np.log(9))) | _arrays(
    output_state=[[1]], cell_state=[[4]]
)
BACKWARD = _cell(input=(0, 0, 0), forget=(0, 0, -np.log(4)), cell=(4, 2, 0), output=(0, 0, -LN3)) | _arrays(
    output_state=[[-1]], cell_state=[[5]]
)
TWO_STEPS: dict[str, Any] = dict(input=floats([[[1], [2]]]), activation=Activation.NONE, **UNCLIPPED)

worked(
    "UNIDIRECTIONAL_SEQUENCE_LSTM",
    "The biases hold the input, forget and output gates at 0.8, 0.75 and 0.9, and the cell reads 2 * input + 0.5 * "
    "output state. The first step makes the cell state 0.75 * 4 + 0.8 * 2.5 = 5, and gives 0.9 * 5. The second makes "
    "it 0.75 * 5 + 0.8 * 6.25 = 8.75, and gives 0.9 * 8.75.",
    **TWO_STEPS,
    **FORWARD,
    gives=floats([[[4.5], [7.875]]]),
)
worked(
    "UNIDIRECTIONAL_SEQUENCE_LSTM",
    "Time comes first. Each step is an LSTM with peepholes, layer normalization, a projection and both clips, and the "
    "last two outputs are its final h and C.",
    input=floats([[[1, 2]], [[-1, 0.5]]]),
    **PROJECTED,
    **PEEPHOLES,
    **NORMS,
    activation=Activation.TANH,
    cell_clip=0.6,
    projection_clip=0.5,
    time_major=True,
    gives=[
        floats([[[0.5, 0.3747523]], [[0.2105847, 0.2731629]]]),
        floats([[0.2105847, 0.2731629]]),
        floats([[0.2425867, 0.2105675, 0.03704026]]),
    ],
)

BOTH_WAYS = TWO_STEPS | _prefixed("fw_", FORWARD) | _prefixed("bw_", BACKWARD)
worked(
    "BIDIRECTIONAL_SEQUENCE_LSTM",
    "The forward cell's input, forget and output gates stay at 0.8, 0.75 and 0.9, so its state goes 0.75 * 4 + 0.8 * "
    "2.5 = 5 and 0.75 * 5 + 0.8 * 6.25 = 8.75. The backward cell's stay at 0.5, 0.2 and 0.25 and it starts at the "
    "last step, so its state goes 0.2 * 5 + 0.5 * 6 = 4 and 0.2 * 4 + 0.5 * 6 = 3.8. Each output is the output gate "
    "times the state, stored at the step that was read.",
    **BOTH_WAYS,
    gives=[floats([[[4.5], [7.875]]]), floats([[[0.95], [1]]])],
)
worked(
    "BIDIRECTIONAL_SEQUENCE_LSTM",
    "Without auxiliary weights, the backward cell reads the auxiliary input instead of the input. Its C goes 0.2 * 5 "
    "+ 0.5 * 2 = 2 and 0.2 * 2 + 0.5 * 13 = 6.9.",
    **BOTH_WAYS,
    aux_input=floats([[[3], [1]]]),
    gives=[floats([[[4.5], [7.875]]]), floats([[[1.725], [0.5]]])],
)
worked(
    "BIDIRECTIONAL_SEQUENCE_LSTM",
    "Every gate of both cells also reads the auxiliary input, with a weight of its own. Time comes first, and each "
    "step holds the forward h and then the backward one. The final h and C of each cell follow.",
    **BOTH_WAYS | dict(input=floats([[[1]], [[2]]])),
    aux_input=floats([[[0.5]], [[-1]]]),
    **_arrays(fw_aux_to_input=[[0.1]], fw_aux_to_forget=[[0.2]], fw_aux_to_cell=[[0.3]], fw_aux_to_output=[[0.4]]),
    **_arrays(bw_aux_to_input=[[0.5]], bw_aux_to_forget=[[0.6]], bw_aux_to_cell=[[0.7]], bw_aux_to_output=[[0.8]]),
    merge_outputs=True,
    time_major=True,
    gives=[
        floats([[[4.779227, 1.157099]], [[7.271429, 0.3392394]]]),
        floats([[7.271429]]),
        floats([[8.476729]]),
        floats([[1.157099]]),
        floats([[3.483979]]),
    ],
)
worked(
    "BIDIRECTIONAL_SEQUENCE_LSTM",
    "Each cell has options of its own. Both have layer normalization and a projection, but only the forward one has "
    "peepholes and an input gate. The clips apply to both.",
    input=floats([[[1, 2], [-1, 0.5]]]),
    **_prefixed("fw_", PROJECTED | PEEPHOLES | NORMS),
    **_prefixed(
        "bw_",
        _coupled(PROJECTED)
        | _arrays(forget_norm=[0.3, 0.9, 0.5], cell_norm=[1, 0.2, 0.7], output_norm=[0.4, 0.6, 1.3]),
    ),
    activation=Activation.TANH,
    cell_clip=0.6,
    projection_clip=0.5,
    gives=[
        floats([[[0.5, 0.3747523], [0.2105847, 0.2731629]]]),
        floats([[[0.2350355, 0.5], [0.3338646, 0.5]]]),
        floats([[0.2105847, 0.2731629]]),
        floats([[0.2425867, 0.2105675, 0.03704026]]),
        floats([[0.2350355, 0.5]]),
        floats([[0.6, 0.1137201, -0.04205356]]),
    ],
)


# The HAL gives no equations for the quantized cells, so these are LSTM's, in real numbers. The inputs are chosen so
# that no result is close to halfway between two steps, where fixed-point arithmetic could round the other way.
# The input stands for 0.5, the output state for -0.25 and the cell state for 0.5.
Q8, Q8_SYMM = OperandType.TENSOR_QUANT8_ASYMM, OperandType.TENSOR_QUANT8_SYMM
Q16_SYMM, I32 = OperandType.TENSOR_QUANT16_SYMM, OperandType.TENSOR_INT32
GATES = ("input", "forget", "cell", "output")


def _per_gate(pattern: str, type: OperandType, values: list[Any], scale: float, zero_point: int = 0) -> dict[str, Any]:
    """One operand for each gate, in the order of GATES."""
    return {
        pattern.format(gate): stored(type, value, scale, zero_point) for gate, value in zip(GATES, values, strict=True)
    }


def _quantized_step(h: Operand, c: Numbers) -> list[Operand]:
    """QUANTIZED_LSTM's three outputs, with the cell state in steps of 1/1024."""
    return [h, stored(Q16_SYMM, c, 1 / 1024), h]


BIASES = _per_gate("{}_bias", I32, [[1536], [5120], [-2048], [7168]], 1 / 4096)

SIXTEEN_BIT: dict[str, Any] = dict(
    input=quant8([[192]], 1 / 128, 128),
    **_per_gate("recurrent_to_{}", Q8, [[[132]], [[164]], [[148]], [[116]]], 1 / 32, 100),
    cell_state=stored(Q16_SYMM, [[1024]], 1 / 2048),
    output_state=quant8([[96]], 1 / 128, 128),
)
SIXTEEN_BIT_STEP = [stored(Q16_SYMM, [[1594]], 1 / 2048), quant8([[196]], 1 / 128, 128)]
worked(
    "QUANTIZED_16BIT_LSTM",
    "In real numbers the input, forget, cell and output sums are 1, 2, 0.5 and 1.5; the first is 1 * 0.5 + 1 * -0.25 "
    "+ 0.75. As in LSTM, the cell state becomes 0.8808 * 0.5 + 0.7311 * 0.4621 = 0.7782, which is 1594 steps. The "
    "output is 0.8176 * tanh(0.7782) = 0.5328, which is 68 steps from 128.",
    **SIXTEEN_BIT,
    **_per_gate("input_to_{}", Q8, [[[132]], [[164]], [[148]], [[116]]], 1 / 32, 100),
    **_per_gate("{}_bias", I32, [[3072], [6144], [512], [5632]], 1 / 4096),
    gives=SIXTEEN_BIT_STEP,
)
worked(
    "QUANTIZED_16BIT_LSTM",
    "Against the names that the HAL gives them, Android's CPU code pairs [input, output state] with the weights "
    "[recurrent, input]. So the input gate's sum is 1 * 0.5 - 0.5 * -0.25 + 0.375. The four sums are 1, 2, 0.5 and "
    "1.5, which make C 0.7782 and h 0.5328.",
    **SIXTEEN_BIT,
    **_per_gate("input_to_{}", Q8, [[[84]], [[132]], [[68]], [[164]]], 1 / 32, 100),
    **BIASES,
    gives=SIXTEEN_BIT_STEP,
)

QUANTIZED: dict[str, Any] = dict(
    input=signed8([[74]], 1 / 128, 10),
    **_per_gate("input_to_{}", Q8_SYMM, [[[32]], [[64]], [[48]], [[16]]], 1 / 32),
    **_per_gate("recurrent_to_{}", Q8_SYMM, [[[-8]], [[16]], [[-16]], [[32]]], 1 / 16),
    **_per_gate("{}_bias", I32, [[0]] * 4, 1 / 4096),
    output_state=signed8([[-21]], 1 / 64, -5),
    cell_state=stored(Q16_SYMM, [[512]], 1 / 1024),
    **{f"{gate}_gate_scale": 1 / 4096 for gate in GATES},
    hidden_zero_point=-5,
    hidden_scale=1 / 64,
)
worked(
    "QUANTIZED_LSTM",
    "In real numbers the input, forget, cell and output sums are 0.625, 0.75, 1 and -0.25; the first is 1 * 0.5 - 0.5 "
    "* -0.25. As in LSTM, the cell state becomes 0.6792 * 0.5 + 0.6514 * 0.7616 = 0.8357, which is 856 steps. The "
    "output is 0.4378 * tanh(0.8357) = 0.2993, which is 19 steps from -5.",
    **QUANTIZED,
    gives=_quantized_step(signed8([[14]], 1 / 64, -5), [[856]]),
)
worked(
    "QUANTIZED_LSTM",
    "Without an input gate, i is 1 - f. So C is 0.6792 * 0.5 + 0.3208 * 0.7616 = 0.5839, and h is 0.2301.",
    **_coupled(QUANTIZED),
    gives=_quantized_step(signed8([[10]], 1 / 64, -5), [[598]]),
)
worked(
    "QUANTIZED_LSTM",
    "C would be 0.8357 and is clipped to 0.5, so h is 0.4378 * tanh(0.5) = 0.2023.",
    **QUANTIZED,
    cell_clip=0.5,
    gives=_quantized_step(signed8([[8]], 1 / 64, -5), [[512]]),
)
worked(
    "QUANTIZED_LSTM",
    "From an old C of -4, the new C would be -2.2206 and is clipped to -0.5, so h is -0.2023.",
    **QUANTIZED | dict(cell_state=stored(Q16_SYMM, [[-4096]], 1 / 1024)),
    cell_clip=0.5,
    gives=_quantized_step(signed8([[-18]], 1 / 64, -5), [[-512]]),
)
worked(
    "QUANTIZED_LSTM",
    "The biases make the sums 1, 2, 0.5 and 1.5. So C is 0.8808 * 0.5 + 0.7311 * 0.4621 = 0.7782, and h is 0.5328. "
    "This is the HAL's text; Android's CPU code adds a bias only under layer normalization.",
    **QUANTIZED | BIASES,
    gives=_quantized_step(signed8([[29]], 1 / 64, -5), [[797]]),
)
worked(
    "QUANTIZED_LSTM",
    "The peepholes add 1 and -2 times the old C to the sums of i and f, and 3 times the new C to that of o. So C is "
    "0.4378 * 0.5 + 0.7549 * 0.7616 = 0.7939, and h is 0.8939 * tanh(0.7939) = 0.5905. This is the HAL's text; "
    "Android's CPU code reads the old C from its output buffer.",
    **QUANTIZED,
    cell_to_input=stored(Q16_SYMM, [1024], 1 / 1024),
    cell_to_forget=stored(Q16_SYMM, [-2048], 1 / 1024),
    cell_to_output=stored(Q16_SYMM, [3072], 1 / 1024),
    gives=_quantized_step(signed8([[33]], 1 / 64, -5), [[813]]),
)

HALF = 2**19  # a bias of 0.5 under layer normalization
NORMALIZED: dict[str, Any] = dict(
    input=signed8([[74]], 1 / 128, 10),
    **_per_gate("input_to_{}", Q8_SYMM, [[[64], [0]], [[-32], [32]], [[48], [-16]], [[16], [80]]], 1 / 32),
    **_per_gate("recurrent_to_{}", Q8_SYMM, [[[0, 0], [0, 0]]] * 4, 1 / 16),
    **_per_gate("{}_norm", Q16_SYMM, [[512, 1024], [512, 1536], [1536, 512], [1024, 1280]], 1 / 1024),
    **_per_gate(
        "{}_bias", I32, [[HALF, HALF], [5 * HALF, -5 * HALF], [-2 * HALF, -2 * HALF], [5 * HALF, -2 * HALF]], 0
    ),
    cell_state=stored(Q16_SYMM, [[512, -256]], 1 / 1024),
    input_gate_scale=1 / 1024,
    forget_gate_scale=1 / 2048,
    cell_gate_scale=1 / 4096,
    output_gate_scale=1 / 8192,
    hidden_zero_point=0,
    hidden_scale=1 / 128,
)
NORMALIZED_AND_PROJECTED: dict[str, Any] = NORMALIZED | dict(
    output_state=signed8([[0, 0]], 1 / 64), projection_clip=0.75
)
worked(
    "QUANTIZED_LSTM",
    "Two units normalize to 1 and -1, and Android's CPU code then counts a bias in 1/1024 of a step of the norm's "
    "weights. That makes the sums 1, 2, 0.5 and 1.5 in the first unit and -0.5, -1, -1.5 and 0.25 in the second, so "
    "the hidden state is 68/128 and -28/128. The projection gives 38/128 with its bias, and 116/128, which is clipped "
    "to 0.75.",
    **NORMALIZED_AND_PROJECTED,
    projection_weights=stored(Q8_SYMM, [[32, 64], [96, -32]], 1 / 64),
    projection_bias=ints([2048, 0]),
    gives=_quantized_step(signed8([[19, 48]], 1 / 64), [[797, -419]]),
)
worked(
    "QUANTIZED_LSTM",
    "The hidden state stands for 68/128 and -28/128 whatever its zero point. The projection gives -6/128, and "
    "-116/128, which is clipped to -0.75. This is the HAL's text; Android's CPU code does not take that zero point "
    "off.",
    **NORMALIZED_AND_PROJECTED | dict(hidden_zero_point=20),
    projection_weights=stored(Q8_SYMM, [[-32, -64], [-96, 32]], 1 / 64),
    gives=_quantized_step(signed8([[-3, -48]], 1 / 64), [[797, -419]]),
)
worked(
    "QUANTIZED_LSTM",
    "In steps of 8, the output gate's sums of 0.25 and 1.25 both round to 0 before they are normalized. That leaves "
    "its biases, which Android's CPU code reads as 2.5 and -1. So h is 0.9241 * tanh(0.7782) and 0.2689 * "
    "tanh(-0.409).",
    **NORMALIZED | dict(output_gate_scale=8.0),
    output_state=signed8([[0, 0]], 1 / 128),
    gives=_quantized_step(signed8([[77, -13]], 1 / 128), [[797, -419]]),
)
