"""Non-maximum suppression (NMS) for whole batches: hard, soft (Soft-NMS) or class-agnostic.

The result is that of the usual steps: suppress within each class, clip to a window, drop the boxes
that are left empty, and keep the best `max_total`.

TensorFlow's op suppresses in one class of one image, and goes through every anchor. A box can only
be suppressed by a better one, so NMS on the best candidates alone gives the start of the exact
result. `_hard` therefore runs that op on few candidates, and takes more only while the result is
incomplete, which means that a candidate that was left out could still enter it:

1. `_top_anchors` takes the anchors with the best scores in any class, for up to two rounds.
   This hardly costs more with more classes, and is usually enough.
2. `_top_anchors_per_class` takes the best anchors of each class, until the result is complete.
   It is for images where one class scores so high everywhere that it crowds out the others.

A SavedModel holds these ops, and tf2onnx, OpenVINO and TensorFlow.js must take them all. That rules
out `CombinedNonMaxSuppression`.

Shapes: B images, A anchors, C classes, and D = `max_total` detections.
"""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from object_detection.ops import boxes as box_ops

_LOWEST = tf.float32.min
_FIRST_CANDIDATES_PER_DETECTION = 8
_GROWTH, _ANCHOR_ROUNDS = 4, 2


class NmsResult(NamedTuple):
    """The boxes that are left, best first. Rows past `count` are zeros."""

    boxes: tf.Tensor  # [B, D, 4]
    scores: tf.Tensor  # [B, D]
    classes: tf.Tensor  # int32 [B, D]
    indices: tf.Tensor  # int32 [B, D], the anchor that each came from
    count: tf.Tensor  # int32 [B]

    def gather(self, values: tf.Tensor) -> tf.Tensor:
        """The survivors' rows of `values` [B, A, ...], as [B, D, ...]."""
        return _zero_padding(self.count, tf.gather(values, self.indices, batch_dims=1))


# The result for a number of candidates, and whether it is complete in all images (bool []).
_Attempt = tuple[NmsResult, tf.Tensor]


def _until_complete(
    attempt: Callable[[tf.Tensor], _Attempt],
    earlier: _Attempt,
    wanted: int,
    rounds: int | None = None,
) -> _Attempt:
    """Calls `attempt` with a growing number of candidates, until its result is complete."""
    start = tf.constant(_FIRST_CANDIDATES_PER_DETECTION * wanted), earlier
    return tf.while_loop(
        lambda _, last: ~last[1],
        lambda size, _: (size * _GROWTH, attempt(size)),
        start,
        maximum_iterations=rounds,
    )[1]


def _batch_size(values: tf.Tensor) -> int | tf.Tensor:
    return values.shape[0] or tf.shape(values)[0]


