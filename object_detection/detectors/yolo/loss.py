"""YOLOv3's loss. Each term is summed over an image, and averaged over the batch."""

from __future__ import annotations

import dataclasses

import tensorflow as tf

from object_detection.core.types import GroundTruth
from object_detection.detectors.yolo.grid import AnchorGrid
from object_detection.nn import losses
from object_detection.ops import boxes as box_ops


@dataclasses.dataclass(frozen=True)
class YoloLoss:
    ignore_threshold: float = 0.7
    label_smoothing: float = 0.0
    box_weight: float = 1.0
    object_weight: float = 1.0
    class_weight: float = 1.0

    def __call__(
        self,
        codes: tf.Tensor,
        logits: tf.Tensor,
        grid: AnchorGrid,
        truth: GroundTruth,
        image_size: tf.Tensor,
    ) -> dict[str, tf.Tensor]:
        """Takes `codes` [B, A, 4], and `logits` [B, A, 1 + C] with objectness first."""
        boxes = box_ops.scale(truth.boxes, image_size)
        valid = truth.valid & tf.reduce_all(box_ops.to_center_size(boxes)[1] > 0, axis=2)
        wanted = grid.assign(boxes)
        weights, classes = _one_for_each_anchor(wanted.anchors, valid, truth)
        own_codes, own_logits = (
            tf.gather(x, wanted.anchors, batch_dims=1) for x in (codes, logits)
        )

        box_weights = weights * (2 - box_ops.area(truth.boxes))  # Small boxes count double.
        box_losses = losses.sigmoid(own_codes[..., :2], wanted.offsets, box_weights[..., None])
        size_errors = tf.square(own_codes[..., 2:] - wanted.log_sizes)
        box_losses += 0.5 * tf.reduce_sum(size_errors, axis=2) * box_weights
        classes += self.label_smoothing * (0.5 - classes)
        class_losses = losses.sigmoid(own_logits[..., 1:], classes, weights[..., None])

        predicted = grid.decode(tf.stop_gradient(codes))
        background = self._background(predicted, boxes, wanted.anchors, valid)
        objectness = tf.reduce_sum(weights * tf.nn.softplus(-own_logits[..., 0]))
        objectness += tf.reduce_sum(background * tf.nn.softplus(logits[..., 0]))

        images = tf.cast(tf.shape(codes)[0], tf.float32)
        return {
            "Loss/localization_loss": self.box_weight * tf.reduce_sum(box_losses) / images,
            "Loss/objectness_loss": self.object_weight * objectness / images,
            "Loss/classification_loss": self.class_weight * tf.reduce_sum(class_losses) / images,
        }

    def _background(
        self, predicted: tf.Tensor, boxes: tf.Tensor, anchors: tf.Tensor, valid: tf.Tensor
    ) -> tf.Tensor:
        """[B, A]: 1 for the anchors that are neither assigned an object nor overlap one well."""
        near = box_ops.pairwise_iou(boxes, predicted) > self.ignore_threshold
        own = tf.one_hot(anchors, tf.shape(predicted)[1], True, False)
        return tf.cast(~tf.reduce_any((near | own) & valid[..., None], axis=1), tf.float32)


def _one_for_each_anchor(
    anchors: tf.Tensor, valid: tf.Tensor, truth: GroundTruth
) -> tuple[tf.Tensor, tf.Tensor]:
    """Weights [B, N] and classes [B, N, C]. The first object of an anchor stands for all."""
    weights = tf.where(valid, truth.weights, 0.0)
    anchors = tf.cast(anchors, tf.int64)  # A GPU leaves comparing int32 to the host.
    same_anchor = tf.equal(anchors[:, :, None], anchors[:, None]) & (weights[:, None] > 0)
    rows = tf.range(tf.shape(anchors)[1])
    is_later = tf.reduce_any(same_anchor & (rows < rows[:, None]), axis=2)
    classes = tf.minimum(tf.cast(same_anchor, tf.float32) @ truth.classes, 1.0)
    return tf.where(is_later, 0.0, weights), classes
