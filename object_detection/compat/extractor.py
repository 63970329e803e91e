"""Presents one of our feature extractors as the `_feature_extractor` of a model."""

from __future__ import annotations

from collections.abc import Iterable

import tensorflow as tf

from object_detection.checkpoints.layouts.tree import Node
from object_detection.core.detector import Mode
from object_detection.nn.extractor import Features
from object_detection.nn.layers import Layer


class FeatureExtractor(Node):
    """The layers before the heads. `trainable = False` freezes them and their batch norms."""

    def __init__(self, features: Features, layers: Iterable[Layer], is_training: bool) -> None:
        super().__init__(layers)
        self._features, self._is_training = features, is_training

    @tf.autograph.experimental.do_not_convert
    def preprocess(self, resized_inputs: tf.Tensor) -> tf.Tensor:
        """Normalises RGB [B, H, W, 3] in 0..255."""
        return self._features.normalize(tf.cast(resized_inputs, tf.float32))

    @tf.autograph.experimental.do_not_convert
    def __call__(self, inputs: tf.Tensor, training: bool | None = None) -> list[tf.Tensor]:
        """Preprocessed [B, H, W, 3] to the maps [B, h, w, c] that the heads read.

        In a model built for training, `training=False` uses the stored batch norm statistics.
        """
        mode = Mode(training=self._is_training and (training is None or training))
        return list(self._features(tf.cast(inputs, tf.float32), mode))
