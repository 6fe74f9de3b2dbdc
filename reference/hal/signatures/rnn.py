"""Recurrent layers without gates."""

from dataclasses import replace

from reference.hal.enums import Hal
from reference.hal.signature import Arithmetic, Feature, Parameter
from reference.hal.signatures._terms import (
    FLOATS,
    POSITIVE,
    define,
    flag,
    form,
    integer,
    one_of,
    output,
    tensor,
)

# The text names only the fused activations. But TFLite sends tanh too, and Android computes it.
ACTIVATION = integer("activation", one_of(0, 1, 2, 3, 4), default=0)
OPTIONAL_ACTIVATION = replace(ACTIVATION, optional_in_the_text=True)
PARALLEL_LINKING = Feature(
    "an auxiliary input without auxiliary weights",
    Hal.V1_3,
    lambda op: op.aux_input is not None and op.fw_aux_weights is None,
)


def cell(prefix: str = "") -> list[Parameter]:
    """The weights, the bias and the state of one direction."""
    ranks = {"weights": 2, "recurrent_weights": 2, "bias": 1, "state": 2}
    return [tensor(prefix + name, rank) for name, rank in ranks.items()]


SEQUENCE = [tensor("input", 3), *cell(), ACTIVATION, integer("time_major", one_of(0, 1))]
BOTH_WAYS = [
    tensor("input", 3),
    *cell("fw_"),
    *cell("bw_"),
    tensor("aux_input", 3, optional=True),
    tensor("fw_aux_weights", 2, optional=True),
    tensor("bw_aux_weights", 2, optional=True),
    ACTIVATION,
    flag("time_major"),
    flag("merge_outputs"),
]
BACKWARD = tensor("bw_output", 3)
STATES = [tensor("fw_state_out", 2), tensor("bw_state_out", 2)]

define(
    "RNN",
    Hal.V1_0,
    FLOATS,
    form([tensor("input", 2), *cell(), OPTIONAL_ACTIVATION], tensor("state_out", 2), output(2)),
    arithmetic=Arithmetic.GATHERED,
)
define(
    "UNIDIRECTIONAL_SEQUENCE_RNN",
    Hal.V1_2,
    FLOATS,
    form(SEQUENCE, output(3)) + form(SEQUENCE, output(3), tensor("state_out", 2), since=Hal.V1_3),
    arithmetic=Arithmetic.GATHERED,
)
define(
    "BIDIRECTIONAL_SEQUENCE_RNN",
    Hal.V1_2,
    FLOATS,
    form(BOTH_WAYS, output(3))
    + form(BOTH_WAYS, output(3), BACKWARD)
    + form(BOTH_WAYS, output(3), *STATES, since=Hal.V1_3)
    + form(BOTH_WAYS, output(3), BACKWARD, *STATES, since=Hal.V1_3),
    PARALLEL_LINKING,
    arithmetic=Arithmetic.GATHERED,
)
define(
    "SVDF",
    Hal.V1_0,
    FLOATS,
    form(
        [
            tensor("input", 2),
            tensor("feature_weights", 2),
            tensor("time_weights", 2),
            tensor("bias", 1, optional=True),
            tensor("state", 2),
            integer("rank", POSITIVE),
            OPTIONAL_ACTIVATION,
        ],
        tensor("state_out", 2, specified=False),
        output(2),
    ),
    arithmetic=Arithmetic.GATHERED,
)
