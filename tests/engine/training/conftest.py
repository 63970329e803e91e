import itertools
import multiprocessing
import pathlib
import runpy
import types

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

from object_detection import testing
from object_detection.builders import batch_builder, model_builder
from object_detection.config import pipeline as pipelines
from object_detection.core.types import Batch, GroundTruth, Inputs
from object_detection.engine.training import trainer

HERE = pathlib.Path(__file__).parent
PLAIN_DESCENT = """optimizer { momentum_optimizer {
  momentum_optimizer_value: 0 learning_rate { constant_learning_rate { learning_rate: 1 } }
} }"""


@pytest.fixture(scope="session")
def toys():
    return types.SimpleNamespace(**runpy.run_path(str(HERE / "toys.py")))


@pytest.fixture(scope="session")
def configured(tmp_path_factory):
    """Makes a tiny SSD's pipeline, with the given text merged into its `train_config`."""
    base = testing.tiny_pipeline(tmp_path_factory.mktemp("drawn"))

    def make(settings=""):
        pipeline = type(base)()
        pipeline.CopyFrom(base)
        pipeline.train_config.seed = 1
        text_format.Merge(settings, pipeline.train_config)
        return pipeline

    return make


@pytest.fixture
def train(tmp_path):
    def run(pipeline, model=model_builder.build, folder="run", **options):
        return trainer.train(pipeline, tmp_path / folder, trainer.TrainingOptions(**options), model)

    return run


@pytest.fixture
def walk(train, configured, toys):
    """Trains a `Walker`, whose one variable then equals the step.

    It ignores its data, so it gets one constant batch and spares tracing the input pipeline.
    """
    truth = GroundTruth([[[0.0, 0, 1, 1]]], [[[1.0, 0, 0]]], [[1.0]], [1])
    batch = Batch(Inputs(np.zeros((1, 8, 8, 3), np.float32), [[8, 8, 3]]), truth, [[8, 8]])
    once = tf.data.Dataset.from_tensors(batch)

    def run(settings="", model=toys.Walker, change=lambda pipeline: None, **options):
        pipeline = configured(f"{PLAIN_DESCENT} {settings}")
        change(pipeline)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(batch_builder, "training_batches", lambda *_, **__: once.repeat())
            patch.setattr(batch_builder, "evaluation_batches", lambda *_, **__: once)
            return train(pipeline, model, **options)

    return run


@pytest.fixture(scope="session")
def saved():
    """Reads the values of a checkpoint, or of a folder's latest, by their paths."""

    def read(path):
        reader = tf.train.load_checkpoint(str(path))
        suffix = "/.ATTRIBUTES/VARIABLE_VALUE"
        keys = [key for key in reader.get_variable_to_shape_map() if key.endswith(suffix)]
        return {key.removesuffix(suffix): reader.get_tensor(key) for key in sorted(keys)}

    return read


@pytest.fixture(scope="session")
def events():
    """Reads a TensorBoard folder as {tag: {step: value}}."""

    def read(folder):
        found = {}
        for path in sorted(folder.glob("events.out.*")):
            for record in tf.data.TFRecordDataset(str(path)).as_numpy_iterator():
                event = tf.compat.v1.Event.FromString(record)
                for value in event.summary.value:
                    found.setdefault(value.tag, {})[event.step] = tf.make_ndarray(value.tensor)
        return found

    return read


@pytest.fixture
def launch(tmp_path):
    """Starts process.py, forked from a server that imports TensorFlow once for all tests."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        pytest.skip("This system cannot fork.")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["object_detection.model_lib_v2"])
    processes, numbers = [], itertools.count()

    def start(pipeline, folder="run", **job):
        log = tmp_path / f"process_{next(numbers)}.log"
        pipelines.save(pipeline, log.with_suffix(".config"))
        job |= {"config": log.with_suffix(".config"), "model_dir": tmp_path / folder, "log": log}
        arguments = (str(HERE / "process.py"), {"job": job})
        process = context.Process(target=runpy.run_path, args=arguments)
        process.start()
        processes.append(process)

        def wait():
            process.join(600)
            return process.exitcode, log.read_text()

        return types.SimpleNamespace(wait=wait, kill=process.kill)

    yield start
    for process in processes:
        process.kill()
        process.join()