def _zero_padding(count: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    kept = tf.range(tf.shape(rows)[1]) < count[:, None]
    return tf.where(kept[(...,) + (None,) * (rows.shape.rank - 2)], rows, tf.zeros([], rows.dtype))


def _swap_axes(values: tf.Tensor) -> tf.Tensor:
    """[B, m, n, ...] to [B, n, m, ...]."""
    return tf.transpose(values, [0, 2, 1, *range(3, values.shape.rank)])


def _top_k(scores: tf.Tensor, size: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The best `size` of `scores` [..., A], their indices, and a cutoff that no other exceeds.

    One that was left out loses a tie.
    """
    total = tf.shape(scores)[-1]
    top, places = tf.math.top_k(scores, tf.minimum(size, total))
    return top, places, tf.where(size < total, top[..., -1], _LOWEST)


@dataclasses.dataclass(frozen=True)
class NonMaxSuppression:
    """The settings of NMS. Call it to apply them."""

    score_threshold: float = 0.0
    iou_threshold: float = 0.6
    max_per_class: int = 100
    max_total: int = 100
    class_agnostic: bool = False  # One pass over each anchor's best class.
    soft_sigma: float = 0.0  # Above 0, overlap lowers a score instead of removing the box.

    @property
    def _threshold(self) -> float:
        return max(self.score_threshold, _LOWEST)

    def __call__(self, boxes: tf.Tensor, scores: tf.Tensor, windows: tf.Tensor) -> NmsResult:
        """Takes `boxes` [B, A, 1 or C, 4], `scores` [B, A, C] and `windows` [B, 4]."""
        if self.class_agnostic:
            return self._class_agnostic(boxes, scores, windows)
        found = (self._soft if self.soft_sigma > 0 else self._hard)(boxes, scores, windows)
        # Not `ensure_shape`: TensorFlow.js converts it, but cannot run it.
        batch = scores.shape[0] or -1
        shapes = [[batch, self.max_total, *tail] for tail in ([4], [], [], [])]
        *rows, count = map(tf.reshape, found, [*shapes, [batch]])
        boxes, scores, classes, indices = (_zero_padding(count, field) for field in rows)
        return NmsResult(boxes, scores, classes, indices, count)

    def _class_agnostic(self, boxes: tf.Tensor, scores: tf.Tensor, windows: tf.Tensor) -> NmsResult:
        classes = tf.argmax(scores, axis=2, output_type=tf.int32)
        if boxes.shape[2] != 1:
            boxes = tf.gather(boxes, classes[:, :, None], batch_dims=2)
        one_class = dataclasses.replace(self, class_agnostic=False, max_per_class=self.max_total)
        found = one_class(boxes, tf.reduce_max(scores, axis=2, keepdims=True), windows)
        return found._replace(classes=found.gather(classes))

    def _hard(self, boxes: tf.Tensor, scores: tf.Tensor, windows: tf.Tensor) -> NmsResult:
        shape = [_batch_size(scores), self.max_total]
        windows = tf.reshape(windows, [shape[0], 4])  # The loops need one static batch size.
        floats, integers = tf.zeros(shape), tf.zeros(shape, tf.int32)
        nothing = NmsResult(tf.zeros([*shape, 4]), floats, integers, integers, integers[:, 0])
        attempt = functools.partial(self._top_anchors, boxes, scores, windows)
        start = nothing, tf.constant(False)
        first, complete = earlier = _until_complete(attempt, start, self.max_total, _ANCHOR_ROUNDS)
        attempt = functools.partial(self._top_anchors_per_class, boxes, scores, windows)
        last, _ = _until_complete(attempt, earlier, self.max_per_class)
        # `last` would do, but OpenVINO empties the results of a loop that has no turn. It also
        # garbles those of a `tf.cond`.
        images = tf.range(shape[0]) + tf.where(complete, 0, shape[0])
        return NmsResult(
            *(tf.gather(tf.concat(both, 0), images) for both in zip(first, last, strict=True))
        )

    def _top_anchors(
        self, boxes: tf.Tensor, scores: tf.Tensor, windows: tf.Tensor, size: tf.Tensor
    ) -> _Attempt:
        _, anchors, cutoff = _top_k(tf.reduce_max(scores, axis=2), size)
        candidates = tf.gather(scores, anchors, batch_dims=1)
        if (scores.shape[1] or math.inf) <= _FIRST_CANDIDATES_PER_DETECTION * self.max_total:
            # No anchor is left out, as in the second stage of an R-CNN, but most scores can be.
            pairs = tf.reshape(candidates, [_batch_size(scores), -1])
            cutoff = tf.maximum(cutoff, _top_k(pairs, size)[2])
        # A score below the cutoff might be suppressed by an anchor that was left out.
        candidates = tf.where(candidates >= cutoff[:, None, None], candidates, _LOWEST)
        corners = tf.gather(boxes, anchors, batch_dims=1)
        found, _ = self._by_class(_swap_axes(corners), _swap_axes(candidates), windows)
        complete = (found.count == self.max_total) | (cutoff <= self._threshold)
        indices = tf.gather(anchors, found.indices, batch_dims=1)
        return found._replace(indices=indices), tf.reduce_all(complete)

    def _top_anchors_per_class(
        self, boxes: tf.Tensor, scores: tf.Tensor, windows: tf.Tensor, size: tf.Tensor
    ) -> _Attempt:
        top, anchors, cutoffs = _top_k(_swap_axes(scores), size)
        if boxes.shape[2] == 1:
            candidates = tf.gather(boxes[:, :, 0], anchors, batch_dims=1)
        else:
            candidates = tf.gather(_swap_axes(boxes), anchors, batch_dims=2)
        found, kept = self._by_class(candidates, top, windows)
        # The score to beat. The last one is `_LOWEST` unless the image has all D detections.
        needed = tf.maximum(found.scores[:, -1:], self._threshold)
        complete = tf.equal(kept, self.max_per_class) | (cutoffs <= needed)
        # With `batch_dims`, a GPU would send all of `anchors` to the host to reshape them.
        images = tf.zeros_like(found.classes) + tf.range(tf.shape(scores)[0])[:, None]
        indices = tf.gather_nd(anchors, tf.stack([images, found.classes, found.indices], axis=-1))
        return found._replace(indices=indices), tf.reduce_all(complete)

    def _by_class(
        self, boxes: tf.Tensor, scores: tf.Tensor, windows: tf.Tensor
    ) -> tuple[NmsResult, tf.Tensor]:
        """NMS on `boxes` [B, 1 or C, K, 4] and `scores` [B, C, K]. `indices` point into K.

        Also returns how many boxes each class kept before clipping: int32 [B, C].
        """
        # The op pads with place 0, so blanks go first. TensorFlow.js pads to no more than it gets.
        blanks = self.max_per_class
        num_classes, candidates = scores.shape[1], blanks + tf.shape(scores)[2]
        size = max(self.max_per_class, -(-self.max_total // num_classes))
        batch = _batch_size(scores)
        scores = tf.concat([tf.fill([batch, num_classes, blanks], _LOWEST), scores], axis=2)
        boxes = tf.concat([tf.zeros([batch, boxes.shape[1], blanks, 4]), boxes], axis=2)
        groups = batch * num_classes
        sources = tf.range(groups) // (num_classes // boxes.shape[1])
        scores = tf.reshape(scores, [groups, candidates])
        boxes = tf.reshape(boxes, [-1, candidates, 4])
        with tf.device("CPU:0"):  # A GPU would wait for the host at each turn.
            rows = self._in_each_group(boxes, sources, scores)
        if size > self.max_per_class:
            rows = tf.pad(rows, [[0, 0], [0, size - self.max_per_class]])

        corners = tf.gather(tf.reshape(boxes, [-1, 4]), sources[:, None] * candidates + rows)
        corners = tf.reshape(corners, [-1, num_classes * size, 4])
        scores = tf.gather(scores, rows, batch_dims=1)
        rows, scores = (tf.reshape(part, [-1, num_classes * size]) for part in (rows, scores))
        classes = tf.zeros_like(rows) + tf.range(num_classes * size) // size
        found = self._clip_and_keep_best(corners, scores, classes, rows > 0, windows)
        kept = tf.reduce_sum(tf.reshape(tf.minimum(rows, 1), [-1, num_classes, size]), axis=2)
        indices = tf.maximum(tf.gather(rows, found.indices, batch_dims=1) - blanks, 0)
        return found._replace(indices=indices), kept

    def _in_each_group(self, boxes: tf.Tensor, sources: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
        """NMS on each row of `scores` [G, K], whose boxes [K, 4] are `boxes[sources[row]]`.

        Returns the survivors' places, padded with 0: int32 [G, max_per_class].
        """
        groups = _batch_size(scores)
        is_idle = tf.reduce_max(scores, axis=1) <= self._threshold
        # Many classes have no candidate. The first always runs, so that the loop has a turn.
        busy = tf.cast(tf.where(~is_idle | tf.equal(tf.range(groups), 0))[:, 0], tf.int32)
        sources, turns = tf.gather(sources, busy), tf.size(busy)

        def one_group(turn: tf.Tensor, table: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            group = tf.gather(busy, turn)
            rows, _ = tf.raw_ops.NonMaxSuppressionV4(
                boxes=tf.gather(boxes, tf.gather(sources, turn)),
                scores=tf.gather(scores, group),
                max_output_size=self.max_per_class,
                iou_threshold=self.iou_threshold,
                score_threshold=self._threshold,
                pad_to_max_output_size=True,
            )
            place, rows = tf.reshape(group, [1, 1]), tf.reshape(rows, [1, self.max_per_class])
            return turn + 1, tf.tensor_scatter_nd_update(table, place, rows)

        start = tf.constant(0), tf.zeros([groups, self.max_per_class], tf.int32)
        _, table = tf.while_loop(
            lambda turn, _: turn < turns, one_group, start, parallel_iterations=1
        )
        return table

    def _soft(self, boxes: tf.Tensor, scores: tf.Tensor, windows: tf.Tensor) -> NmsResult:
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
            lowered = tf.pad(lowered, missing, constant_values=_LOWEST)
            return tf.gather(own, anchors), lowered, anchors

        kept_boxes, kept_scores, anchors = tf.map_fn(
            one_class,
            tf.range(batch * num_classes),
            fn_output_signature=(tf.float32, tf.float32, tf.int32),
        )
        kept_boxes = tf.reshape(kept_boxes, [batch, -1, 4])
        kept_scores, anchors = (tf.reshape(part, [batch, -1]) for part in (kept_scores, anchors))
        classes = tf.tile(tf.repeat(tf.range(num_classes), size)[None], [batch, 1])
        found = self._clip_and_keep_best(
            kept_boxes, kept_scores, classes, kept_scores > _LOWEST, windows
        )
        return found._replace(indices=tf.gather(anchors, found.indices, batch_dims=1))

    def _clip_and_keep_best(
        self,
        boxes: tf.Tensor,
        scores: tf.Tensor,
        classes: tf.Tensor,
        valid: tf.Tensor,
        windows: tf.Tensor,
    ) -> NmsResult:
        """The best of M >= `max_total` boxes [B, M, 4] once clipped. `indices` point into M."""
        boxes = box_ops.clip(boxes, windows[:, None])
        valid &= box_ops.area(boxes) > 0
        scores, rows = tf.math.top_k(tf.where(valid, scores, _LOWEST), self.max_total)
        count = tf.reduce_sum(tf.cast(scores > _LOWEST, tf.int32), axis=1)
        classes = tf.cast(tf.gather(classes, rows, batch_dims=1), tf.int32)
        return NmsResult(tf.gather(boxes, rows, batch_dims=1), scores, classes, rows, count)
