import contextlib
import functools
import io
import json
import types

import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from PIL import Image

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.cli import main
from object_detection.compat.adapters import detector_of
from object_detection.config import pipeline as pipelines
from object_detection.core.detector import Mode
from object_detection.data import drawn
from object_detection.engine.training import trainer
from object_detection.engine.training.options import TrainingOptions
from object_detection.nn.layers import BatchNorm


def _command(*arguments):
    """The JSON line of a command that must succeed."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main.main([*map(str, arguments), "--json"]) == 0
    return json.loads(printed.getvalue())


@pytest.fixture(scope="session")
def command():
    return _command


@pytest.fixture
def refusal(capsys):
    """The message of a command that must fail with `status`."""

    def run(*arguments, status=2):
        assert main.main(list(map(str, arguments))) == status
        return capsys.readouterr().err

    return run


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """The folder of a small SSD that has learned the drawn shapes."""
    folder = tmp_path_factory.mktemp("trained")
    pipeline = testing.tiny_pipeline(folder, train_images=200, val_images=16, sides=(0.3, 0.45))
    pipeline.train_config.num_steps, pipeline.train_config.batch_size = 250, 8
    pipeline.train_config.seed = 1
    options = TrainingOptions(250, evaluate_by_default=True, record_images=False)
    trainer.train(pipeline, folder / "run", options)
    return folder / "run"


@pytest.fixture(scope="session")
def exported(run, tmp_path_factory):
    """Exports `run` once in each format, and returns what the command printed."""

    @functools.cache
    def export(file_format, *flags):
        out = tmp_path_factory.mktemp(file_format)
        return _command("export", run, "--out", out, "--format", file_format, *flags)

    return export


@pytest.fixture(scope="session")
def scene():
    """An image that no model here has seen, with its objects in pixels."""
    (image,) = drawn.images(1, size=(96, 96), sides=(0.35, 0.4), max_objects=1, seed=11)
    return types.SimpleNamespace(
        pixels=np.array(Image.open(io.BytesIO(image.content))),
        name=image.objects[0].name,
        box=np.array(image.objects[0].box) * 96,
    )


@pytest.fixture(scope="session")
def untrained():
    """Saves a config with fresh weights, whose norms fit drawn images, so that scores differ."""

    def save(pipeline, folder):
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
        if pipeline.model.HasField("faster_rcnn"):
            detector.extractor(inputs.images, fitting)
        else:
            detector.predict(inputs, fitting)
        tf.train.CheckpointManager(tf.train.Checkpoint(model=model), str(folder), 1).save()
        pipelines.save(pipeline, folder / "pipeline.config")
        return folder

    return save
