"""Runs an OpenVINO model on the CPU."""

from __future__ import annotations

import os
import sys
from types import ModuleType

import numpy as np

from object_detection.core import extras, files
from object_detection.inference import runtimes
from object_detection.inference.runtimes import Runtime, tensors
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring.types import Found


def require(module: str) -> ModuleType:
    # Left alone, these packages report their use to their makers. They do without the reporter.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    return extras.require(module, "OpenVINO", "openvino")


def load(path: str, _: TrainEvalPipelineConfig, threads: int) -> Runtime:
    core = require("openvino").Core()
    graph, weights = (files.read_bytes(p) for p in (path, os.path.splitext(path)[0] + ".bin"))
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,  # Several copies would all take the same core.
        "INFERENCE_PRECISION_HINT": "f32",  # Some CPUs would get bfloat16, which shifts boxes.
    }
    try:
        model = core.compile_model(core.read_model(graph, weights), "CPU", settings)
    except RuntimeError as error:
        raise runtimes.unreadable(path, error) from None
    request = model.create_infer_request()
    names = [min(output.names, key=_is_internal) for output in model.outputs]

    def run(image: np.ndarray) -> Found:
        values = request.infer([image[None]], share_inputs=True).to_tuple()
        return tensors.from_serving(dict(zip(names, values, strict=True)), image)

    return run


def _is_internal(name: str) -> bool:
    return not name.startswith(("detection_", "num_detections"))
