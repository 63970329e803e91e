"""What one update does, for each setting that changes it."""

import numpy as np
import pytest
import tensorflow as tf
import tf_keras

from object_detection import testing
from object_detection.core.errors import InputError
from object_detection.engine.training import precision, step
from object_detection.protos import train_pb2

DESCENT = """optimizer { momentum_optimizer {
  learning_rate { constant_learning_rate { learning_rate: 0.1 } }
} }"""
TWO_CPUS = ["/cpu:0", "/cpu:1"]


@pytest.fixture
def graphs(monkeypatch):
    """The graph of each training step that is traced."""
    found = []

    def trace(update, spec, original=step.TrainingStep.trace):
        found.append(original(update, spec))
        return found[-1]

    monkeypatch.setattr(step.TrainingStep, "trace", trace)
    return found


def operations(graph, *types):
    return [operation for operation in graph.get_operations() if operation.type in types]


@pytest.fixture
def update(train, saved, tmp_path):
    """How training moves the model's variables, as one vector."""

    def run(pipeline, folder, *model):
        train(pipeline, *model, folder=folder)
        first, last = saved(tmp_path / folder / "ckpt-1"), saved(tmp_path / folder)
        keys = [key for key in first if key.startswith("model/") and "SLOT" not in key]
        return np.concatenate([np.ravel(last[key] - first[key]) for key in keys])

    return run


def test_frozen_variables_stay_bit_for_bit_and_cost_no_gradients(
    train, configured, saved, graphs, tmp_path, caplog
):
    train(
        configured(
            'num_steps: 3 freeze_variables: "FeatureExtractor" optimizer { weight_decay {} }'
        )
    )
    first, last = saved(tmp_path / "run/ckpt-1"), saved(tmp_path / "run")
    keys = [key for key in first if key.startswith("model/")]
    frozen = [key for key in keys if "_feature_extractor" in key]
    assert any("moving_mean" in key for key in frozen)
    for key in keys:
        assert np.array_equal(first[key], last[key]) == (key in frozen), key

    trained = sum(key.endswith("optimizer/m") for key in keys)
    count = sum("moving_" not in key for key in frozen)
    assert f"Variables: {trained} train" in caplog.text and f"{count} frozen" in caplog.text
    kernels = sum(key.endswith("kernel") for key in keys if key not in frozen)
    assert f"{kernels} with weight decay 0.01, {trained - kernels} without" in caplog.text
    assert len(operations(graphs[0], "Conv2DBackpropFilter")) == kernels
    assert not operations(graphs[0], "DepthwiseConv2dNativeBackpropInput")


def test_a_pattern_that_matches_nothing_stops_and_shows_real_names(train, configured):
    with pytest.raises(InputError, match=r'(?s)mean "FeatureExtractor".*\n +FeatureExtractor/Mob'):
        train(configured('freeze_variables: ".*FeatureExtracter.*"'))


def test_only_the_listed_variables_of_a_users_model_move(train, configured, toys, saved, tmp_path):
    train(configured('update_trainable_variables: "head" freeze_variables: "bias"'), toys.Regressor)
    first, last = saved(tmp_path / "run/ckpt-1"), saved(tmp_path / "run")
    weights = [key for key in first if key.startswith("model/") and "SLOT" not in key]
    assert [key for key in weights if (first[key] != last[key]).any()] == ["model/head/kernel"]


def test_the_bias_multiplier_scales_the_gradient(walk, saved, tmp_path):
    walk("bias_grad_multiplier: 2")
    assert saved(tmp_path / "run")["model/position"] == 8


def test_clipping_acts_on_the_sum_of_the_replicas(walk, saved, tmp_path):
    # Each replica's share of the gradient, 0.5, is within the limit.
    with tf.distribute.MirroredStrategy(TWO_CPUS).scope():
        walk("gradient_clipping_by_norm: 0.75")
    assert saved(tmp_path / "run")["model/position"] == 3


def test_a_users_model_sees_the_step(walk, toys, saved, tmp_path):
    class Accelerating(toys.Walker):
        def training_loss(self):
            return -self.position * tf.cast(self.training_step, tf.float32)

    walk("gradient_accumulation_steps: 2", model=Accelerating)
    assert saved(tmp_path / "run")["model/position"] == 0 + 1 + 2 + 3


def test_two_accumulated_half_batches_equal_one_full_batch(update, configured, same_boxes):
    def pipeline(parts):
        result = configured(f"{DESCENT} num_steps: 2 gradient_accumulation_steps: {parts}")
        result.model.ssd.freeze_batchnorm = True
        return same_boxes(result)

    whole, halves = update(pipeline(1), "whole"), update(pipeline(2), "halves")
    assert np.linalg.norm(whole - halves) < 1e-4 * np.linalg.norm(whole)


