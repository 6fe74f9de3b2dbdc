"""Bounding boxes: moving, ranking and pruning them. A box is [x1, y1, x2, y2], or the same with y first.

A traced array cannot shrink, so a box is dropped by setting its score to -inf.
"""

from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from reference.hal import Constraint, require
from reference.kernels._common import channels_last, halves, in_range, is_ordered, rows_of
from reference.kernels._extents import (
    exact_quotient,
    is_empty,
    require_at_least,
    require_shape,
    require_shapes,
    surely_less,
)
from reference.kernels._staging import scan
from reference.kernels.base import Counted, Op, Tensor, kernel

HARD, LINEAR, GAUSSIAN = range(3)


def moved(centre: Tensor, size: Tensor, deltas: Tensor) -> Tensor:
    """Deltas shift a box's centre by a share of its size, and scale its size exponentially."""
    shift, growth = halves(deltas)
    centre = centre + shift * size
    half = size * jnp.exp(growth) / 2
    return jnp.concatenate([centre - half, centre + half], -1)


def moved_within(boxes: Tensor, deltas: Tensor, image_sizes: Tensor) -> Tensor:
    """Boxes moved by their deltas, and clipped to images whose sizes are (height, width)."""
    start, end = halves(boxes)
    unclipped = moved((start + end) / 2, end - start, deltas)
    return jnp.clip(unclipped, 0, jnp.tile(image_sizes[..., ::-1], 2))


def overlap(box: Tensor, others: Tensor) -> Tensor:
    """Intersection over union."""

    def area(start: Tensor, end: Tensor) -> Tensor:
        return jnp.maximum(end - start, 0).prod(-1)

    start, end = halves(box)
    starts, ends = halves(others)
    shared = area(jnp.maximum(start, starts), jnp.minimum(end, ends))
    union = area(start, end) + area(starts, ends) - shared
    return jnp.where(union > 0, shared / union, 0)


