"""Arm NN's three LSTM layers. None of them takes a sequence."""

from conformance.converter import Tensor, Unsupported
from conformance.converter.layers.lstm import Lstm
from conformance.targets.armnn.layers.registry import translates
from conformance.targets.armnn.network import NodeBuilder, Slot
from reference.hal import Constraint, InvalidModel, OperandType

CONNECTED = ("input", "output_state", "cell_state")
"""The operands that are inputs of Arm NN's layer. It keeps the others inside, as constants."""


@translates(Lstm)
def lstm(layer: Lstm, builder: NodeBuilder) -> list[Slot]:
    if len(builder.input().shape) != 2:
        raise Unsupported("Arm NN has no LSTM over a sequence")
    _check_optional_groups(layer, builder)
    given = {name: at for at, name in enumerate(layer.input_names) if builder.node.inputs[at]}
    weights = {name: builder.constant(at) for name, at in given.items() if name not in CONNECTED}
    input, output_state, cell_state = (builder.input(given[name]) for name in CONNECTED)
    if input.type is OperandType.TENSOR_QUANT8_ASYMM:
        return builder.finish("QuantizedLstm", input, cell_state, output_state, **weights)
    if input.type.is_quantized and {"projection_weights", "projection_bias"} <= weights.keys():
        # The HAL gives this bias no scale of its own: it is added to the products as it is stored.
        scale = weights["projection_weights"].scale * layer.hidden_scale
        weights["projection_bias"] = weights["projection_bias"].replace(scale=scale)
    keeps_output_encoding = input.type.is_float or "projection_weights" in weights
    return builder.network.add(
        "Lstm" if input.type.is_float else "QLstm",
        [input, output_state, cell_state],
        builder.outputs if keeps_output_encoding else _as_hidden(layer, builder),
        activation=layer.activation,
        cell_clip=layer.cell_clip,
        projection_clip=layer.projection_clip,
        gate_scales=layer.gate_scales,
        hidden_zero_point=layer.hidden_zero_point,
        hidden_scale=layer.hidden_scale,
        **weights,
    )


def _as_hidden(layer: Lstm, builder: NodeBuilder) -> list[Tensor]:
    """Without a projection, the HAL's output holds the hidden state's stored values, whatever its own scale."""
    output_state, cell_state, output = builder.outputs
    hidden = dict(scale=layer.hidden_scale, zero_point=layer.hidden_zero_point)
    return [output_state.replace(**hidden), cell_state, output.replace(**hidden)]


def _check_optional_groups(layer: Lstm, builder: NodeBuilder) -> None:
    """The descriptor has one flag for each group of weights, so it cannot say that half a group is given."""
    try:
        layer.infer(*(tensor.shape if tensor else None for tensor in builder.node.inputs))
    except InvalidModel as error:
        if error.constraint is Constraint.OPTIONAL_GROUP:
            raise