def test_accumulation_on_two_replicas_with_loss_scaling_and_xla(update, configured, toys):
    plain = update(configured(DESCENT), "plain", toys.FrozenRegressor)
    settings = f"{DESCENT} gradient_accumulation_steps: 2 precision: FLOAT16 use_xla: true"
    with tf.distribute.MirroredStrategy(TWO_CPUS).scope():
        spread = update(configured(settings), "spread", toys.FrozenRegressor)
    assert np.linalg.norm(plain - spread) < 1e-4 * np.linalg.norm(plain)


def test_synchronised_batch_norm_makes_two_replicas_act_as_one_even_if_xla_is_asked_for(
    update, configured, same_boxes, caplog
):
    pipeline = same_boxes(configured(f"{DESCENT} num_steps: 1 sync_batch_norm: true"))
    one = update(pipeline, "one")
    pipeline.train_config.use_xla = True
    with tf.distribute.MirroredStrategy(TWO_CPUS).scope():
        two = update(pipeline, "two")
    assert caplog.text.count("use_xla has no effect") == 1
    assert np.linalg.norm(one - two) < 0.01 * np.linalg.norm(one)


@pytest.mark.parametrize("name", ["BFLOAT16", "FLOAT16"])
def test_a_tiny_model_learns_in_half_precision(train, configured, graphs, name):
    settings = f"""precision: {name} num_steps: 120 evaluation {{}} optimizer {{ adam_optimizer {{
        learning_rate {{ cosine_decay_learning_rate {{
          learning_rate_base: 0.01 total_steps: 120 warmup_steps: 5 }} }} }} }}"""
    pipeline = configured(settings)
    pipeline.eval_input_reader[0].tf_record_input_reader.CopyFrom(
        pipeline.train_input_reader.tf_record_input_reader
    )
    outcome = train(pipeline)

    convolutions = operations(graphs[0], "Conv2D", "DepthwiseConv2dNative", "Conv2DBackpropFilter")
    assert {operation.outputs[0].dtype.name for operation in convolutions} == {name.lower()}
    in_losses = operations(graphs[0], "Sigmoid", "Log1p", "Softplus", "Exp", "L2Loss")
    assert {operation.outputs[0].dtype for operation in in_losses} == {tf.float32}
    assert outcome.metrics["DetectionBoxes_Precision/mAP@.50IOU"] > 0.5


def test_float16_skips_updates_until_the_gradient_fits_and_resumes_its_scale(
    walk, toys, saved, tmp_path
):
    class Steep(toys.Walker):
        def training_loss(self):
            return 4 * tf.cast(-tf.cast(self.position, tf.float16), tf.float32)

    # float16 holds 4 * 2**13, but not 4 * 2**14 or 4 * 2**15.
    for steps in 1, 4:
        outcome = walk(f"precision: FLOAT16 num_steps: {steps}", model=Steep)
    last = saved(tmp_path / "run")
    assert (last["model/position"], last["optimizer/iter"]) == (8, 2)
    assert outcome.metrics["loss_scale"] == 2**13


def test_the_loss_scale_doubles_when_calm_and_gives_up_at_1():
    scale = precision.LossScale()
    scale.state.assign([1.0, 1999.0])
    assert scale.adapt(True) and scale.value == 2
    assert scale.adapt(False) and scale.value == 1
    assert not scale.adapt(False)


def test_use_bfloat16_is_honoured_only_where_it_is_faster():
    config, depthwise = train_pb2.TrainConfig(use_bfloat16=True), [tf.Variable(0, name="depthwise")]
    assert precision.choose(config, "TPU", depthwise)[0] == tf.bfloat16
    dtype, reason = precision.choose(config, "CPU", depthwise)
    assert dtype == tf.float32 and "precision: BFLOAT16 forces it" in reason
    config.precision = train_pb2.FLOAT32
    assert precision.choose(config, "TPU", depthwise)[0] == tf.float32


@pytest.mark.parametrize(
    ("capabilities", "dtype"),
    [
        ([(6, 0)], tf.float32),
        ([(7, 0)], tf.float16),
        ([(7, 5)], tf.float16),
        ([(8, 0)], tf.bfloat16),
        ([(8, 9), (7, 5)], tf.float16),
        ([None], tf.float32),
    ],
)
def test_use_bfloat16_gives_the_half_type_that_all_gpus_have(monkeypatch, capabilities, dtype):
    details = [{"compute_capability": value} if value else {} for value in capabilities]
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: range(len(details)))
    monkeypatch.setattr(tf.config.experimental, "get_device_details", details.__getitem__)
    assert precision.choose(train_pb2.TrainConfig(use_bfloat16=True), "GPU", [])[0] == dtype
    assert precision.choose(train_pb2.TrainConfig(), "GPU", [])[0] == tf.float32


