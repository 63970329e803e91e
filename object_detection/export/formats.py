"""One writer for each format. Each also says how its file is to be fed and read."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from object_detection.compat.adapters import detector_of
from object_detection.core.detector import Detector
from object_detection.core.log import logger
from object_detection.core.model import DetectionModel
from object_detection.core.sizes import width_by_height
from object_detection.data.pixel_range import PixelRange
from object_detection.export import onnx_model, saved_model, tflite
from object_detection.export.halves import Halves
from object_detection.export.sample_images import SampleImages
from object_detection.inference import runtimes


class Job(NamedTuple):
    model: DetectionModel
    path: Path
    samples: SampleImages
    input_type: str
    deep_range: PixelRange | None = None


class Written(NamedTuple):
    detector: Detector  # The one that the file must agree with.
    description: dict[str, Any]


def _saved_model(job: Job) -> Written:
    saved_model.write(job.model, job.path.parent, job.input_type, deep_range=job.deep_range)
    return Written(detector_of(job.model), {"input": {"type": job.input_type}, "first_class": 1})


def _onnx(job: Job) -> Written:
    detector = detector_of(job.model)
    job.path.write_bytes(onnx_model.convert(detector))
    return Written(
        detector, {"input": {"type": "image_tensor", "name": onnx_model.INPUT}, "first_class": 1}
    )


def _onnx_without_suppression(job: Job) -> Written:
    halves, given = _fixed_input(job)
    job.path.write_bytes(onnx_model.convert_without_suppression(halves))
    given |= {"type": "float32", "layout": "NCHW", "range": [0, 255]}
    return Written(
        halves.detector, {"input": given, "outputs": ["boxes", "scores"], "first_class": 0}
    )


def _tflite(job: Job, quantized: bool = False) -> Written:
    from ai_edge_litert.interpreter import Interpreter

    halves, given = _fixed_input(job)
    calibration = None
    if quantized:
        resizer = runtimes.input_resizer({"input": given})
        fitted = (runtimes.fitted(image, resizer)[0] for image in job.samples.to_calibrate_on())
        calibration = [runtimes.as_bytes(pixels) for pixels in fitted]
    content = tflite.convert(halves, calibration)
    job.path.write_bytes(content)
    interpreter = Interpreter(model_content=content)
    given |= {"type": "float32", "layout": "NHWC", "range": [-1, 1]}
    if quantized:
        scale, zero_point = interpreter.get_input_details()[0]["quantization"]
        given |= {"type": "uint8", "range": [0, 255], "scale": scale, "zero_point": zero_point}
    outputs = list(tflite.TENSOR_NAMES)[: len(interpreter.get_output_details())]
    return Written(halves.detector, {"input": given, "outputs": outputs, "first_class": 0})


def _fixed_input(job: Job) -> tuple[Halves, dict[str, Any]]:
    detector = detector_of(job.model)
    halves = Halves(detector)
    if halves.detector is not detector:
        logger.warning(
            "This format has one input size, so images are padded to %s, although the model "
            "was trained without padding. `evaluate` on the export shows what that costs.",
            width_by_height(width=halves.size[1], height=halves.size[0]),
        )
    return halves, {
        "height": halves.size[0],
        "width": halves.size[1],
        "resize_method": halves.detector.resizer.method,
        "padding": halves.padding and halves.padding._asdict() | {"at": "bottom and right"},
    }


WRITERS: dict[str, Callable[[Job], Written]] = {
    "saved_model": _saved_model,
    "tflite": _tflite,
    "tflite_int8": lambda job: _tflite(job, quantized=True),
    "onnx": _onnx,
    "onnx_without_suppression": _onnx_without_suppression,
}
