"""Suppression in operations that TFLite and ONNX have."""

from __future__ import annotations

import dataclasses

import tensorflow as tf

from object_detection.config.export_formats import CANDIDATES_PER_DETECTION
from object_detection.core.errors import InputError
from object_detection.ops.nms import NmsResult, NonMaxSuppression

# Some survivors lie outside the image, or are over their class's limit.
_SURVIVORS_PER_DETECTION = 4


class PortableSuppression(NonMaxSuppression):
    """One plain pass over each image's best candidates. Classes are moved apart for it."""

    def _hard(self, boxes: tf.Tensor, scores: tf.Tensor, windows: tf.Tensor) -> NmsResult:
        if scores.shape[0] == 1:
            return self._of_one(boxes, scores, windows)

        def one(image: tuple[tf.Tensor, ...]) -> NmsResult:
            return NmsResult(*(field[0] for field in self._of_one(*(x[None] for x in image))))

        types = NmsResult(tf.float32, tf.float32, tf.int32, tf.int32, tf.int32)
        return tf.map_fn(one, (boxes, scores, windows), fn_output_signature=types)

    def _of_one(self, boxes: tf.Tensor, scores: tf.Tensor, windows: tf.Tensor) -> NmsResult:
        num_classes, flat = scores.shape[2], tf.reshape(scores, [-1])
        wanted = CANDIDATES_PER_DETECTION * self.max_total
        count = min(wanted, flat.shape[0]) if flat.shape[0] else tf.minimum(wanted, tf.size(flat))
        best, places = tf.math.top_k(flat, count)
        anchors = places // num_classes
        classes = places - anchors * num_classes
        corners = tf.gather(tf.reshape(boxes, [-1, 4]), anchors if boxes.shape[2] == 1 else places)

        reach = tf.reduce_max(windows)
        near = tf.maximum(tf.minimum(corners, 2 * reach), -reach)
        size = _SURVIVORS_PER_DETECTION * self.max_total
        rows, kept = tf.raw_ops.NonMaxSuppressionV4(
            boxes=near + tf.cast(classes, tf.float32)[:, None] * (4 * reach),
            scores=best,
            max_output_size=size,
            iou_threshold=self.iou_threshold,
            score_threshold=max(self.score_threshold, tf.float32.min),
            pad_to_max_output_size=True,
        )
        corners, best, classes, anchors = (
            tf.gather(field, rows)[None] for field in (corners, best, classes, anchors)
        )
        of_class = tf.cast(classes[..., None] == tf.range(num_classes), tf.float32)
        place_in_class = tf.reduce_sum(tf.cumsum(of_class, axis=1) * of_class, axis=2)
        valid = (tf.range(size)[None] < kept) & (place_in_class <= self.max_per_class)
        found = self._clip_and_keep_best(corners, best, classes, valid, windows)
        return found._replace(indices=tf.gather(anchors, found.indices, batch_dims=1))


def portable(suppress: NonMaxSuppression) -> NonMaxSuppression:
    if suppress.soft_sigma > 0:
        raise InputError(
            "TFLite and ONNX have no soft suppression.",
            place="batch_non_max_suppression.soft_nms_sigma",
            fix="Set it to 0 for this export, or export a SavedModel.",
        )
    return PortableSuppression(**dataclasses.asdict(suppress))
