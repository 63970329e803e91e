"""The public training and evaluation calls, on the tiny SSD of `object_detection.testing`."""

import json
import shutil

import numpy as np
import pytest
import tensorflow as tf
import tf_keras

from object_detection import inputs, model_lib_v2, testing
from object_detection.builders import model_builder
from object_detection.protos import train_pb2
from object_detection.utils import config_util

MAP_50 = "DetectionBoxes_Precision/mAP@.50IOU"
STEPS = 60


def two_cpus():
    return tf.distribute.MirroredStrategy(testing.use_virtual_cpus(2))


def write(pipeline, folder):
    config_util.save_pipeline_config(pipeline, folder)
    return str(folder / "pipeline.config")


def scalars(folder):
    """{step: {tag: value}}, as TensorBoard would show them."""
    found = {}
    for path in sorted(folder.glob("events.out.*")):
        for record in tf.data.TFRecordDataset(str(path)).as_numpy_iterator():
            event = tf.compat.v1.Event.FromString(record)
            for value in event.summary.value:
                if value.tensor.dtype == tf.float32.as_datatype_enum:
                    found.setdefault(event.step, {})[value.tag] = float(
                        tf.make_ndarray(value.tensor)
                    )
    return found


def weights(checkpoint):
    reader = tf.train.load_checkpoint(str(checkpoint))
    keys = sorted(key for key in reader.get_variable_to_shape_map() if key.startswith("model/"))
    return np.concatenate([np.ravel(reader.get_tensor(key)) for key in keys if "SLOT" not in key])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run that was evaluated as it trained, on 7 images in batches of 2."""
    folder = tmp_path_factory.mktemp("run")
    pipeline = testing.tiny_pipeline(folder / "data", val_images=7)
    pipeline.eval_config.batch_size = 2
    reports = []
    model_lib_v2.train_loop(
        write(pipeline, folder / "data"),
        folder,
        config_override="train_config { seed: 3 evaluation {} }",
        train_steps=STEPS,
        checkpoint_every_n=STEPS // 2,
        save_final_config=True,
        performance_summary_exporter=lambda *report: reports.append(report),
        learning_rate=0.005,
    )
    (folder / "reports.json").write_text(json.dumps(reports))
    return folder


@pytest.fixture
def configs(run):
    return config_util.get_configs_from_pipeline_file(run / "pipeline.config")


def test_train_loop_applies_overrides_and_reports_its_speed(run, configs):
    assert configs["train_config"].num_steps == STEPS
    last = scalars(run / "train")[STEPS]
    assert last["learning_rate"] == pytest.approx(0.005)
    terms = [
        last[f"Loss/{name}_loss"] for name in ("localization", "classification", "regularization")
    ]
    assert last["Loss/total_loss"] == pytest.approx(sum(terms))
    [[report, precision]] = json.loads((run / "reports.json").read_text())
    assert precision == "fp32" and report["last_batch_loss"] == last["Loss/total_loss"]
    assert (
        report["steps_per_sec_max"] >= max(report["steps_per_sec"], report["steps_per_sec_p50"]) > 0
    )


def test_one_update_on_two_cpus_equals_the_update_on_one(run, configs, same_boxes, tmp_path):
    pipeline = same_boxes(config_util.create_pipeline_proto_from_configs(configs))
    pipeline.model.ssd.freeze_batchnorm = True
    config = pipeline.train_config
    config.ClearField("evaluation")
    config.fine_tune_checkpoint, config.fine_tune_checkpoint_type = str(run), "full"
    config.optimizer.momentum_optimizer.learning_rate.constant_learning_rate.learning_rate = 0.01
    path = write(pipeline, tmp_path)

    model_lib_v2.train_loop(path, tmp_path / "one", train_steps=1)
    with two_cpus().scope():
        model_lib_v2.train_loop(path, tmp_path / "two", train_steps=1)

    one, two = (weights(tmp_path / name) - weights(run) for name in ("one", "two"))
    assert np.linalg.norm(one - two) < 1e-3 * np.linalg.norm(one)
    losses = [scalars(tmp_path / name / "train")[1]["Loss/total_loss"] for name in ("one", "two")]
    assert losses[0] == pytest.approx(losses[1], rel=1e-5)


def test_evaluation_during_training_equals_a_separate_one_on_one_cpu_or_two(run, tmp_path):
    during = scalars(run / "eval")
    assert list(during) == [STEPS // 2, STEPS]
    assert 0 < during[STEPS][MAP_50] < 1 and during[STEPS]["Loss/total_loss"] > 0

    # With no timeout, these return only because the run is finished.
    options = {"checkpoint_dir": run, "timeout": None}
    model_lib_v2.eval_continuously(run / "pipeline.config", model_dir=tmp_path / "one", **options)
    with two_cpus().scope():
        model_lib_v2.eval_continuously(
            run / "pipeline.config", model_dir=tmp_path / "two", **options
        )

    for name in ("one", "two"):
        assert scalars(tmp_path / name / "eval") == {STEPS: pytest.approx(during[STEPS], abs=1e-5)}


def test_eager_eval_loop_scores_a_restored_model(run, configs):
    model = model_builder.build(configs["model"], is_training=False)
    version = train_pb2.CheckpointVersion.V2
    model_lib_v2.load_fine_tune_checkpoint(model, str(run), "full", version, True, None, True)
    configs["eval_input_config"].drop_remainder = False
    dataset = inputs.eval_input(
        configs["eval_config"], configs["eval_input_config"], configs["model"], model
    )
    metrics = model_lib_v2.eager_eval_loop(model, configs, dataset)
    assert metrics == pytest.approx(scalars(run / "eval")[STEPS], abs=1e-5)


def test_eager_train_step_clips_the_update_and_leaves_the_step(configs):
    model = model_builder.build(configs["model"], is_training=True)
    dataset = inputs.train_input(
        configs["train_config"], configs["train_input_config"], configs["model"], model
    )
    before = [variable.numpy() for variable in model.trainable_variables]
    step, optimizer = tf.Variable(5), tf_keras.optimizers.legacy.SGD(2.0)

    losses = model_lib_v2.eager_train_step(
        model, *next(iter(dataset)), True, optimizer, step, clip_gradients_value=0.1, num_replicas=2
    )

    moves = [v.numpy() - old for v, old in zip(model.trainable_variables, before, strict=True)]
    assert tf.linalg.global_norm(moves).numpy() == pytest.approx(2 * 0.1, rel=1e-3)
    assert step.numpy() == 5
    total = losses.pop("Loss/total_loss")
    assert len(losses) == 3 and total.numpy() == pytest.approx(sum(losses.values()).numpy())


def test_the_function_map_is_read_at_each_call(run, monkeypatch, tmp_path):
    def refuse(*, model_config, is_training):
        raise NotImplementedError(f"{model_config.ssd.num_classes} {is_training}")

    monkeypatch.setitem(model_lib_v2.MODEL_BUILD_UTIL_MAP, "detection_model_fn_base", refuse)
    with pytest.raises(NotImplementedError, match="5 True"):
        model_lib_v2.train_loop(run / "pipeline.config", tmp_path, num_classes=5)
    with pytest.raises(NotImplementedError, match="3 False"):
        model_lib_v2.eval_continuously(run / "pipeline.config", checkpoint_dir=run)


def test_a_changed_number_of_classes_stops_a_resumed_run(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "copy")
    before = {path: path.stat().st_mtime_ns for path in copy.rglob("*")}
    with pytest.raises(ValueError, match=r"(?s)a run of another model.*empty folder"):
        model_lib_v2.train_loop(run / "pipeline.config", copy, train_steps=99, num_classes=4)
    assert {path: path.stat().st_mtime_ns for path in copy.rglob("*")} == before
