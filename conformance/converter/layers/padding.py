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
    """Pads with the input's mirror image, which includes the edge cell only if it `repeats_edge`."""

    paddings: tuple[tuple[int, int], ...]
    repeats_edge: bool = False

    def infer(self, input: Dims) -> Dims:
        skipped = 0 if self.repeats_edge else 1
        for extent, padding in zip(input, self.paddings, strict=True):
            at_least(extent, max(padding) + skipped, Constraint.PADDING_FITS, "the extent that the padding mirrors")
        return Pad(self.paddings).infer(input)
