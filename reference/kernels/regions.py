"""Features read from regions of an image. The HAL gives only the outline; the details are Android's."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from reference.hal import Constraint
from reference.kernels._common import channels_last, in_either_layout, in_range, is_ordered, round_away, rows_of
from reference.kernels._extents import require_at_least, require_equal, require_shapes
from reference.kernels.base import Effect, Op, Tensor, kernel


def regions(op: Op) -> tuple[Tensor, Tensor]:
    """Each region's feature map, and its box in that map's cells."""
    batches, height, width, _ = op.input.shape
    rois = op.boxes.shape[0]
    require_shapes(op, boxes=[rois, 4], batch_index=[rois])
    boxes = op.boxes / np.array([op.stride_w, op.stride_h] * 2)
    op.check(in_range(op.batch_index, batches), Constraint.INDEX_IN_RANGE)
    op.check(is_ordered(boxes), Constraint.BOX_ORDER)
    op.undefined_if((boxes < 0) | (boxes > jnp.array([width, height] * 2)))
    return rows_of(op.input, op.batch_index), boxes


def sides(boxes: Tensor) -> Sequence[Tensor]:
    """Left, top, right and bottom, each as [region, 1, 1]."""
    return lax.split(boxes[..., None], [1] * 4, axis=1)


@kernel("ROI_ALIGN")
@in_either_layout
def roi_align(op: Op) -> Tensor:
    maps, boxes = regions(op)
    _, height, width, _ = maps.shape
    op.accumulates(height * width)
    left, top, right, bottom = sides(boxes)
    rows = sampling_weights(top, bottom, op.height, op.samples_h, height)
    columns = sampling_weights(left, right, op.width, op.samples_w, width)
    return jnp.einsum(
        "rih,rjw,rhwc->rijc", rows, columns, maps, optimize=[(0, 2), (0, 1)], precision=lax.Precision.HIGHEST
    )


def sampling_weights(start: Tensor, end: Tensor, bins: int, samples: int, cells: int) -> Tensor:
    """[region, bin, cell]: each cell's share in a bin's mean of evenly spaced, linearly interpolated samples."""
    bin_size = jnp.maximum(end - start, 1) / bins
    # With `samples` of 0, a bin has one for each cell that it spans. The array has room for the most it could have.
    count = samples or jnp.ceil(bin_size.astype(jnp.float32))
    sample = jnp.arange(samples or -(-cells // bins))
    at = jnp.minimum(start + bin_size * (jnp.arange(bins)[:, None] + (sample + 0.5) / count), cells - 1)
    shares = jnp.maximum(0, 1 - jnp.abs(at[..., None] - jnp.arange(cells)))
    return jnp.sum(shares * ((sample < count) / count)[..., None], 2)


@kernel("ROI_POOLING", Effect.PICKS)
@in_either_layout
def roi_pooling(op: Op) -> Tensor:
    """A bin with no cell in it gives 0."""
    maps, boxes = regions(op)
    left, top, right, bottom = sides(round_away(boxes.astype(jnp.float32)))
    rows = cells_of_bins(top, bottom, op.height, maps.shape[1])
    columns = cells_of_bins(left, right, op.width, maps.shape[2])
    by_row = jnp.where(rows[..., None, None], maps[:, None], -jnp.inf).max(2)
    pooled = jnp.where(columns[:, None, :, :, None], by_row[:, :, None], -jnp.inf).max(3)
    return jnp.where(pooled == -jnp.inf, 0, pooled)


def cells_of_bins(first: Tensor, last: Tensor, bins: int, cells: int) -> Tensor:
    """[region, bin, cell]: whether a bin touches a cell."""
    edges = first + (last - first + 1).astype(jnp.float64) * jnp.arange(bins + 1)[:, None] / bins
    return (jnp.floor(edges[:, :-1]) <= jnp.arange(cells)) & (jnp.arange(cells) < jnp.ceil(edges[:, 1:]))


@kernel("HEATMAP_MAX_KEYPOINT")
def heatmap_max_keypoint(op: Op) -> list[Tensor]:
    heatmaps = channels_last(op, op.input)
    rois, size, width, _ = heatmaps.shape
    require_equal(size, width, "the heatmap must be square, but is {} by {}")
    require_at_least(size, 2, Constraint.EXTENTS_AGREE, "the heatmap must be at least 2 by 2")
    require_shapes(op, boxes=[rois, 4])
    op.check(is_ordered(op.boxes), Constraint.BOX_ORDER)
    op.accumulates(16)
    scores, peaks = jax.vmap(jax.vmap(peak_of, 2))(heatmaps)
    start, end = op.boxes[:, None, :2], op.boxes[:, None, 2:]
    return [scores, start + (end - start) * (peaks + 0.5) / size]


def peak_of(heatmap: Tensor) -> tuple[Tensor, Tensor]:
    """The height and (x, y) of the summit of the quadratic through the greatest cell and its mirrored neighbours."""
    y, x = jnp.divmod(heatmap.argmax(), heatmap.shape[1])
    near = lax.dynamic_slice(jnp.pad(heatmap, 1, "reflect"), (y, x), (3, 3))
    slope = jnp.array([near[1, 2] - near[1, 0], near[2, 1] - near[0, 1]]) / 2
    # The second derivatives, and then one Newton step of at most 1.5 cells.
    xx = near[1, 0] - 2 * near[1, 1] + near[1, 2]
    yy = near[0, 1] - 2 * near[1, 1] + near[2, 1]
    xy = (near[2, 2] - near[2, 0] - near[0, 2] + near[0, 0]) / 4
    determinant = xx * yy - xy * xy
    offset = jnp.array([xy * slope[1] - yy * slope[0], xy * slope[0] - xx * slope[1]]) / determinant
    offset = jnp.where(jnp.abs(determinant) < 1e-5 * (1 + xx * yy), 0, offset)
    offset *= jnp.minimum(1, 1.5 / jnp.abs(offset).max())
    curve = xx * offset[0] ** 2 + 2 * xy * offset[0] * offset[1] + yy * offset[1] ** 2
    return near[1, 1] + slope @ offset + curve / 2, jnp.array([x, y]) + offset