def suppress(scores: Tensor, boxes: Tensor, groups: Tensor, lower: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """The scores after non-maximum suppression within each group.

    It takes the best box left, gives the rest of its group the scores `lower(scores, overlaps)`, and repeats.
    """

    def take_best(state: tuple[Tensor, Tensor], _: Tensor) -> tuple[tuple[Tensor, Tensor], None]:
        scores, pending = state
        best = jnp.where(pending, scores, -jnp.inf).argmax()
        pending &= jnp.arange(scores.shape[0]) != best
        lowered = lower(scores, overlap(rows_of(boxes, best), boxes))
        scores = jnp.where(pending & (groups == rows_of(groups, best)), lowered, scores)
        return (scores, pending & (scores > -jnp.inf)), None

    if is_empty(scores):
        return scores
    (final_scores, _), _ = scan(take_best, (scores, scores > -jnp.inf), scores)
    return final_scores


def hard_suppression(threshold: float) -> Callable[[Tensor, Tensor], Tensor]:
    """A `lower` for `suppress`, which drops each box whose overlap reaches the threshold."""
    return lambda scores, overlaps: jnp.where(overlaps < threshold, scores, -jnp.inf)


def keep_where(wanted: Tensor, scores: Tensor) -> Tensor:
    """The scores, with those that are not wanted dropped."""
    return jnp.where(wanted, scores, -jnp.inf)


def best_of_each(groups: Tensor, scores: Tensor, limit: int) -> Tensor:
    """Drop all but the best `limit` scores of each group. Of equal scores the first wins."""
    order = jnp.lexsort((-scores, groups))
    ranked = rows_of(groups, order)
    places = jnp.arange(scores.shape[0])
    # A score is among the best unless the one `limit` places above it is of the same group.
    is_among_best = (places < limit) | (ranked != rows_of(ranked, places - limit))
    return keep_where(rows_of(is_among_best, jnp.argsort(order)), scores)


def survivors(scores: Tensor, keys: Sequence[Tensor], *columns: Tensor) -> Counted:
    """The rows that are not dropped, sorted by the keys and then by falling score."""
    order = jnp.lexsort((-scores, *reversed(keys), scores == -jnp.inf))
    return Counted([rows_of(column, order) for column in (scores, *columns)], (scores > -jnp.inf).sum())


@kernel("AXIS_ALIGNED_BBOX_TRANSFORM")
def axis_aligned_bbox_transform(op: Op) -> Tensor:
    rois, images = op.boxes.shape[0], op.image_sizes.shape[0]
    classes = exact_quotient(op.deltas.shape[1], 4, "a row of {} deltas does not divide into boxes of {}")
    require_shapes(op, boxes=[rois, 4], deltas=[rois, classes * 4], batch_index=[rois], image_sizes=[images, 2])
    op.check(in_range(op.batch_index, images), Constraint.INDEX_IN_RANGE)
    op.check(is_ordered(op.boxes), Constraint.BOX_ORDER)
    op.accumulates(16)
    deltas = op.deltas.reshape(rois, classes, 4)
    sizes = op.image_sizes[op.batch_index]
    return moved_within(op.boxes[:, None], deltas, sizes[:, None]).reshape(rois, classes * 4)


@kernel("BOX_WITH_NMS_LIMIT")
def box_with_nms_limit(op: Op) -> Counted:
    """As in Android, class 0 is the background, and a score must be above the threshold."""
    rois, classes = op.scores.shape
    require(not surely_less(classes, 2), Constraint.EXTENTS_AGREE, "the scores have no class besides the background")
    require_shapes(op, boxes=[rois, classes * 4], batch_index=[rois])
    boxes = op.boxes.reshape(rois * classes, 4)
    scores = op.scores.ravel()
    op.check(is_ordered(boxes), Constraint.BOX_ORDER)
    images = jnp.repeat(op.batch_index, classes)
    labels = jnp.tile(jnp.arange(classes, dtype=jnp.int32), rois)

    def lower(scores: Tensor, overlaps: Tensor) -> Tensor:
        if op.method == GAUSSIAN:
            lowered = scores * jnp.exp(-(overlaps**2) / op.sigma)
        else:
            lowered = scores * jnp.where(overlaps < op.iou_threshold, 1, 0 if op.method == HARD else 1 - overlaps)
        return keep_where(is_at_least(lowered, op.nms_score_threshold), lowered)

    candidates = keep_where((labels > 0) & is_above(scores, op.score_threshold), scores)
    scores = suppress(candidates, boxes, images * classes + labels, lower)
    if op.max_detections >= 0:
        scores = best_of_each(images, scores, op.max_detections)
    return survivors(scores, [images, labels], boxes, labels, images)


def is_above(scores: Tensor, threshold: float) -> Tensor:
    """Whether each score exceeds the threshold, compared in float32, where a quantized score can equal it."""
    return scores.astype(jnp.float32) > np.float32(threshold)


def is_at_least(scores: Tensor, threshold: float) -> Tensor:
    """As `is_above`, but a score that equals the threshold passes."""
    return scores.astype(jnp.float32) >= np.float32(threshold)


@kernel("GENERATE_PROPOSALS")
def generate_proposals(op: Op) -> Counted:
    scores, deltas = channels_last(op, op.scores), channels_last(op, op.deltas)
    batches, height, width, anchors = scores.shape
    require_shape(deltas.shape, [batches, height, width, anchors * 4], "deltas")
    require_shapes(op, anchors=[anchors, 4], image_sizes=[batches, 2])
    op.check(is_ordered(op.anchors), Constraint.BOX_ORDER)
    op.accumulates(16)
    shifts = jnp.stack(jnp.meshgrid(jnp.arange(width) * op.stride_w, jnp.arange(height) * op.stride_h), -1)
    placed = op.anchors + jnp.tile(shifts, 2)[:, :, None]
    deltas = deltas.reshape(*scores.shape, 4)
    boxes = moved_within(placed, deltas, op.image_sizes[:, None, None, None]).reshape(-1, 4)
    images = jnp.repeat(jnp.arange(batches, dtype=jnp.int32), height * width * anchors)
    scores = scores.ravel()
    if op.pre_nms_limit > 0:
        scores = best_of_each(images, scores, op.pre_nms_limit)
    is_large = (boxes[:, 2:] - boxes[:, :2] > op.min_size).all(1)
    scores = suppress(keep_where(is_large, scores), boxes, images, hard_suppression(op.iou_threshold))
    if op.post_nms_limit > 0:
        scores = best_of_each(images, scores, op.post_nms_limit)
    return survivors(scores, [images], boxes, images)


@kernel("DETECTION_POSTPROCESSING")
def detection_postprocessing(op: Op) -> list[Tensor]:
    """As in Android, the fast method has a row for each class of each detection, and unused rows are zeros."""
    batches, anchors, classes = op.scores.shape
    require_shapes(op, deltas=[batches, anchors, op.deltas.shape[2]], anchors=[anchors, 4])
    require_at_least(classes, 2, Constraint.EXTENTS_AGREE, "the scores have no class besides the background")
    detail = f"each box has {op.deltas.shape[2]} deltas, but needs at least 4"
    require_at_least(op.deltas.shape[2], 4, Constraint.EXTENTS_AGREE, detail)
    limit_name = "max_detections_per_class" if op.regular_nms else "max_classes_per_detection"
    limit = op[limit_name]
    require(limit > 0, Constraint.PARAMETER_RANGE, f"{limit_name} is {limit}, but must be at least 1")
    rows = op.max_detections * (1 if op.regular_nms else limit)
    op.optional_if(rows != op.max_detections)
    op.accumulates(16)

    def detect(scores: Tensor, deltas: Tensor) -> list[Tensor]:
        deltas = deltas[:, :4] / np.array([op.scale_y, op.scale_x, op.scale_h, op.scale_w])
        boxes = moved(op.anchors[:, :2], op.anchors[:, 2:], deltas)
        choose = suppress_each_class if op.regular_nms else suppress_by_best_class
        found = choose(op, scores[:, 1:], boxes)
        count = jnp.minimum((found[0] > -jnp.inf).sum(), rows)
        scores, chosen, labels = (jnp.pad(each, (0, rows))[:rows] for each in found)
        used = jnp.arange(rows) < count
        labels += op.background_has_label
        return [jnp.where(used, scores, 0), jnp.where(used[:, None], boxes[chosen], 0), labels * used, count]

    return jax.vmap(detect)(op.scores, op.deltas)


def suppress_each_class(op: Op, scores: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The regular method: suppress within each class. Gives the detections' scores, anchors and labels, best first."""
    labels, anchors = (lax.broadcasted_iota(int, scores.T.shape, axis).ravel() for axis in range(2))
    scores = keep_where(is_above(scores, op.score_threshold), scores).T.ravel()
    scores = suppress(scores, boxes[anchors], labels, hard_suppression(op.iou_threshold))
    scores = best_of_each(labels, scores, op.max_detections_per_class)
    order = jnp.argsort(-scores)
    return scores[order], anchors[order], labels[order]


def suppress_by_best_class(op: Op, scores: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The fast method: suppress once, by each box's best score. Gives the survivors' best classes in the same form."""
    best = scores.max(1)
    candidates = keep_where(is_above(best, op.score_threshold), best)
    best = suppress(candidates, boxes, jnp.zeros_like(best), hard_suppression(op.iou_threshold))
    anchors = jnp.argsort(-best)
    is_kept = (best[anchors] > -jnp.inf) & (jnp.arange(best.shape[0]) < op.max_detections)
    labels = jnp.argsort(-scores[anchors], 1)[:, : op.max_classes_per_detection]
    scores = keep_where(is_kept[:, None], jnp.take_along_axis(scores[anchors], labels, 1))
    return scores.ravel(), jnp.repeat(anchors, labels.shape[1]), labels.ravel()
