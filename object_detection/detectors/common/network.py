"""What the detectors built from our own layers have in common."""

from __future__ import annotations

import abc
import copy
import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import tensorflow as tf

from object_detection.core.detector import Detector, Predictions
from object_detection.core.types import Inputs
from object_detection.detectors.common.postprocessing import Postprocessor
from object_detection.nn.extractor import Features
from object_detection.nn.layers import Module
from object_detection.ops.coders import CenterSizeCoder
from object_detection.ops.nms import Suppression
from object_detection.ops.resize import Resizer

if TYPE_CHECKING:
    from typing_extensions import Self

SuppressionChange = Callable[[Suppression], Suppression]


class NetworkDetector(Module, Detector[Predictions]):
    """Finds its variables and penalties among the modules in its attributes."""

    resizer: Resizer
    extractor: Features
    # If so, padding is 0 after normalisation. Otherwise it is normalised like any pixel.
    pads_normalized: ClassVar[bool] = False

    def preprocess(self, images: tf.Tensor) -> Inputs:
        if self.pads_normalized:
            return self.resizer(self.extractor.normalize(images))
        images, true_shapes = self.resizer(images)
        return Inputs(self.extractor.normalize(images), true_shapes)

    def with_resizer(self, resizer: Resizer) -> Self:
        """A copy on the same variables."""
        changed = copy.copy(self)
        changed.resizer = resizer
        return changed

    @abc.abstractmethod
    def with_suppression(self, change: SuppressionChange) -> Self:
        """A copy on the same variables, with `change` applied to each suppression that it has."""

    @functools.cached_property
    def variables(self) -> Sequence[tf.Variable]:  # type: ignore[override]
        return super().variables

    @property
    def trainable_variables(self) -> Sequence[tf.Variable]:
        return [variable for layer in self.layers() for variable in layer.trainable_weights()]


class OneStageDetector(NetworkDetector[Predictions]):
    """Runs all its layers, then decodes. Exports cut it there, to quantise only the layers."""

    @abc.abstractmethod
    def raw_outputs(self, predictions: Predictions) -> list[tf.Tensor]:
        """Those of the network's outputs that `detect` reads."""

    @abc.abstractmethod
    def with_raw_outputs(self, predictions: Predictions, outputs: list[tf.Tensor]) -> Predictions:
        """Puts the `outputs` of one image in the `predictions` of another of the same size."""


class AnchorCodes(NamedTuple):
    codes: tf.Tensor  # [B, A, 4]
    anchors: tf.Tensor  # [A, 4], in 0..1 of the padded input
    coder: CenterSizeCoder


class DenseDetector(OneStageDetector[Predictions]):
    """Scores a box at every anchor or cell, then suppresses."""

    postprocessor: Postprocessor

    def with_suppression(self, change: SuppressionChange) -> Self:
        changed = copy.copy(self)
        changed.postprocessor = self.postprocessor.with_suppression(change)
        return changed

    def anchor_codes(self, predictions: Predictions) -> AnchorCodes | None:
        """The boxes before decoding, if they are centre-and-size codes, which TFLite knows."""
        return None


def visible_share(true_shapes: tf.Tensor, images: tf.Tensor) -> tf.Tensor:
    """The part of the padded `images` that is not padding, as (y, x) fractions [B, 2]."""
    return tf.cast(true_shapes[:, :2], tf.float32) / tf.cast(tf.shape(images)[1:3], tf.float32)
