"""Runs a detector whose weights come from a checkpoint."""

from __future__ import annotations

import tensorflow as tf

from object_detection.core.detector import Detector
from object_detection.core.types import Detections
from object_detection.inference.runtimes import Runtime, tensors


def of_detector(detector: Detector) -> Runtime:
    @tf.function(input_signature=[tf.TensorSpec([1, None, None, 3], tf.uint8)], autograph=False)
    def detect(images: tf.Tensor) -> Detections:
        inputs = detector.preprocess(tf.cast(images, tf.float32))
        return detector.detect(detector.predict(inputs), inputs.true_shapes)

    return lambda image: tensors.in_image(detect(image[None]), image)
