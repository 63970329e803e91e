"""Checks that a `DetectionModel` behaves as the trainer, the evaluator and the exporter expect."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from object_detection.core.model import DetectionModel

_BOXES: tuple[list[list[float]], ...] = ([[0.1, 0.1, 0.5, 0.45], [0.5, 0.4, 0.9, 0.9]], [])


def check_detection_model(
    make_model: Callable[[], DetectionModel],
    *,
    image_size: tuple[int, int] = (64, 80),
    masks: bool = False,
    num_keypoints: int = 0,
) -> None:
    """Raises an `AssertionError` that names the first rule that the model breaks.

    `make_model` returns a new model for inference, and is called twice. The model gets a batch
    of two images, the second without objects. With `masks` or `num_keypoints`, its ground truth
    has those too.
    """
    pixels = np.random.default_rng(0).uniform(0, 255, (2, *image_size, 3))
    images = tf.constant(pixels, tf.float32)
    model = make_model()
    _require(isinstance(model, DetectionModel), "the model must be a DetectionModel")
    inputs, shapes = model.preprocess(images)
    _check_inputs(inputs, shapes)
    _provide_groundtruth(model, inputs.shape[1:3], masks, num_keypoints)
    with tf.GradientTape() as tape:
        predictions = model.predict(inputs, shapes)
        losses = model.loss(predictions, shapes)
        _check_losses(losses, model.regularization_losses())
        total = tf.add_n(list(losses.values()))
    gradients = [g for g in tape.gradient(total, model.trainable_variables) if g is not None]
    _require(gradients, "the loss must depend on the trainable variables")
    _require(np.isfinite(tf.linalg.global_norm(gradients)), "gradients must be finite")

    found = model.postprocess(predictions, shapes)
    _check_detections(found, model.num_classes)
    copy = make_model()
    with tempfile.TemporaryDirectory() as folder:
        path = tf.train.Checkpoint(model=model).write(os.path.join(folder, "ckpt"))
        tf.train.Checkpoint(**copy.restore_from_objects("full")).read(path).expect_partial()
        again = tf.function(copy.call)(images)
    _require(
        np.allclose(again["detection_scores"], found["detection_scores"], atol=1e-3),
        "a new model, restored from a checkpoint and run in a tf.function, must detect the same",
    )


def _require(holds: object, rule: str) -> None:
    if not holds:
        raise AssertionError(f"DetectionModel contract: {rule}.")


def _check_inputs(inputs: tf.Tensor, shapes: tf.Tensor) -> None:
    _require(
        inputs.dtype == tf.float32 and inputs.shape.rank == 4 and inputs.shape[0] == 2,
        "preprocess must return float32 images [B, H, W, channels]",
    )
    _require(
        shapes.dtype == tf.int32 and shapes.shape == (2, 3) and np.all(shapes <= inputs.shape[1:]),
        "preprocess must return int32 shapes [B, 3] that fit in the images",
    )


def _provide_groundtruth(
    model: DetectionModel, size: tf.TensorShape, masks: bool, num_keypoints: int
) -> None:
    boxes = [tf.reshape(tf.constant(image, tf.float32), [-1, 4]) for image in _BOXES]
    last_class = model.num_classes - 1
    classes = [tf.one_hot(tf.range(len(image)) * last_class, model.num_classes) for image in boxes]
    extras: dict[str, list[tf.Tensor]] = {
        "groundtruth_weights_list": [tf.ones(len(b)) for b in boxes]
    }
    if masks:
        extras["groundtruth_masks_list"] = [tf.ones([len(image), *size]) for image in boxes]
    if num_keypoints:
        along = tf.linspace(0.2, 0.8, num_keypoints)[:, None]
        extras["groundtruth_keypoints_list"] = [
            (1 - along) * image[:, None, :2] + along * image[:, None, 2:] for image in boxes
        ]
    model.provide_groundtruth(boxes, classes, **extras)


def _check_losses(losses: dict[str, tf.Tensor], penalties: list[tf.Tensor]) -> None:
    _require(isinstance(losses, dict) and losses, "loss must return a dict of losses")
    for name, value in [*losses.items(), *(("regularization", term) for term in penalties)]:
        _require(np.shape(value) == () and np.isfinite(value), f"{name} must be a finite scalar")


def _check_detections(found: dict[str, tf.Tensor], num_classes: int) -> None:
    keys = ("detection_boxes", "detection_scores", "detection_classes", "num_detections")
    for key in keys:
        _require(key in found, f"postprocess must return {key}")
    boxes, scores, classes, counts = (np.asarray(found[key]) for key in keys)
    _require(
        counts.shape == (2,) and scores.ndim == 2 and len(scores) == 2,
        "num_detections must be [B], and detection_scores [B, D]",
    )
    _require(
        classes.shape == scores.shape and boxes.shape == (*scores.shape, 4),
        "detection_classes must be [B, D], and detection_boxes [B, D, 4]",
    )
    for image, count in enumerate(counts.astype(int)):
        corners, labels = boxes[image, :count], classes[image, :count]
        _require(0 <= count <= scores.shape[1], "num_detections must lie in 0..D")
        _require(np.all(np.diff(scores[image, :count]) <= 0), "detections must come best first")
        _require(np.all((labels >= 0) & (labels < num_classes)), "classes must count from 0")
        _require(np.all(np.abs(corners - 0.5) < 0.5001), "boxes must lie in 0..1")
        _require(np.all(corners[:, :2] <= corners[:, 2:]), "boxes must be ymin, xmin, ymax, xmax")
