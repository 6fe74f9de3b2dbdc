"""Layers that add borders."""

from conformance.converter.dims import Dims, at_least, total
from conformance.converter.layers.base import Layer
from reference.hal import Constraint


class Pad(Layer, frozen=True):
    """A second input is the stored value to pad with; without one it is a real zero."""

    paddings: tuple[tuple[int, int], ...]

    def infer(self, input: Dims, value: Dims | None = None) -> Dims:
        return tuple(total(extent, *padding) for extent, padding in zip(input, self.paddings, strict=True))


class MirrorPad(Layer, frozen=True):
    paddings: tuple[tuple[int, int], ...]
    repeats_edge: bool = False

    def infer(self, input: Dims) -> Dims:
        for extent, padding in zip(input, self.paddings, strict=True):
            at_least(extent, max(padding) + (not self.repeats_edge), Constraint.PADDING_FITS, "a mirrored extent")
        return Pad(self.paddings).infer(input)
