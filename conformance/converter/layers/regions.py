"""Layers that read features from regions of an image."""

from conformance.converter.dims import Dims, Sizes, at_least, from_layout, to_layout
from conformance.converter.layers.base import Layer
from reference.hal import Constraint


class RegionPooling(Layer, frozen=True):
    """Pairs are height first. With `samples` it averages interpolated points; without, it takes each bin's greatest."""

    size: tuple[int, int]
    strides: tuple[float, float]
    samples: tuple[int, int] | None = None
    nchw: bool = False

    def infer(self, input: Dims, boxes: Dims, batch_index: Dims) -> Dims:
        sizes = Sizes()
        sizes.match(boxes, "regions", 4)
        sizes.match(batch_index, "regions")
        channels = from_layout(input, self.nchw)[3]
        return to_layout((sizes["regions"], *self.size, channels), self.nchw)


class HeatmapPeaks(Layer, frozen=True):
    """HEATMAP_MAX_KEYPOINT: gives the score and the (x, y) of each keypoint in each region."""

    nchw: bool = False

    def infer(self, heatmaps: Dims, boxes: Dims) -> list[Dims]:
        sizes = Sizes()
        sizes.match(from_layout(heatmaps, self.nchw), "regions", "side", "side", "keypoints")
        sizes.match(boxes, "regions", 4)
        at_least(sizes["side"], 2, Constraint.EXTENTS_AGREE, "the side of the square heatmap")
        return [(sizes["regions"], sizes["keypoints"]), (sizes["regions"], sizes["keypoints"], 2)]
