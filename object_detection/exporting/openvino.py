"""Writes OpenVINO's own format."""

from __future__ import annotations

import contextlib
import functools
import io
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from object_detection.compat.adapters import detector_of
from object_detection.config import families
from object_detection.core.errors import InputError
from object_detection.detectors.common.network import OneStageDetector
from object_detection.exporting import onnx, saved_model
from object_detection.exporting.job import Job, Written
from object_detection.inference.runtimes.openvino import require

_LAYERS = ("Convolution", "GroupConvolution")


def write(job: Job, quantized: bool = False) -> Written:
    openvino = require("openvino")
    if quantized:
        require("nncf")
    detector = detector_of(job.model)
    # OpenVINO reads the cropping of boxes from TensorFlow's graph, but not from ONNX's.
    crops = families.capabilities(job.pipeline.model).predicts_masks
    batch = 1 if isinstance(detector, OneStageDetector) and not crops else None
    with tempfile.TemporaryDirectory() as folder:
        if batch:
            Path(source := f"{folder}/model.onnx").write_bytes(onnx.whole_model(detector, batch))
        else:
            function, spec = onnx.function_of(detector, batch)
            traced = tf.function(function, autograph=False).get_concrete_function(spec)
            saved_model.write_function(traced, source := folder)
        try:
            model = openvino.convert_model(source, share_weights=False)
        except Exception as error:  # Each of its front ends has types of its own.
            raise InputError(
                f"OpenVINO refuses this model: {str(error).strip()[:1000]}",
                place="model",
                fix="Use --format onnx.",
            ) from error
    if quantized:
        with contextlib.redirect_stdout(io.StringIO()):  # NNCF draws its progress there.
            model = _quantized(model, job.samples.to_calibrate_on())
    openvino.save_model(model, job.path, compress_to_fp16=False)
    return onnx.described(job, batch)


write_int8 = functools.partial(write, quantized=True)


def _quantized(model: Any, images: Iterable[np.ndarray]) -> Any:
    nncf = require("nncf")
    nncf.disable_logging()
    samples = [image[None] for image in images]
    return nncf.quantize(
        model,
        nncf.Dataset(samples),
        subset_size=len(samples),
        preset=nncf.QuantizationPreset.MIXED,
        ignored_scope=nncf.IgnoredScope(names=_outside_the_network(model), validate=False),
    )


def _outside_the_network(model: Any) -> list[str]:
    """The names of what resizes and decodes: all that does not lie between two convolutions."""
    nodes = model.get_ordered_ops()
    layers = {node.get_name() for node in nodes if node.get_type_name() in _LAYERS}
    after, before = set(layers), set(layers)
    for node in nodes:
        if any(source.get_node().get_name() in after for source in node.input_values()):
            after.add(node.get_name())
    for node in reversed(nodes):
        if node.get_name() in before:
            before.update(source.get_node().get_name() for source in node.input_values())
    outside = (node for node in nodes if node.get_name() not in after & before)
    return [node.get_friendly_name() for node in outside if node.get_type_name() != "Constant"]
