"""Recurrent layers without gates."""

from typing import Any

from cases.worked._example import any_floats, floats, worked
from reference.hal import Activation

LAYER: dict[str, Any] = dict(
    input=floats([[1, 2, 3]]),
    weights=floats([[100, 10, 1], [1, 10, 100]]),
    recurrent_weights=floats([[1, 2], [3, 4]]),
    state=floats([[1, -2]]),
)

worked(
    "RNN",
    "Each row of weights is one unit. The input gives 123 and 321, the state gives 1 - 4 and 3 - 8, and then come the "
    "biases. The new state is also the output.",
    **LAYER,
    bias=floats([0.5, 0.25]),
    gives=[floats([[120.5, 316.25]])] * 2,
)
worked(
    "RNN",
    "With these biases the sums are -80 and 16, and RELU turns the first into 0.",
    **LAYER,
    bias=floats([-200, -300]),
    activation=Activation.RELU,
    gives=[floats([[0, 16]])] * 2,
)

worked(
    "UNIDIRECTIONAL_SEQUENCE_RNN",
    "Each step gives its input plus 10 times the state, and that is the next state. The first batch starts from 7 and "
    "reads 1, 2, 3, and the second starts from 8 and reads 4, 5, 6.",
    input=floats([[[1], [2], [3]], [[4], [5], [6]]]),
    weights=floats([[1]]),
    recurrent_weights=floats([[10]]),
    bias=floats([0]),
    state=floats([[7], [8]]),
    time_major=0,
    gives=floats([[[71], [712], [7123]], [[84], [845], [8456]]]),
)
worked(
    "UNIDIRECTIONAL_SEQUENCE_RNN",
    "Time comes first, so there are two steps of three batches. Each gives 2 * input + 10 * state - 75, or 0 if that "
    "is negative. The second output is the last state.",
    input=floats([[[1], [2], [3]], [[4], [5], [6]]]),
    weights=floats([[2]]),
    recurrent_weights=floats([[10]]),
    bias=floats([-75]),
    state=floats([[7], [8], [9]]),
    activation=Activation.RELU,
    time_major=1,
    gives=[floats([[[0], [9], [21]], [[0], [25], [147]]]), floats([[0], [25], [147]])],
)

BOTH_WAYS: dict[str, Any] = dict(
    input=floats([[[1], [2], [3]]]),
    fw_weights=floats([[1]]),
    fw_recurrent_weights=floats([[10]]),
    fw_bias=floats([0]),
    fw_state=floats([[7]]),
    bw_weights=floats([[2]]),
    bw_recurrent_weights=floats([[3]]),
    bw_bias=floats([1]),
    bw_state=floats([[4]]),
)
FORWARD = floats([[[71], [712], [7123]]])
worked(
    "BIDIRECTIONAL_SEQUENCE_RNN",
    "The forward cell gives input + 10 * state, starting from 7. The backward cell gives 2 * input + 3 * state + 1, "
    "starting from 4 at the last step. Its results, 19, 62 and 189, are stored at the steps they were read from.",
    **BOTH_WAYS,
    gives=[FORWARD, floats([[[189], [62], [19]]])],
)
worked(
    "BIDIRECTIONAL_SEQUENCE_RNN",
    "Time comes first, and each step holds the forward result and then the backward one. The backward cell's last "
    "state is the one at step 0.",
    **BOTH_WAYS | dict(input=floats([[[1]], [[2]], [[3]]])),
    time_major=True,
    merge_outputs=True,
    gives=[floats([[[71, 189]], [[712, 62]], [[7123, 19]]]), floats([[7123]]), floats([[189]])],
)
worked(
    "BIDIRECTIONAL_SEQUENCE_RNN",
    "Both cells also read the auxiliary input. The forward one starts with 1 + 70 + 2 + 4, and the backward one with "
    "6 + 12 + 1 - 18. Its next sum is -7, which RELU turns into 0.",
    **BOTH_WAYS | dict(fw_bias=floats([2])),
    aux_input=floats([[[-4], [5], [6]]]),
    fw_aux_weights=floats([[-1]]),
    bw_aux_weights=floats([[-3]]),
    activation=Activation.RELU,
    gives=[floats([[[77], [769], [7689]]]), floats([[[15], [0], [1]]])],
)
worked(
    "BIDIRECTIONAL_SEQUENCE_RNN",
    "Without auxiliary weights, the backward cell reads the auxiliary input instead of the input. It starts with 2 * "
    "6 + 3 * 4 + 1.",
    **BOTH_WAYS,
    aux_input=floats([[[4], [5], [6]]]),
    gives=[FORWARD, floats([[[267], [86], [25]]])],
)

worked(
    "SVDF",
    "The new feature is 3 * 1 + 1 * 2. Android's CPU code keeps the memory oldest first, with a last place for the "
    "new feature, so it reads 7, 8, 5. The time weights make that 785, before the bias.",
    input=floats([[1, 2]]),
    feature_weights=floats([[3, 1]]),
    time_weights=floats([[100, 10, 1]]),
    bias=floats([0.5]),
    state=floats([[7, 8, 0]]),
    rank=1,
    gives=[any_floats(1, 3), floats([[785.5]])],
)
worked(
    "SVDF",
    "The four filters' new features are 1, 2, 3 and 4, and with their memories they give 51, 6200, 73 and -84. As in "
    "Android's CPU code, each unit adds up two neighbouring filters. RELU turns the second sum into 0.",
    input=floats([[1, 2]]),
    feature_weights=floats([[1, 0], [0, 1], [1, 1], [2, 1]]),
    time_weights=floats([[10, 1], [1000, 100], [10, 1], [-10, -1]]),
    state=floats([[5, 0, 6, 0, 7, 0, 8, 0]]),
    rank=2,
    activation=Activation.RELU,
    gives=[any_floats(1, 8), floats([[6251, 0]])],
)
