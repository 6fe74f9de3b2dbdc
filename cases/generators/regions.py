"""Features read from regions of an image."""

from collections.abc import Sequence

import numpy as np

from cases.authoring.boundaries import boundaries
from cases.authoring.examples import tensor
from cases.authoring.generator import LAYOUTS, Arguments, Draw, corner, flaw, generator, image
from cases.authoring.layers import common_layer, rare_layer
from cases.generators.detection import batch_indices, clustered_boxes
from reference.hal import Constraint


def regions(draw: Draw, count: int, nchw: bool, bins: Sequence[int], shape: Sequence[int] = ()) -> Arguments:
    """Corners are a quarter or an eighth off a cell's edge, so that no rounding moves them across one."""
    (height, width), (images, channels), strides = draw.pair(4, 7), draw.pair(1, 3), draw.sample([1, 2, 4], 2)
    images, height, width, channels = shape or (images, height, width, channels)
    corners = []
    for _ in range(count):
        (x1, x2), (y1, y2) = (sorted(draw.choices(range(cells), k=2)) for cells in (width, height))
        corners.append([x1 + 0.125, y1 + 0.125, x2 + 0.25, y2 + 0.25])
    return dict(
        input=tensor(*image(images, height, width, channels, nchw)),
        boxes=tensor(given=np.reshape(corners, (count, 4)) * (strides[::-1] * 2)),
        batch_index=batch_indices(draw, count, images),
        height=bins[0],
        width=bins[1],
        stride_h=strides[0],
        stride_w=strides[1],
        nchw=nchw,
    )


@generator("ROI_ALIGN", count=(0, 1, 4), nchw=LAYOUTS, samples=[(0, 0), (1, 2), (3, 0)])
def roi_align(draw: Draw, count: int, nchw: bool, samples: tuple[int, int]) -> Arguments:
    return regions(draw, count, nchw, draw.pair(1, 3)) | dict(samples_h=samples[0], samples_w=samples[1])


@generator("ROI_POOLING", count=(1, 4), nchw=LAYOUTS)
def roi_pooling(draw: Draw, count: int, nchw: bool) -> Arguments:
    """The numbers of bins are powers of two, which every float type divides by exactly."""
    return regions(draw, count, nchw, draw.sample([1, 2, 4], 2))


@corner("HEATMAP_MAX_KEYPOINT", size=(2, 3, 5), nchw=LAYOUTS)
def heatmap_max_keypoint(draw: Draw, size: int, nchw: bool, counts: Sequence[int] = ()) -> Arguments:
    """Each heatmap is a hill with one clear summit."""
    boxes, keypoints = counts or draw.pair(1, 3)
    summits = draw.builder.random.randint(size, size=(2, boxes, 1, 1, keypoints)) + 0.25
    y, x = np.indices((size, size))[..., None]
    hills = 3.5 - 6 * (1 - np.exp(-((y - summits[0]) ** 2 + (x - summits[1]) ** 2 / 2) / 2))
    heatmaps = hills.transpose(0, 3, 1, 2) if nchw else hills
    return dict(input=tensor(given=heatmaps, scale=1 / 24), boxes=tensor(given=clustered_boxes(draw, boxes)), nchw=nchw)


@flaw("HEATMAP_MAX_KEYPOINT", Constraint.EXTENTS_AGREE)
def heatmap_of_one_cell(draw: Draw) -> Arguments:
    return heatmap_max_keypoint(draw, 1, False)


@boundaries("ROI_ALIGN ROI_POOLING", "count height width channels")
def at_boundaries(draw: Draw, count: int, height: int, width: int, channels: int) -> Arguments:
    shape = draw.randint(1, 2), *(extent + 3 if extent < 3 else extent for extent in (height, width)), channels
    arguments = regions(draw, count, draw.choice(LAYOUTS), draw.sample([1, 2, 4], 2), shape)
    return arguments | dict(samples_h=2, samples_w=2) if draw.operator == "ROI_ALIGN" else arguments


@rare_layer("ROI_ALIGN", bins=(7, 14), samples=(0, 2))
def for_a_detector(draw: Draw, bins: int, samples: int) -> Arguments:
    return regions(draw, 3, False, [bins] * 2, (1, 19, 25, 16)) | dict(samples_h=samples, samples_w=samples)


@boundaries("HEATMAP_MAX_KEYPOINT", "boxes keypoints")
def heatmaps_at_boundaries(draw: Draw, boxes: int, keypoints: int) -> Arguments:
    return heatmap_max_keypoint(draw, 3, draw.choice(LAYOUTS), (boxes, keypoints))


@rare_layer("HEATMAP_MAX_KEYPOINT")
def for_a_pose(draw: Draw) -> Arguments:
    return heatmap_max_keypoint(draw, draw.choice([16, 17, 33, 56]), draw.choice(LAYOUTS), (1, 17))


@common_layer("ROI_ALIGN")
def enough_levels_to_show_a_bias(draw: Draw) -> Arguments:
    """Each channel is flat, so rounding a coordinate moves no result, and the tolerance stays tight."""
    levels = np.broadcast_to(np.linspace(-4, 4, 200), (1, 6, 7, 200))
    return regions(draw, 1, False, [1, 1], levels.shape) | dict(input=tensor(given=levels), samples_h=2, samples_w=2)


@common_layer("HEATMAP_MAX_KEYPOINT")
def enough_summits_to_show_a_bias(draw: Draw) -> Arguments:
    arguments = heatmap_max_keypoint(draw, 3, False, (1, 48))
    return arguments | dict(input=tensor(given=arguments["input"].given - np.linspace(0, 2.4, 48), scale=1 / 24))
