import io

import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from PIL import Image

from object_detection.builders import model_builder
from object_detection.compat.adapters import detector_of
from object_detection.config import pipeline as pipelines
from object_detection.core.detector import Mode
from object_detection.data import drawn
from object_detection.detectors.common.network import OneStageDetector
from object_detection.exporting.job import Job
from object_detection.exporting.sample_images import SampleImages
from object_detection.nn.layers import BatchNorm


@pytest.fixture(scope="session")
def untrained():
    """Saves a config with fresh weights, whose norms fit drawn images, so that scores differ.

    `adjust` may then change the weights further.
    """

    def save(pipeline, folder, adjust=lambda detector, inputs: None):
        tf_keras.utils.set_random_seed(0)
        model = model_builder.build(pipeline.model, False)
        detector = detector_of(model)
        for layer in detector.layers():
            if isinstance(layer, BatchNorm):
                layer.momentum, layer.frozen = 0.0, False
        pictures = [Image.open(io.BytesIO(p.content)) for p in drawn.images(8, size=(64, 64))]
        inputs, fitting = (
            detector.preprocess(tf.constant(np.float32(pictures))),
            Mode(training=True),
        )
        if isinstance(detector, OneStageDetector):
            detector.predict(inputs, fitting)
        else:
            detector.extractor(inputs.images, fitting)
        adjust(detector, inputs)
        tf.train.CheckpointManager(tf.train.Checkpoint(model=model), str(folder), 1).save()
        pipelines.save(pipeline, folder / "pipeline.config")
        return folder

    return save


@pytest.fixture
def written_tflite(tmp_path):
    """Has a writer convert a config's model with fresh weights, which no check would pass."""

    def write(pipeline, writer):
        model, path = model_builder.build(pipeline.model, False), tmp_path / "written.tflite"
        writer(Job(model, pipeline, path, SampleImages(pipeline, None, tmp_path), "image_tensor"))
        return path

    return write
