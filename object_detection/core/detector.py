"""The interface that the engine and the exporters use. Internal: users see `DetectionModel`."""

from __future__ import annotations

import abc
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import tensorflow as tf

from object_detection.core.types import Detections, GroundTruth, Inputs

Predictions = TypeVar("Predictions")


class Mode(NamedTuple):
    """How one forward pass runs."""

    training: bool = False
    # int64 [2], from (run seed, step, replica). Every random draw of the pass derives from it.
    seed: tf.Tensor | None = None
    # Convolutions compute in this type. Variables, predictions and losses stay float32.
    dtype: tf.DType = tf.float32
    # Allows routes to the same result that only a CPU gains from, some with dynamic shapes.
    for_cpu: bool = False
    # Allows routes to the same result that lose less of it when every map is rounded to 8 bits.
    for_int8: bool = False

    def seed_for(self, purpose: int) -> tf.Tensor:
        """A seed for `tf.random.stateless_*` that differs for each `purpose`."""
        if self.seed is None:
            return tf.random.uniform([2], maxval=tf.int64.max, dtype=tf.int64)
        return tf.random.fold_in(self.seed, tf.constant(purpose, tf.int64))


INFERENCE = Mode()


class Detector(abc.ABC, Generic[Predictions]):
    """A batched, stateless detection model.

    It is deliberately not trackable: checkpoints see its variables only through a layout, so
    that the names of its attributes never reach a file.
    """

    num_classes: int

    @abc.abstractmethod
    def preprocess(self, images: tf.Tensor) -> Inputs:
        """Resizes and normalises RGB `images` [B, h, w, 3] in 0..255."""

    @abc.abstractmethod
    def predict(
        self, inputs: Inputs, mode: Mode = INFERENCE, groundtruth: GroundTruth | None = None
    ) -> Predictions:
        """Runs the network. Two-stage models need `groundtruth` to train."""

    @abc.abstractmethod
    def losses(
        self,
        predictions: Predictions,
        true_shapes: tf.Tensor,
        groundtruth: GroundTruth,
        mode: Mode = INFERENCE,
    ) -> dict[str, tf.Tensor]:
        """Weighted scalar losses by their TensorBoard tags, without regularisation."""

    @abc.abstractmethod
    def detect(self, predictions: Predictions, true_shapes: tf.Tensor) -> Detections:
        """Turns predictions into detections."""

    @abc.abstractmethod
    def regularization_losses(self) -> list[tf.Tensor]:
        """Scalars to add to the loss."""

    @property
    @abc.abstractmethod
    def variables(self) -> Sequence[tf.Variable]:
        """Every variable, once, in a fixed order."""

    @property
    def trainable_variables(self) -> Sequence[tf.Variable]:
        return [variable for variable in self.variables if variable.trainable]
