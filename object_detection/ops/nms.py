"""Non-maximum suppression for whole batches, at a cost that hardly grows with the classes."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

import tensorflow as tf

from object_detection.ops import boxes as box_ops

_NEVER = tf.float32.min
_FIRST_CANDIDATES_PER_DETECTION = 8
_GROWTH = 4


class Survivors(NamedTuple):
    """The boxes that are left, best first. Rows past `count` are zeros."""

    boxes: tf.Tensor  # [B, D, 4]
    scores: tf.Tensor  # [B, D]
    classes: tf.Tensor  # int32 [B, D]
    indices: tf.Tensor  # int32 [B, D], the anchor that each came from
    count: tf.Tensor  # int32 [B]

    def gather(self, values: tf.Tensor) -> tf.Tensor:
        """The survivors' rows of `values` [B, A, ...], as [B, D, ...]."""
        return _zero_past(self.count, tf.gather(values, self.indices, batch_dims=1))


def _zero_past(count: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    kept = tf.range(tf.shape(rows)[1]) < count[:, None]
    return tf.where(kept[(...,) + (None,) * (rows.shape.rank - 2)], rows, tf.zeros([], rows.dtype))


@dataclasses.dataclass(frozen=True)
class Suppression:
    """Suppresses within each class, then clips to a window and drops the boxes left empty."""

    score_threshold: float = 0.0
    iou_threshold: float = 0.6
    max_per_class: int = 100
    max_total: int = 100
    class_agnostic: bool = False  # One pass over each anchor's best class.
    soft_sigma: float = 0.0  # Above 0, overlap lowers a score instead of removing the box.

    def __call__(self, boxes: tf.Tensor, scores: tf.Tensor, windows: tf.Tensor) -> Survivors:
        """Takes `boxes` [B, A, 1 or C, 4], `scores` [B, A, C] and `windows` [B, 4]."""
        if self.class_agnostic:
            return self._across_classes(boxes, scores, windows)
        found = (self._soft if self.soft_sigma > 0 else self._hard)(boxes, scores, windows)
        rows = [_zero_past(found.count, field) for field in found[:4]]
        shapes = [[scores.shape[0], self.max_total, *tail] for tail in ([4], [], [], [])]
        return Survivors(*map(tf.ensure_shape, rows, shapes), found.count)  # type: ignore[call-arg]

    def _across_classes(self, boxes: tf.Tensor, scores: tf.Tensor, windows: tf.Tensor) -> Survivors:
        classes = tf.argmax(scores, axis=2, output_type=tf.int32)
        if boxes.shape[2] != 1:
            boxes = tf.gather(boxes, classes[:, :, None], batch_dims=2)
        one_class = dataclasses.replace(self, class_agnostic=False, max_per_class=self.max_total)
        found = one_class(boxes, tf.reduce_max(scores, axis=2, keepdims=True), windows)
        return found._replace(classes=found.gather(classes))

    def _hard(self, boxes: tf.Tensor, scores: tf.Tensor, windows: tf.Tensor) -> Survivors:
        """Tries the best anchors alone, and takes more only while that leaves too few boxes.

        A box is suppressed only by better ones, so this equals suppression over all anchors.
        """
        best_scores = tf.reduce_max(scores, axis=2)
        total = tf.shape(scores)[1]

        def attempt(_: tf.Tensor, size: tf.Tensor, __: Survivors) -> tuple[tf.Tensor, ...]:
            size = tf.minimum(size, total)
            top, anchors = tf.math.top_k(best_scores, size)
            # An anchor that was left out may hold any score up to `floor`. It loses a tie.
            floor = tf.where(size < total, top[:, -1], _NEVER)
            some = tf.gather(scores, anchors, batch_dims=1)
            some = tf.where(some >= floor[:, None, None], some, _NEVER)
            found = self._hard_among(tf.gather(boxes, anchors, batch_dims=1), some, windows)
            found = found._replace(indices=tf.gather(anchors, found.indices, batch_dims=1))
            complete = (found.count == self.max_total) | (floor <= self.score_threshold)
            return (size < total) & ~tf.reduce_all(complete), size * _GROWTH, found

        floats, integers = tf.zeros([0, 0]), tf.zeros([0, 0], tf.int32)
        nothing = Survivors(tf.zeros([0, 0, 4]), floats, integers, integers, tf.range(0))
        start = (True, _FIRST_CANDIDATES_PER_DETECTION * self.max_total, nothing)
        start = tf.nest.map_structure(tf.convert_to_tensor, start)
        free = tf.nest.map_structure(lambda t: tf.TensorShape([None] * t.shape.rank), start)
        return tf.while_loop(lambda again, *_: again, attempt, start, shape_invariants=free)[2]

    def _hard_among(self, boxes: tf.Tensor, scores: tf.Tensor, windows: tf.Tensor) -> Survivors:
        kept_boxes, kept_scores, classes, count = tf.raw_ops.CombinedNonMaxSuppression(
            boxes=boxes,
            scores=scores,
            max_output_size_per_class=self.max_per_class,
            max_total_size=max(self.max_per_class * scores.shape[2], self.max_total),
            iou_threshold=self.iou_threshold,
            score_threshold=max(self.score_threshold, _NEVER),
            clip_boxes=False,
        )
        valid = tf.range(tf.shape(classes)[1]) < count[:, None]
        found = self._best_visible(kept_boxes, kept_scores, classes, valid, windows)

        # The fused op does not say where a box came from, so look for its score and corners.
        def of_found_classes(values: tf.Tensor) -> tf.Tensor:
            return tf.gather(values, found.classes, axis=2, batch_dims=1)

        corners = tf.gather(kept_boxes, found.indices, batch_dims=1)[:, None]
        sources = boxes if boxes.shape[2] == 1 else of_found_classes(boxes)
        # Unlike `==`, `tf.equal` keeps the rank where only one side has a static batch size.
        same = tf.equal(of_found_classes(scores), found.scores[:, None])
        for side in range(4):
            same &= tf.equal(sources[..., side], corners[..., side])
        return found._replace(indices=tf.argmax(tf.cast(same, tf.int32), 1, output_type=tf.int32))

    def _soft(self, boxes: tf.Tensor, scores: tf.Tensor, windows: tf.Tensor) -> Survivors:
        batch, num_classes = tf.shape(scores)[0], scores.shape[2]
        size = max(self.max_per_class, -(-self.max_total // num_classes))

        def one_class(number: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
            image, label = number // num_classes, number % num_classes
            own = boxes[image, :, label % boxes.shape[2]]
            anchors, lowered = tf.image.non_max_suppression_with_scores(
                own,
                scores[image, :, label],
                self.max_per_class,
                self.iou_threshold,
                self.score_threshold,
                self.soft_sigma,
            )
            missing = [[0, size - tf.size(anchors)]]
            anchors = tf.pad(anchors, missing)
            return (
                tf.gather(own, anchors),
                tf.pad(lowered, missing, constant_values=_NEVER),
                anchors,
            )

        kept_boxes, kept_scores, anchors = tf.map_fn(
            one_class,
            tf.range(batch * num_classes),
            fn_output_signature=(tf.float32, tf.float32, tf.int32),
        )
        kept_boxes = tf.reshape(kept_boxes, [batch, -1, 4])
        kept_scores, anchors = (tf.reshape(part, [batch, -1]) for part in (kept_scores, anchors))
        classes = tf.tile(tf.repeat(tf.range(num_classes), size)[None], [batch, 1])
        found = self._best_visible(kept_boxes, kept_scores, classes, kept_scores > _NEVER, windows)
        return found._replace(indices=tf.gather(anchors, found.indices, batch_dims=1))

    def _best_visible(
        self,
        boxes: tf.Tensor,
        scores: tf.Tensor,
        classes: tf.Tensor,
        valid: tf.Tensor,
        windows: tf.Tensor,
    ) -> Survivors:
        """The best of M >= `max_total` boxes [B, M, 4] once clipped. `indices` point into M."""
        boxes = box_ops.clip(boxes, windows[:, None])
        valid &= box_ops.area(boxes) > 0
        scores, rows = tf.math.top_k(tf.where(valid, scores, _NEVER), self.max_total)
        count = tf.reduce_sum(tf.cast(scores > _NEVER, tf.int32), axis=1)
        classes = tf.cast(tf.gather(classes, rows, batch_dims=1), tf.int32)
        return Survivors(tf.gather(boxes, rows, batch_dims=1), scores, classes, rows, count)
