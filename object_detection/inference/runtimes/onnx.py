"""Runs an ONNX file in ONNX Runtime, and suppresses for one that does not."""

from __future__ import annotations

from types import ModuleType

import numpy as np
import tensorflow as tf

from object_detection.config import families
from object_detection.core import extras, files
from object_detection.core.errors import InputError
from object_detection.core.types import Detections
from object_detection.detectors.common.builders import postprocessing
from object_detection.inference import runtimes
from object_detection.inference.runtimes import Runtime, tensors
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring.types import Found


def require(module: str) -> ModuleType:
    return extras.require(module, "ONNX", "onnx")


def load(path: str, pipeline: TrainEvalPipelineConfig) -> Runtime:
    onnxruntime, content = require("onnxruntime"), files.read_bytes(path)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # Waiting threads would keep the cores from TensorFlow, which runs in between.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its error types share no base of their own.
        raise runtimes.unreadable(path, error) from None
    names = [output.name for output in session.get_outputs()]

    def outputs_for(feed: np.ndarray) -> dict[str, np.ndarray]:
        values = session.run(names, {session.get_inputs()[0].name: feed})
        return dict(zip(names, values, strict=True))

    if "detection_boxes" in names:
        return lambda image: tensors.from_serving(outputs_for(image[None]), image)
    fixed_input = tensors.FixedInput.of_export(path)
    config = families.capabilities(pipeline.model).suppression
    if config is None:
        problem = "This file does not suppress, and the config beside it does not say how to."
        raise InputError(problem, place=path, fix=runtimes.EXPORT_AGAIN)
    suppress = tf.function(postprocessing.suppression(config, path).__call__, autograph=False)

    def run(image: np.ndarray) -> Found:
        pixels, visible = fixed_input.fit(image)
        raw = outputs_for(pixels.transpose(0, 3, 1, 2))
        window = np.array([[0, 0, *visible]], np.float32)
        kept = suppress(raw["boxes"][:, :, None], raw["scores"], window)
        found = Detections(kept.boxes, kept.scores, kept.classes, kept.count)
        return tensors.from_padded(found, visible, image, drop_empty=True)

    return run
