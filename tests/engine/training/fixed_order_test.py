"""One seed gives one result on a CPU, however its threads are timed."""

import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.eager import context

from object_detection import testing
from object_detection.builders import model_builder, optimizer_builder
from object_detection.compat import adapters
from object_detection.config import catalogue, families
from object_detection.engine.training import feed, fixed_order, step
from object_detection.engine.training.devices import Devices


@pytest.fixture
def busy_cores():
    """Starts processes that take the cores from TensorFlow's threads at odd moments."""
    code = "import time\nwhile True: sum(range(50_000)); time.sleep(0.002)"
    processes = []
    yield lambda: processes.extend(subprocess.Popen([sys.executable, "-c", code]) for _ in range(2))
    for process in processes:
        process.kill()
        process.wait()


def fpnlite(folder):
    """At its full size, as the memory optimizer leaves a small step alone."""
    pipeline = testing.tiny_pipeline(folder)
    pipeline.model.CopyFrom(catalogue.find("ssd_mobilenet_v2_fpnlite").config().model)
    families.block(pipeline.model).num_classes = 3
    return pipeline


def faster_rcnn(folder):
    """Its many regions overlap, in one image."""
    pipeline = testing.tiny_pipeline(folder, "faster_rcnn")
    rcnn = pipeline.model.faster_rcnn
    rcnn.first_stage_max_proposals = rcnn.second_stage_batch_size = 64
    rcnn.initial_crop_size, rcnn.maxpool_kernel_size, rcnn.maxpool_stride = 28, 4, 4
    return pipeline


def executed_nodes(run):
    """The graph that `run` executes for the first time, after TensorFlow's optimizers."""
    context.enable_graph_collection()
    try:
        run()
        functions = context.export_run_metadata().function_graphs
    finally:
        context.disable_graph_collection()
    return [node for each in functions for graph in each.partition_graphs for node in graph.node]


@pytest.mark.parametrize(("model", "batch_size"), [(fpnlite, 2), (faster_rcnn, 1)])
def test_a_step_repeats_bit_for_bit_on_busy_cores(model, batch_size, busy_cores, tmp_path):
    pipeline = model(tmp_path)
    config = pipeline.train_config
    config.batch_size = batch_size
    detector = adapters.detector_of(model_builder.build(pipeline.model, True))
    optimizer, _ = optimizer_builder.build(config.optimizer)
    optimizer.create_slots(detector.trainable_variables)
    options = step.StepOptions.from_config(config, "CPU", tf.float32)
    update = step.TrainingStep(detector, optimizer, detector.trainable_variables, options)
    batches = feed.Feed(pipeline, detector, Devices(), step=0)
    update.trace(batches.element_spec)
    variables = [*detector.variables, *optimizer.variables()]
    batch, start = batches.next(), [variable.numpy() for variable in variables]

    def state():
        return np.concatenate([np.ravel(variable) for variable in variables]).tobytes()

    def from_the_start():
        for variable, value in zip(variables, start, strict=True):
            variable.assign(value)
        update(batch, 0, tf.constant(0.01))
        return state()

    nodes = executed_nodes(from_the_start)
    before = state()
    busy_cores()
    assert [from_the_start() == before for _ in range(5)] == [True] * 5

    # The threads may have been lucky. These ops would leave the order to them.
    types = {node.op for node in nodes if "AddN" not in node.op or node.attr["N"].i > 2}
    assert "ResourceApplyAdam" in types
    assert not types & {"AddN", "_MklAddN", "TemporaryVariable", "CropAndResizeGradImage"}


def test_terms_are_added_from_first_to_last_whichever_is_still_in_use():
    @tf.function(autograph=False)
    def total(big, minus_big):
        # 1 is lost if it meets a big term before those have cancelled. AddN would start with it.
        return tf.add_n([big, minus_big, tf.exp(big + minus_big)])

    terms = tf.constant([1e9, 1e9]), tf.constant([-1e9, -1e9])
    with fixed_order.tracing():
        traced = total.get_concrete_function(*terms)
    with fixed_order.running():
        assert traced(*terms).numpy().tolist() == [1, 1]


@pytest.mark.parametrize("setting", [None, True, False])
def test_the_users_optimizer_setting_comes_back(setting):
    name = "arithmetic_optimization"
    tf.config.optimizer.set_experimental_options({name: setting})
    try:
        with fixed_order.running():
            pass
        assert tf.config.optimizer.get_experimental_options().get(name) is setting
    finally:
        tf.config.optimizer.set_experimental_options({name: None})


@pytest.mark.parametrize("method", ["bilinear", "nearest"])
def test_the_gradient_of_crops_is_tensorflows(method):
    def gradient(images, boxes, sources, upstream):
        with tf.GradientTape() as tape:
            tape.watch(images)
            crops = tf.image.crop_and_resize(
                images, boxes, sources, tf.shape(upstream)[1:3], method
            )
        return tape.gradient(crops, images, upstream)

    specs = [tf.TensorSpec([None] * 4), tf.TensorSpec([None, 4]), tf.TensorSpec([None], tf.int32)]
    with fixed_order.tracing():
        traced = tf.function(gradient, autograph=False).get_concrete_function(*specs, specs[0])
    assert "SparseMatrixMatMul" in {op.type for op in traced.graph.get_operations()}

    random = np.random.default_rng(0)
    # Whole, empty and outside; then any, of which many are flipped or cross the border.
    boxes = [[0, 0, 1, 1], [0, 0, 0, 0], [2, 2, 3, 3], *random.uniform(-0.3, 1.3, [40, 4])]
    for count, size, height in (43, (5, 3), 9), (43, (1, 2), 9), (5, (2, 1), 1), (0, (2, 2), 9):
        arguments = (
            tf.zeros([3, height, 6, 5]),
            tf.constant(np.float32(boxes)[:count]),
            tf.constant(random.integers(3, size=count), tf.int32),
            tf.constant(random.normal(size=[count, *size, 5]), tf.float32),
        )
        np.testing.assert_allclose(traced(*arguments), gradient(*arguments), atol=1e-5)