def test_a_users_model_gets_a_loss_scale_only_if_float16_is_forced(walk, monkeypatch):
    monkeypatch.setattr(precision, "fastest_on", lambda *_: tf.float16)
    assert walk("use_bfloat16: true").dtype == tf.float32


def test_a_run_resumes_when_it_moves_to_a_device_with_float16_and_back(walk, saved, tmp_path):
    for steps, name in enumerate(["FLOAT32", "FLOAT16", "FLOAT32"], 1):
        walk(f"num_steps: {steps} precision: {name}")
        assert saved(tmp_path / "run")["model/position"] == steps


@pytest.mark.parametrize("family", ["ssd", "center_net", "yolo"])
def test_the_step_is_static_traced_once_and_compiles_with_xla(
    family, train, configured, graphs, monkeypatch
):
    traces, pipeline = [], configured(f"{DESCENT} num_steps: 1")
    pipeline.model.CopyFrom(testing.tiny_model_config(family))

    def counted(*arguments, original=step.losses_of):
        traces.append(tf.distribute.has_strategy())
        return original(*arguments)

    monkeypatch.setattr(step, "losses_of", counted)
    with tf.distribute.MirroredStrategy(["/cpu:0"]).scope():
        plain = train(pipeline, folder="plain")
    assert traces == [False]  # One device needs no strategy.

    pipeline.train_config.use_xla = True
    compiled = train(pipeline, folder="compiled")
    for tag in ("Loss/total_loss", "gradient_norm"):
        assert compiled.metrics[tag] == pytest.approx(plain.metrics[tag], rel=0.01)
    assert not operations(graphs[1], "EagerPyFunc", "PyFunc", "If", "StatelessIf", "While")
    # Batch norm's sixth output is a scratch buffer with no shape, and the tape makes zeros like it.
    scratch = {op.outputs[5].name for op in operations(graphs[1], "FusedBatchNormV3")}
    zeros = operations(graphs[1], "ZerosLike")
    scratch |= {op.outputs[0].name for op in zeros if op.inputs[0].name in scratch}
    outputs = [output for op in graphs[1].get_operations() for output in op.outputs]
    assert {output.name for output in outputs if not output.shape.is_fully_defined()} <= scratch


@pytest.mark.parametrize("family", ["detr", "rf_detr", "d_fine"])
def test_a_transformer_resumes_under_xla_on_two_devices_and_is_evaluated(
    family, train, configured, graphs
):
    """Its matching is a loop in the graph."""
    pipeline = configured(f"{DESCENT} num_steps: 1 gradient_clipping_by_norm: 0.1")
    pipeline.model.CopyFrom(testing.tiny_model_config(family))
    with tf.distribute.MirroredStrategy(TWO_CPUS).scope():
        train(pipeline)
        pipeline.train_config.num_steps, pipeline.train_config.use_xla = 2, True
        pipeline.train_config.evaluation.SetInParent()
        resumed = train(pipeline)
    assert resumed.step == 2 and 0 < resumed.metrics["gradient_norm"] < np.inf
    assert "DetectionBoxes_Precision/mAP" in resumed.metrics
    assert 0 < resumed.metrics["Loss/total_loss"] < np.inf  # The evaluation's.
    assert not operations(graphs[0], "EagerPyFunc", "PyFunc")


@pytest.mark.parametrize("parts", [1, 2])
def test_xla_runs_on_a_single_device_that_is_not_the_first(walk, saved, graphs, tmp_path, parts):
    with tf.distribute.MirroredStrategy(["/cpu:1"]).scope():
        walk(f"use_xla: true gradient_accumulation_steps: {parts}")
    assert saved(tmp_path / "run")["model/position"] == 4
    handles = [value for value in graphs[0].external_captures if value.dtype == tf.resource]
    assert {handle.device[-5:] for handle in handles} == {"CPU:1"}


def test_xla_gives_way_to_a_users_synchronised_norm(update, configured, toys, caplog):
    class Synchronised(toys.Regressor):
        def make_variables(self):
            super().make_variables()
            self.norm = tf_keras.layers.BatchNormalization(synchronized=True)

    pipeline = configured(f"{DESCENT} num_steps: 1 use_xla: true")
    one = update(pipeline, "one", Synchronised)
    assert "use_xla" not in caplog.text
    with tf.distribute.MirroredStrategy(TWO_CPUS).scope():
        two = update(pipeline, "two", Synchronised)
    assert "use_xla has no effect" in caplog.text
    assert np.linalg.norm(one - two) < 0.01 * np.linalg.norm(one)


def test_xla_is_refused_for_a_second_stage(train, configured):
    pipeline = configured("use_xla: true")
    pipeline.model.CopyFrom(testing.tiny_model_config("faster_rcnn"))
    with pytest.raises(InputError, match=r"use_xla.*second stage"):
        train(pipeline)
