"""The formats that a model is exported to, one row each. No TensorFlow is imported."""

from __future__ import annotations

import dataclasses
import os
from typing import NamedTuple

from object_detection.core.errors import InputError

CANDIDATES_PER_DETECTION = 50  # The best so many enter a portable suppression.


class Tolerance(NamedTuple):
    """How far an export's detections may be from its checkpoint's."""

    score: float
    corner_share: float  # Of the box's longer side,
    corner_pixels: float  # plus this.
    tie: float  # Scores this close to the end of a list may fall on either side of it.
    least_agreement: float


FLOAT = Tolerance(score=0.01, corner_share=0.01, corner_pixels=0.5, tie=1e-5, least_agreement=0.95)
HALF = Tolerance(score=0.03, corner_share=0.03, corner_pixels=1, tie=2e-3, least_agreement=0.9)
INT8 = Tolerance(score=0.25, corner_share=0.25, corner_pixels=2, tie=0.02, least_agreement=0.5)


@dataclasses.dataclass(frozen=True)
class Format:
    """Functions are named as `module:function`, so that only the one in use is imported."""

    name: str  # The value of --format.
    summary: str  # For --help.
    file: str  # The model's name in the export's folder.
    writer: str  # Under `object_detection.exporting`. Takes a `Job`, and returns a `Written`.
    # Under `object_detection.inference.runtimes`. Takes the path, the config and, unless it is a
    # SavedModel's, a number of threads. Returns a `Runtime`.
    runtime: str
    tolerance: Tolerance = FLOAT
    # For a quantised format, the one that is not. The export then reports the mAP that is lost.
    in_float: str | None = None
    suppresses: bool = True  # If not, --nosuppression picks this row.
    companions: tuple[str, ...] = ()  # Patterns of the other files that the writer puts beside it.


SAVED_MODEL = Format(
    name="saved_model",
    summary="for TensorFlow",
    file="saved_model",
    writer="saved_model:write",
    runtime="saved_model:load",
)
FORMATS = (
    SAVED_MODEL,
    Format(
        name="tflite",
        summary="for LiteRT, at one input size",
        file="model.tflite",
        writer="tflite:write",
        runtime="tflite:load",
    ),
    Format(
        name="tflite_int8",
        summary="for LiteRT, quantised",
        file="model_int8.tflite",
        writer="tflite:write_int8",
        runtime="tflite:load",
        tolerance=INT8,
        in_float="tflite",
    ),
    Format(
        name="onnx",
        summary="for ONNX Runtime",
        file="model.onnx",
        writer="onnx:write",
        runtime="onnx:load",
    ),
    Format(
        name="onnx",
        summary="ONNX that returns every box and score, for OpenCV's dnn module",
        file="model_without_suppression.onnx",
        writer="onnx:write_without_suppression",
        runtime="onnx:load",
        suppresses=False,
    ),
    Format(
        name="tflite_fp16",
        summary="for LiteRT, with weights of half the size",
        file="model_fp16.tflite",
        writer="tflite:write_fp16",
        runtime="tflite:load",
        tolerance=HALF,
    ),
    Format(
        name="openvino",
        summary="for OpenVINO",
        file="model.xml",
        writer="openvino:write",
        runtime="openvino:load",
        companions=("model.bin",),
    ),
    Format(
        name="openvino_int8",
        summary="for OpenVINO, quantised",
        file="model_int8.xml",
        writer="openvino:write_int8",
        runtime="openvino:load",
        tolerance=INT8,
        in_float="openvino",
        companions=("model_int8.bin",),
    ),
    Format(
        name="web",
        summary="a page that detects in the browser",
        file="model_web.onnx",
        writer="web:write",
        runtime="onnx:load",
        companions=("index.html", "web/*"),
    ),
)
FILES = tuple(row.file for row in FORMATS)


def named(name: str, suppresses: bool = True) -> Format:
    rows = {row.name: row for row in FORMATS if row.suppresses == suppresses}
    if name in rows:
        return rows[name]
    raise InputError(
        f"There is no {name} {'with' if suppresses else 'without'} suppression.",
        place="--format" if suppresses else "--nosuppression",
        fix=f"Use --format {' or '.join(rows)}.",
    )


def companions_of(file: str) -> tuple[str, ...]:
    return next(row.companions for row in FORMATS if row.file == file)


def of_file(path: str) -> Format | None:
    """By the file's name or, as users rename files, by its suffix. A SavedModel has no suffix."""
    name = os.path.basename(path).lower()
    suffix = os.path.splitext(name)[1]
    alike = [row for row in FORMATS if suffix and row.file.endswith(suffix)]
    return min(alike, key=lambda row: row.file != name, default=None)
