import numpy as np
import pytest
import tensorflow as tf

from object_detection.checkpoints import finding
from object_detection.core.errors import InputError, RunError
from object_detection.engine import hardware
from object_detection.engine.training import devices, failures, memory, step


def test_a_huge_rate_ends_the_run_and_reaches_no_checkpoint(
    train, configured, toys, saved, tmp_path
):
    rate = "momentum_optimizer { learning_rate { constant_learning_rate { learning_rate: 1e6 } } }"
    with pytest.raises(FloatingPointError, match=r"step \d+: .*Loss/box_loss.*rate.*1e\+06"):
        train(
            configured(f"optimizer {{ {rate} }} num_steps: 50"),
            toys.FrozenRegressor,
            checkpoint_every_n=1,
        )
    prefixes = finding.in_folder(str(tmp_path / "run"))
    assert len(prefixes) > 1
    for prefix in prefixes:
        assert all(np.isfinite(value).all() for value in saved(prefix).values())


def test_a_gradient_that_is_not_finite_is_named_although_the_loss_is(walk, toys, saved, tmp_path):
    class Cusp(toys.Walker):
        def training_loss(self):
            return 1e-30 * tf.sqrt(tf.abs(self.position - 2)) - self.position

    with pytest.raises(InputError, match=r"step 3: the gradient of bias .*Loss/walk"):
        walk(model=Cusp, checkpoint_every_n=1)
    assert saved(tmp_path / "run")["model/position"] == 2


def test_a_statistic_that_is_not_finite_is_not_saved(walk, toys, saved, tmp_path):
    class Overflowing(toys.Walker):
        def make_variables(self):
            super().make_variables()
            self.variance = tf.Variable(1.0, trainable=False, name="moving_variance")

        def training_loss(self):
            self.variance.assign(self.variance * 1e15)
            return -self.position

    with pytest.raises(InputError, match="by step 3: moving_variance is not finite"):
        walk(model=Overflowing, checkpoint_every_n=1)
    assert saved(tmp_path / "run")["step"] == 2


@pytest.mark.parametrize(("batch_size", "valid"), [(3, "2 or 4"), (1, "2")])
def test_a_batch_that_two_devices_cannot_share_stops(walk, tmp_path, batch_size, valid):
    with (
        tf.distribute.MirroredStrategy(["/cpu:0", "/cpu:1"]).scope(),
        pytest.raises(InputError, match=f"2 devices.\n.*Set it to {valid}, or use fewer devices"),
    ):
        walk(f"batch_size: {batch_size}")
    assert not (tmp_path / "run").exists()


def test_all_faults_of_a_config_are_reported_together(walk):
    with pytest.raises(InputError) as caught:
        walk('num_steps: 0 gradient_clipping {} freeze_variables: "*bias"')
    for words in ("num_steps", "gradient_clipping", "not a regular expression"):
        assert words in str(caught.value)


def test_num_workers_without_a_cluster_trains_here(monkeypatch, caplog):
    monkeypatch.delenv("TF_CONFIG", raising=False)
    assert type(devices.choose_strategy(num_workers=2)) is tf.distribute.MirroredStrategy
    assert "--num_workers=2 counts machines" in caplog.text


@pytest.mark.parametrize("text", ["{'cluster'", '{"cluster": {"worker": ["a:1", "b:1"]}}', "[]"])
def test_a_bad_cluster_description_stops(monkeypatch, text):
    monkeypatch.setenv("TF_CONFIG", text)
    with pytest.raises(InputError, match="TF_CONFIG"):
        devices.choose_strategy()


@pytest.mark.parametrize("kind", [ValueError, ImportError, OSError])
@pytest.mark.parametrize(
    ("installed", "words"),
    [
        ({"tensorflow-tpu": "2.20.0"}, "TensorFlow found no TPU: no mine"),
        ({}, "This build of TensorFlow has no TPU support.\n.*install tensorflow-tpu"),
    ],
)
def test_use_tpu_goes_to_tensorflow_and_explains_its_refusal(monkeypatch, kind, installed, words):
    def refuse(name):
        raise kind(f"no {name}")

    monkeypatch.setattr(tf.distribute.cluster_resolver.TPUClusterResolver, "connect", refuse)
    monkeypatch.setattr("object_detection.engine.hardware.version_of", installed.get)
    with pytest.raises(InputError, match=f"--use_tpu: {words}"):
        devices.choose_strategy(use_tpu=True, tpu_name="mine")


def test_running_out_of_memory_names_a_batch_size_to_try(walk, monkeypatch):
    def exhaust(*_):
        raise tf.errors.ResourceExhaustedError(None, None, "OOM when allocating tensor")

    monkeypatch.setattr(step.TrainingStep, "__call__", exhaust)
    with pytest.raises(
        InputError, match=r"batch_size 12, with images of 64x64.\n.*batch_size: 6\."
    ):
        walk("batch_size: 12")


def test_a_full_disk_is_not_taken_for_a_full_memory():
    batch = failures.BatchLayout(8, None)
    with pytest.raises(RunError, match="No space"), failures.explaining_exhaustion(batch):
        raise tf.errors.ResourceExhaustedError(None, None, "events; No space left on device")


def test_a_step_too_large_for_the_machine_is_announced(monkeypatch, caplog):
    network = tf.function(
        lambda x: tf.nn.conv2d(x, tf.ones([1, 1, 3, 100]), 1, "SAME"), autograph=False
    )
    graph = network.get_concrete_function(tf.TensorSpec([40, 500, 500, 3])).graph  # 4 GB.
    for gigabytes, warnings in [(5, 0), (2, 1)]:
        monkeypatch.setattr(memory, "of_machine", lambda size=gigabytes: size * 10**9)
        failures.warn_if_memory_is_short(
            memory.of_step(graph), failures.BatchLayout(40, (500, 500))
        )
        assert len(caplog.records) == warnings
    assert "needs about 4 GB" in caplog.text and "Try batch_size: 10." in caplog.text


def test_training_says_once_why_a_gpu_is_unused(walk, monkeypatch, caplog):
    obstacle = hardware.Obstacle("It has no driver.", "Install one.")
    monkeypatch.setattr(hardware, "unused_gpu", lambda: obstacle)
    hardware.warn_once_of_unused_gpu.cache_clear()
    for steps in 1, 2:
        walk(f"num_steps: {steps}")
    assert caplog.text.count("It has no driver.\n  Fix: Install one.") == 1
