"""Runs a TFLite file in LiteRT."""

from __future__ import annotations

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from object_detection.config import families
from object_detection.core import files
from object_detection.inference import runtimes
from object_detection.inference.runtimes import Runtime, tensors
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring.types import Found

HALF_RANGE = 127.5  # Pixels are given as pixel / HALF_RANGE - 1.
_MOST_THREADS = 4

# In the file's order. Popular scripts look for these tensor names, then go by position.
TENSOR_NAMES = {
    "detection_scores": "StatefulPartitionedCall:1",
    "detection_boxes": "StatefulPartitionedCall:3",
    "num_detections": "StatefulPartitionedCall:0",
    "detection_classes": "StatefulPartitionedCall:2",
    "detection_keypoints": "StatefulPartitionedCall:4",
    "detection_keypoint_scores": "StatefulPartitionedCall:5",
}


def load(path: str, pipeline: TrainEvalPipelineConfig, threads: int) -> Runtime:
    content, fixed_input = files.read_bytes(path), tensors.FixedInput.of_export(path)
    try:
        interpreter = Interpreter(model_content=content, num_threads=min(threads, _MOST_THREADS))
        interpreter.allocate_tensors()
    except (ValueError, RuntimeError) as error:
        raise runtimes.unreadable(path, error) from None
    (given,), outputs = interpreter.get_input_details(), interpreter.get_output_details()
    # Suppression drops the boxes that lie outside the image, which the file cannot know of.
    suppresses = families.capabilities(pipeline.model).suppression is not None

    def run(image: np.ndarray) -> Found:
        pixels, visible = fixed_input.fit(image)
        if given["dtype"] == np.uint8:
            interpreter.set_tensor(given["index"], tensors.as_bytes(pixels))
        else:
            interpreter.set_tensor(given["index"], pixels / HALF_RANGE - 1)
        interpreter.invoke()
        values = (interpreter.get_tensor(output["index"]) for output in outputs)
        rows = tensors.rows_of(dict(zip(TENSOR_NAMES, values, strict=False)), first_class=0)
        return tensors.from_padded(rows, visible, image, drop_empty=suppresses)

    return run
