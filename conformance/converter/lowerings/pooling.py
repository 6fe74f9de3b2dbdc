"""Pooling."""

from conformance.converter.emitter import Emitter, lowering
from conformance.converter.graph import Tensor
from conformance.converter.layers.pooling import Pooling
from conformance.converter.lowerings._common import window_axes
from reference.hal import Call


@lowering("AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D")
def pool_2d(op: Call, emit: Emitter) -> Tensor:
    function = op.operator.removesuffix("_POOL_2D").lower()
    layer = Pooling(function, (op.filter_h, op.filter_w), *window_axes(op), op.nchw)
    return emit.activated(emit.one(layer, op.input))
