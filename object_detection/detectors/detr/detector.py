"""The detector: maps, then a transformer whose queries each give a box and scores."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from object_detection.core.detector import INFERENCE, Mode
from object_detection.core.types import Detections, GroundTruth, Inputs
from object_detection.detectors.common.network import OneStageDetector
from object_detection.detectors.detr import hub_weights
from object_detection.detectors.detr.loss import SetLoss
from object_detection.detectors.detr.network import Extent, Transformer
from object_detection.detectors.detr.rf_detr import RfDetrTransformer
from object_detection.detectors.detr.types import DetrPredictions, Layers, to_corners
from object_detection.nn.detector import ClassLayer, SuppressionChange
from object_detection.nn.extractor import Extractor
from object_detection.ops import boxes as box_ops
from object_detection.ops.points import gather_rows
from object_detection.ops.resize import Resizer, spatial_size


class QueryPredictions(NamedTuple):
    images: tf.Tensor  # [B, H, W, channels]
    logits: tf.Tensor  # [B, Q, C or 1 + C], of the last layer
    boxes: tf.Tensor  # [B, Q, 4], as in types.py
    layers: DetrPredictions  # All that the losses read.


@dataclasses.dataclass(eq=False)
class Detr(OneStageDetector[QueryPredictions]):
    num_classes: int
    resizer: Resizer
    extractor: Extractor
    transformer: Transformer
    loss: SetLoss
    scores_every_layer: bool
    max_detections: int

    pads_normalized = True
    raw_fields = ("logits", "boxes")

    @property
    def masks_padding(self) -> bool:
        return self.transformer.masks_padding

    def class_layers(self) -> list[ClassLayer]:
        return self.transformer.class_layers()

    def with_suppression(self, change: SuppressionChange) -> Detr:
        return self

    def read_hub_weights(
        self, path: str, sources: Mapping[int, int] | None
    ) -> list[tuple[tf.Variable, np.ndarray]]:
        return hub_weights.read(path, self.extractor, self.transformer, self.num_classes, sources)

    def preprocess(self, images: tf.Tensor) -> Inputs:
        return self.resizer(images, before_padding=self.extractor.normalize)

    def predict(
        self, inputs: Inputs, mode: Mode = INFERENCE, groundtruth: GroundTruth | None = None
    ) -> QueryPredictions:
        images, extent = inputs.images, self._extent(inputs.images, inputs.true_shapes)
        truth = None  # Only for denoising queries.
        if groundtruth is not None and mode.training and self.scores_every_layer:
            truth = self._in_frame(groundtruth, images, extent)
        layers = self.transformer(self.extractor(images, mode), extent, mode, truth)
        logits, boxes, _ = layers.decoder
        group = boxes.shape[2] // self.transformer.groups(mode)
        return QueryPredictions(images, logits[:, -1, :group], boxes[:, -1, :group], layers)

    def losses(
        self,
        predictions: QueryPredictions,
        true_shapes: tf.Tensor,
        groundtruth: GroundTruth,
        mode: Mode = INFERENCE,
    ) -> dict[str, tf.Tensor]:
        images, layers = predictions.images, predictions.layers
        if not self.scores_every_layer:
            last = Layers(layers.decoder.logits[:, -1:], layers.decoder.boxes[:, -1:])
            # As in `transformers`, RF-DETR then still scores its proposals, and D-FINE does not.
            scores_proposals = isinstance(self.transformer, RfDetrTransformer)
            layers = DetrPredictions(last, layers.proposals if scores_proposals else None)
        loss = dataclasses.replace(self.loss, queries_per_group=predictions.boxes.shape[1])
        return loss(layers, self._in_frame(groundtruth, images, self._extent(images, true_shapes)))

    def detect(self, predictions: QueryPredictions, true_shapes: tf.Tensor) -> Detections:
        extent = self._extent(predictions.images, true_shapes)
        frame = self._frame(extent)[:, None]
        corners = to_corners(predictions.boxes)
        if self.transformer.has_no_object:
            all_scores = tf.nn.softmax(predictions.logits)
            scores, queries, classes = self._best_of_each_query(all_scores[:, :, 1:])
        else:
            all_scores = tf.sigmoid(predictions.logits)
            scores, queries, classes = self._best_pairs(all_scores)
        rows = tf.cast(queries, tf.int64)
        boxes = box_ops.scale(gather_rows(corners, rows), frame / extent.filled[:, None])
        return Detections(
            boxes=tf.clip_by_value(boxes, 0.0, 1.0),
            scores=scores,
            classes=classes,
            count=tf.fill(tf.shape(scores)[:1], scores.shape[1]),
            multiclass_scores=gather_rows(all_scores, rows),
            anchor_indices=queries,
            raw_boxes=box_ops.scale(corners, frame / _size(predictions.images)),
            raw_scores=all_scores,
        )

    def _best_of_each_query(self, scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Of `scores` [B, Q, C]: the highest [B, D], with their queries and classes."""
        count = min(self.max_detections, scores.shape[1])
        best, queries = tf.math.top_k(tf.reduce_max(scores, axis=2), count)
        rows = gather_rows(scores, tf.cast(queries, tf.int64))
        return best, queries, tf.argmax(rows, axis=2, output_type=tf.int32)

    def _best_pairs(self, scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """The same, where a query may come with several classes."""
        pairs = scores.shape[1] * self.num_classes
        best, places = tf.math.top_k(
            tf.reshape(scores, [-1, pairs]), min(self.max_detections, pairs)
        )
        return best, places // self.num_classes, places % self.num_classes

    def _extent(self, images: tf.Tensor, true_shapes: tf.Tensor) -> Extent:
        multiple = self.extractor.pad_multiple
        whole = [(side + multiple - 1) // multiple * multiple for side in spatial_size(images)]
        return Extent(tf.cast(true_shapes[:, :2], tf.float32), tf.cast(tf.stack(whole), tf.float32))

    def _frame(self, extent: Extent) -> tf.Tensor:
        """[B or 1, 2]: the pixels that the predicted boxes are relative to."""
        return extent.filled if self.masks_padding else extent.whole[None]

    def _in_frame(self, truth: GroundTruth, images: tf.Tensor, extent: Extent) -> GroundTruth:
        factors = _size(images) / self._frame(extent)[:, None]
        return truth._replace(boxes=box_ops.scale(truth.boxes, factors))


def _size(images: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.stack(spatial_size(images)), tf.float32)
