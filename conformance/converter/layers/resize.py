"""Resizing an image."""

import math

import numpy as np

from conformance.converter.dims import (
    Dims,
    at_least,
    from_layout,
    to_layout,
)
from conformance.converter.layers.base import Layer
from reference.hal import Constraint, Extent


class Resize(Layer, frozen=True):
    """`method` is "bilinear" or "nearest_neighbor". Either `size` or `scales` is set, height first."""

    method: str
    size: tuple[int, int] | None = None
    scales: tuple[float, float] | None = None
    nchw: bool = False
    align_corners: bool = False
    half_pixel_centers: bool = False

    def infer(self, input: Dims) -> Dims:
        batches, height, width, channels = from_layout(input, self.nchw)
        size = self.size or map(_scaled, (height, width), self.scales or ())
        return to_layout((batches, *size, channels), self.nchw)


def _scaled(extent: Extent, scale: float) -> Extent:
    if extent is None:
        return None
    # Android's product is a float32: 10 x 0.7 is 7 there, and just under 7 in float64.
    scaled = math.floor(np.float32(min(extent * scale, 2**40)))
    at_least(scaled, 1, Constraint.OUTPUT_SIZE, f"the extent {extent}, scaled by {scale} and rounded down,")
    return scaled
