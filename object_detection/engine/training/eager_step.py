"""A training step for users' own loops, whose batches are `(features, labels)` dicts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import tensorflow as tf

from object_detection.compat import adapters, batches
from object_detection.compat.users_code import bfloat16_to_float32_nested
from object_detection.core.detector import Mode
from object_detection.core.model import DetectionModel
from object_detection.core.standard_fields import InputDataFields as Keys
from object_detection.engine.training import gradients as gradient_ops
from object_detection.engine.training import step
from object_detection.engine.training.failures import TOTAL_LOSS


def eager_train_step(
    detection_model: DetectionModel,
    features: Mapping[str, tf.Tensor],
    labels: Mapping[str, tf.Tensor],
    unpad_groundtruth_tensors: bool,
    optimizer: Any,
    training_step: tf.Variable | tf.Tensor | int,
    add_regularization_loss: bool = True,
    clip_gradients_value: float | None = None,
    num_replicas: float = 1.0,
) -> dict[str, tf.Tensor]:
    """Updates all trainable variables from one padded batch. Does not advance `training_step`.

    Returns each loss divided by `num_replicas`. `clip_gradients_value` limits the global norm.
    Padding never counts, whatever `unpad_groundtruth_tensors` says.
    """
    detector = adapters.detector_of(detection_model)
    if isinstance(detector, adapters.UsersModel):
        detector.step = training_step
    with tf.GradientTape() as tape:
        batch = batches.from_dicts(features, labels)
        losses = step.losses_of(detector, batch, Mode(training=True), add_regularization_loss)
        losses = {tag: loss / num_replicas for tag, loss in losses.items()}
    variables = detection_model.trainable_variables
    found = zip(tape.gradient(losses[TOTAL_LOSS], variables), variables, strict=True)
    pairs = [(tf.convert_to_tensor(g), variable) for g, variable in found if g is not None]
    if clip_gradients_value and pairs:
        # The optimizer sums the replicas' gradients, so each takes the factor that the sum needs.
        summed = tf.distribute.get_replica_context().all_reduce("SUM", [g for g, _ in pairs])
        factor = gradient_ops.clip_factor(tf.norm(gradient_ops.norms(summed)), clip_gradients_value)
        pairs = [(g * tf.cast(factor, g.dtype), variable) for g, variable in pairs]
    optimizer.apply_gradients(pairs)
    return losses


def losses_and_predictions(
    model: DetectionModel, features: Mapping[str, tf.Tensor], regularize: bool
) -> tuple[dict[str, tf.Tensor], dict[str, Any]]:
    """Calls `predict` and `loss` of a model that has been given its ground truth."""
    images, shapes = features[Keys.image], features[Keys.true_image_shape]
    predictions = model.predict(images, shapes, **model.get_side_inputs(features))
    predictions = bfloat16_to_float32_nested(predictions)
    losses = dict(model.loss(predictions, shapes))
    penalties = model.regularization_losses() if regularize else None
    penalties = bfloat16_to_float32_nested(list(penalties or ()))
    return step.with_total(losses, penalties), predictions


def create_variables(model: DetectionModel, dataset: Iterable[object]) -> None:
    """Builds a user's model on the first batch of `dataset`. Ours are built from the start."""
    detector = adapters.detector_of(model)
    if isinstance(detector, adapters.UsersModel):
        element = next(iter(dataset))
        features, labels = tf.distribute.get_strategy().experimental_local_results(element)[0]
        step.create_variables(detector, batches.from_dicts(features, labels))
