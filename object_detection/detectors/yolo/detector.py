"""The detector: features at two or three scales, then a box and logits for every anchor."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from object_detection.config.families.yolo import CHANNELS_BEFORE_CLASSES
from object_detection.core.detector import INFERENCE, Mode
from object_detection.core.types import Detections, GroundTruth, Inputs
from object_detection.detectors.common.network import DenseDetector
from object_detection.detectors.common.postprocessing import Postprocessor, visible_share
from object_detection.detectors.yolo.grid import AnchorGrid
from object_detection.detectors.yolo.loss import YoloLoss
from object_detection.nn.detector import ClassLayer
from object_detection.nn.extractor import Extractor
from object_detection.nn.layers import Conv
from object_detection.nn.necks.yolo_pyramid import YoloPyramid
from object_detection.nn.style import Style, truncated_normal
from object_detection.ops import boxes as box_ops
from object_detection.ops.anchors import Pair
from object_detection.ops.resize import Resizer, spatial_size

_OBJECTNESS = 4
_RARE = -4.6  # The logit of 0.01.


class YoloExtractor(Extractor):
    neck: YoloPyramid


class YoloPredictions(NamedTuple):
    images: tf.Tensor  # [B, H, W, channels]
    maps: list[tf.Tensor]  # [B, h, w, anchors of a cell * (5 + C)] for each scale, finest first


def output_layer(name: str, in_channels: int, anchors: int, num_classes: int) -> Conv:
    """At first it predicts the anchors themselves, and hardly any object."""
    bias = np.zeros((anchors, CHANNELS_BEFORE_CLASSES + num_classes), np.float32)
    bias[:, _OBJECTNESS] = _RARE
    conv = Conv(name, in_channels, bias.size, 1, Style(truncated_normal(0.01)))
    conv.weights["bias"].assign(bias.ravel())
    return conv


def joint_scores(logits: tf.Tensor) -> tf.Tensor:
    """[..., 1 + C] to [..., C]: the chance of an object, times that of each class."""
    chances = tf.sigmoid(logits)
    return chances[..., :1] * chances[..., 1:]


@dataclasses.dataclass(eq=False)
class Yolo(DenseDetector[YoloPredictions]):
    num_classes: int
    resizer: Resizer
    extractor: YoloExtractor
    outputs: list[Conv]
    anchors: Sequence[Sequence[Pair]]  # (height, width) in pixels, for each scale
    loss: YoloLoss
    postprocessor: Postprocessor

    raw_fields = ("maps",)

    def class_layers(self) -> list[ClassLayer]:
        return [ClassLayer(conv, lead=CHANNELS_BEFORE_CLASSES) for conv in self.outputs]

    def predict(
        self, inputs: Inputs, mode: Mode = INFERENCE, groundtruth: GroundTruth | None = None
    ) -> YoloPredictions:
        features = self.extractor(inputs.images, mode)
        # These layers are small, and half precision would round the boxes.
        maps = [
            conv(tf.cast(x, tf.float32)) for conv, x in zip(self.outputs, features, strict=True)
        ]
        return YoloPredictions(inputs.images, maps)

    def losses(
        self,
        predictions: YoloPredictions,
        true_shapes: tf.Tensor,
        groundtruth: GroundTruth,
        mode: Mode = INFERENCE,
    ) -> dict[str, tf.Tensor]:
        codes, logits = self._rows(predictions)
        return self.loss(codes, logits, self._grid(predictions), groundtruth, _size(predictions))

    def detect(self, predictions: YoloPredictions, true_shapes: tf.Tensor) -> Detections:
        codes, logits = self._rows(predictions)
        boxes = box_ops.scale(self._grid(predictions).decode(codes), 1 / _size(predictions))
        extent = visible_share(true_shapes, predictions.images)
        return self.postprocessor(boxes[:, :, None], logits, extent, has_background=False)

    def _rows(self, predictions: YoloPredictions) -> tuple[tf.Tensor, tf.Tensor]:
        """Codes [B, A, 4] with y before x, and logits [B, A, 1 + C]."""
        width, scales = CHANNELS_BEFORE_CLASSES + self.num_classes, []
        for x, shapes in zip(predictions.maps, self.anchors, strict=True):
            rows, columns = spatial_size(x)
            scales.append(tf.reshape(x, [-1, rows * columns * len(shapes), width]))
        sizes = [1, 1, 1, 1, 1 + self.num_classes]
        x, y, log_width, log_height, logits = tf.split(tf.concat(scales, axis=1), sizes, axis=2)
        return tf.concat([y, x, log_height, log_width], axis=2), logits

    def _grid(self, predictions: YoloPredictions) -> AnchorGrid:
        cells = [spatial_size(x) for x in predictions.maps]
        return AnchorGrid(self.anchors, self.extractor.backbone.out_strides, cells)


def _size(predictions: YoloPredictions) -> tf.Tensor:
    return tf.cast(tf.stack(spatial_size(predictions.images)), tf.float32)
