"""Presents any `DetectionModel`, ours or a user's own, as a `Detector`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from object_detection.compat import detections
from object_detection.compat.family_model import FamilyModel
from object_detection.compat.groundtruth import provide
from object_detection.compat.users_code import as_written
from object_detection.core.detector import INFERENCE, Detector, Mode
from object_detection.core.model import DetectionModel, PredictionDict
from object_detection.core.types import Detections, GroundTruth, Inputs


def detector_of(model: DetectionModel) -> Detector[Any]:
    """A model of ours whose methods a script has replaced counts as the user's own."""
    patched = vars(model).keys() & {"preprocess", "predict", "loss", "postprocess"}
    return model._detector if isinstance(model, FamilyModel) and not patched else UsersModel(model)


class UsersModel(Detector[PredictionDict]):
    """Calls only the public methods of `model`, by position."""

    needs_static_batch = True  # Ground truth goes in as one list entry for each image.

    def __init__(self, model: DetectionModel) -> None:
        self.model, self.num_classes = model, model.num_classes
        self.step: tf.Variable | None = None  # What the model sees as its `training_step`.

    def preprocess(self, images: tf.Tensor) -> Inputs:
        return Inputs(*as_written(self.model.preprocess, images))

    def predict(
        self, inputs: Inputs, mode: Mode = INFERENCE, groundtruth: GroundTruth | None = None
    ) -> PredictionDict:
        if groundtruth is not None:
            provide(self.model, groundtruth, self.step)
        return as_written(self.model.predict, *inputs, training=mode.training)

    def losses(
        self,
        predictions: PredictionDict,
        true_shapes: tf.Tensor,
        groundtruth: GroundTruth,
        mode: Mode = INFERENCE,
    ) -> dict[str, tf.Tensor]:
        # Again, because another replica may have run since `predict`.
        provide(self.model, groundtruth, self.step)
        losses = as_written(self.model.loss, predictions, true_shapes, training=mode.training)
        return {name: tf.reduce_sum(tf.cast(loss, tf.float32)) for name, loss in losses.items()}

    def detect(self, predictions: PredictionDict, true_shapes: tf.Tensor) -> Detections:
        return detections.from_dict(as_written(self.model.postprocess, predictions, true_shapes))

    def regularization_losses(self) -> list[tf.Tensor]:
        return list(self.model.regularization_losses() or [])

    @property
    def variables(self) -> Sequence[tf.Variable]:
        return self.model.variables

    @property
    def trainable_variables(self) -> Sequence[tf.Variable]:
        return self.model.trainable_variables
