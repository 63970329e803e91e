"""What the detectors built from our own layers have in common."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import tensorflow as tf

from object_detection.core.detector import Detector, Predictions
from object_detection.nn.layers import Module


class NetworkDetector(Module, Detector[Predictions]):
    """Finds its variables and penalties among the modules in its attributes."""

    @functools.cached_property
    def variables(self) -> Sequence[tf.Variable]:  # type: ignore[override]
        return super().variables

    @property
    def trainable_variables(self) -> Sequence[tf.Variable]:
        return [variable for layer in self.layers() for variable in layer.trainable_weights()]


def visible_share(true_shapes: tf.Tensor, images: tf.Tensor) -> tf.Tensor:
    """The part of the padded `images` that is not padding, as (y, x) fractions [B, 2]."""
    return tf.cast(true_shapes[:, :2], tf.float32) / tf.cast(tf.shape(images)[1:3], tf.float32)
