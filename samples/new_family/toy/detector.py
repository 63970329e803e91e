"""Each cell of one feature map predicts a box."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.detector import INFERENCE, Mode
from object_detection.core.types import Detections, GroundTruth, Inputs
from object_detection.detectors.common.network import DenseDetector
from object_detection.detectors.common.postprocessing import Postprocessor, visible_share
from object_detection.nn import losses
from object_detection.nn.detector import ClassLayer
from object_detection.nn.extractor import Features
from object_detection.nn.layers import Conv
from object_detection.ops import boxes as box_ops
from object_detection.ops.keypoints import pairwise_distances
from object_detection.ops.resize import Resizer, spatial_size


class ToyPredictions(NamedTuple):
    images: tf.Tensor  # [B, H, W, channels]
    cells: tf.Tensor  # [B, h, w, 4 + C]: logits of the distances to a box's sides, then of classes


@dataclasses.dataclass(eq=False)
class Toy(DenseDetector[ToyPredictions]):
    num_classes: int
    resizer: Resizer
    extractor: Features
    head: Conv
    postprocessor: Postprocessor

    raw_fields = ("cells",)

    def predict(
        self, inputs: Inputs, mode: Mode = INFERENCE, groundtruth: GroundTruth | None = None
    ) -> ToyPredictions:
        (features,) = self.extractor(inputs.images, mode)
        return ToyPredictions(inputs.images, self.head(tf.cast(features, tf.float32)))

    def losses(
        self,
        predictions: ToyPredictions,
        true_shapes: tf.Tensor,
        groundtruth: GroundTruth,
        mode: Mode = INFERENCE,
    ) -> dict[str, tf.Tensor]:
        """Each object is assigned to the cell nearest its centre. Padding rows have weight 0."""
        centers, boxes, logits = _decode(predictions.cells)
        distances = pairwise_distances(box_ops.to_center_size(groundtruth.boxes)[0], centers[None])
        assigned = tf.one_hot(tf.argmin(distances, axis=2), tf.shape(centers)[0])  # [B, N, A]
        targets = tf.minimum(tf.matmul(assigned, groundtruth.classes, transpose_a=True), 1.0)
        class_losses = tf.nn.sigmoid_cross_entropy_with_logits(targets, logits)
        box_losses = losses.generalized_iou(
            assigned @ boxes, groundtruth.boxes, groundtruth.weights
        )
        count = tf.maximum(tf.reduce_sum(groundtruth.weights), 1.0)
        return {
            "Loss/localization_loss": tf.reduce_sum(box_losses) / count,
            "Loss/classification_loss": tf.reduce_sum(class_losses) / count,
        }

    def detect(self, predictions: ToyPredictions, true_shapes: tf.Tensor) -> Detections:
        _, boxes, logits = _decode(predictions.cells)
        extent = visible_share(true_shapes, predictions.images)
        return self.postprocessor(boxes[:, :, None], logits, extent, has_background=False)

    def class_layers(self) -> list[ClassLayer]:
        return [ClassLayer(self.head, lead=4)]


def _decode(cells: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The cells' centres [A, 2] and boxes [B, A, 4], in 0..1, and their logits [B, A, C]."""
    height, width = spatial_size(cells)
    axes = (tf.linspace(0.0, 1.0, 2 * side + 1)[1::2] for side in (height, width))
    centers = tf.reshape(tf.stack(tf.meshgrid(*axes, indexing="ij"), axis=2), [-1, 2])
    rows = tf.reshape(cells, [-1, height * width, cells.shape[-1]])
    boxes = tf.tile(centers, [1, 2]) + tf.sigmoid(rows[..., :4]) * [-1.0, -1.0, 1.0, 1.0]
    return centers, boxes, rows[..., 4:]
