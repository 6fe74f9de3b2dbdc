"""A file's tensor as a HAL operand."""

import numpy as np

from conformance.tflite.importing.flatbuffer import FileTensor, Unreadable
from reference.hal import Array, ChannelQuantization, Lifetime, Operand, OperandType
from reference.hal.structure import check_quantization

TYPES = {
    "FLOAT32": OperandType.TENSOR_FLOAT32,
    "FLOAT16": OperandType.TENSOR_FLOAT16,
    "INT32": OperandType.TENSOR_INT32,
    "INT64": OperandType.TENSOR_INT32,
    "BOOL": OperandType.TENSOR_BOOL8,
    "UINT8": OperandType.TENSOR_QUANT8_ASYMM,
    "INT8": OperandType.TENSOR_QUANT8_ASYMM_SIGNED,
    "UINT16": OperandType.TENSOR_QUANT16_ASYMM,
    "INT16": OperandType.TENSOR_QUANT16_SYMM,
}


def operand_of(tensor: FileTensor, lifetime: Lifetime) -> Operand:
    """With the shape that the file declares. The HAL has no tensor of rank 0, so a scalar is [1]."""
    if tensor.type not in TYPES:
        raise Unreadable(f"NNAPI has no {tensor.type} tensor")
    shape = tuple(extent or None for extent in tensor.signature or (1,))
    operand = _quantized(Operand(TYPES[tensor.type], shape, lifetime), tensor)
    if lifetime is Lifetime.CONSTANT:
        operand = operand.holding(_values(tensor, operand))
    check_quantization(operand)
    return operand


def _quantized(operand: Operand, tensor: FileTensor) -> Operand:
    if operand.type is OperandType.TENSOR_INT32 and len(tensor.scales) == 1:
        return operand.replace(scale=tensor.scales[0])
    if not operand.type.is_quantized:
        return operand
    if len(tensor.scales) <= 1:  # plain small integers are their own values
        scale = tensor.scales[0] if tensor.scales else 1.0
        zero_point = tensor.zero_points[0] if tensor.zero_points else 0
        return operand.replace(scale=scale, zero_point=zero_point)
    if tensor.type != "INT8" or any(tensor.zero_points):
        raise Unreadable("NNAPI has scales per channel only for INT8 with zero points of 0")
    channels = ChannelQuantization(tensor.channel_axis, tensor.scales)
    return operand.replace(type=OperandType.TENSOR_QUANT8_SYMM_PER_CHANNEL, channel_quant=channels)


def _values(tensor: FileTensor, operand: Operand) -> Array:
    """A variable holds what it does at the first inference: zero."""
    if tensor.data is None:
        return np.full(tensor.shape or 1, np.clip(operand.zero_point, -128, 255)).astype(operand.type.dtype)
    if tensor.type == "BOOL":
        return np.atleast_1d(tensor.data.view(np.uint8).astype(bool))
    data = np.atleast_1d(tensor.data.astype(operand.type.dtype))
    if tensor.type == "INT64" and (data != tensor.data).any():
        raise Unreadable("NNAPI has no INT64 tensor, and this constant does not fit 32 bits")
    return data
