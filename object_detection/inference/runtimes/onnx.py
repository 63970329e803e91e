"""Runs an ONNX file in ONNX Runtime, and suppresses for one that does not."""

from __future__ import annotations

from types import ModuleType

import numpy as np

from object_detection.config import families
from object_detection.config.export_formats import CANDIDATES_PER_DETECTION
from object_detection.core import extras, files
from object_detection.core.errors import InputError
from object_detection.inference import runtimes
from object_detection.inference.runtimes import Runtime, tensors
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.protos.post_processing_pb2 import BatchNonMaxSuppression
from object_detection.scoring import overlap
from object_detection.scoring.types import Found


def require(module: str) -> ModuleType:
    return extras.require(module, "ONNX", "onnx")


def load(path: str, pipeline: TrainEvalPipelineConfig, threads: int) -> Runtime:
    onnxruntime, content = require("onnxruntime"), files.read_bytes(path)
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, threads
    # Between calls, waiting threads would keep the cores from decoding and drawing.
    options.add_session_config_entry("session.force_spinning_stop", "1")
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

    def run(image: np.ndarray) -> Found:
        pixels, visible = fixed_input.fit(image)
        raw = outputs_for(pixels.transpose(0, 3, 1, 2))
        rows = suppressed(raw["boxes"][0], raw["scores"][0], visible, config)
        return tensors.from_padded(rows, visible, image, drop_empty=True)

    return run


def suppressed(
    boxes: np.ndarray, scores: np.ndarray, visible: np.ndarray, config: BatchNonMaxSuppression
) -> tensors.Rows:
    """What `ops.nms` keeps of `boxes` [A, 4] with `scores` [A, C], within (0, 0, *visible)."""
    is_agnostic, most = config.use_class_agnostic_nms, config.max_total_detections
    is_candidate = scores > config.score_threshold
    if is_agnostic:
        is_candidate &= np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
    anchors, classes = np.nonzero(is_candidate)
    best = np.argsort(-scores[anchors, classes], kind="stable")[: CANDIDATES_PER_DETECTION * most]
    anchors, classes = anchors[best], classes[best]
    groups = np.zeros_like(classes) if is_agnostic else classes
    room = np.full(scores.shape[1], most if is_agnostic else config.max_detections_per_class)
    is_seen = overlap.area(boxes[anchors].clip(0, np.tile(visible, 2))) > 0
    kept: list[int] = []
    for row in overlap.survivors(boxes[anchors], groups, config.iou_threshold):
        room[groups[row]] -= 1
        if is_seen[row] and room[groups[row]] >= 0:
            kept.append(row)
        if len(kept) == most:
            break
    anchors, classes = anchors[kept], classes[kept]
    return {"boxes": boxes[anchors], "scores": scores[anchors, classes], "classes": classes}
