"""The second virtual CPU stands in for a GPU."""

import errno
import json

import filelock
import pytest
import tensorflow as tf

from object_detection.cli.main import main
from object_detection.engine import hardware, installation
from object_detection.engine.training import precision, step
from object_detection.testing import agreement


@pytest.fixture(autouse=True)
def plain_machine(monkeypatch, tmp_path):
    monkeypatch.setattr(hardware, "unused_gpu", lambda: None)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def doctor(capsys):
    def run(*flags):
        status = main(["doctor", *flags])
        printed = capsys.readouterr().out
        return status, json.loads(printed) if "--json" in flags else printed

    return run


@pytest.fixture
def without_trials(monkeypatch):
    monkeypatch.setattr(agreement, "models", list)


@pytest.fixture
def second_device(monkeypatch):
    """Leaves one family, and passes its total loss on CPU:1 through a function."""

    def spoil(change):
        def losses_of(detector, *arguments, original=step.losses_of):
            losses = original(detector, *arguments)
            if detector.variables[0].device.endswith("CPU:1"):
                losses[step.TOTAL_LOSS] = change(losses[step.TOTAL_LOSS])
            return losses

        monkeypatch.setattr(agreement, "models", lambda: ["yolo"])
        monkeypatch.setattr(step, "losses_of", losses_of)

    return spoil


def test_every_family_gives_the_same_losses_on_both_devices(doctor, tmp_path):
    status, report = doctor("--json")
    assert (status, report["ok"], report["faults"]) == (0, True, [])
    assert report["versions"]["tensorflow"] == tf.__version__
    assert [device["name"] for device in report["devices"]] == ["CPU:0", "CPU:1"]
    losses = {(trial["model"], trial["device"]): trial["losses"] for trial in report["trials"]}
    for model in "ssd_masks", "mask_rcnn", "center_net_keypoints", "yolo", "d_fine":
        first, _, last = losses[model, "CPU:0"]
        assert last < 0.97 * first  # Or a device that does not learn would pass.
        assert losses[model, "CPU:1"] == pytest.approx(losses[model, "CPU:0"], rel=1e-3)
    assert not list(tmp_path.iterdir())


def test_a_device_whose_losses_differ_gives_status_1(doctor, second_device):
    second_device(lambda loss: loss + 1)
    status, printed = doctor()
    [first], [second] = (
        [line for line in printed.splitlines() if line.startswith("yolo") and name in line]
        for name in ("CPU:0", "CPU:1")
    )
    assert status == 1 and first.endswith("ok") and "DIFFERS" in second
    assert "Training goes wrong on CPU:1." in printed


def test_a_device_whose_gradients_are_half_as_large_gives_status_1(doctor, second_device):
    second_device(lambda loss: (loss + tf.stop_gradient(loss)) / 2)
    status, report = doctor("--json")
    sound, spoilt = report["trials"]
    assert spoilt["losses"][0] == pytest.approx(sound["losses"][0])
    assert (status, report["ok"], sound["ok"], spoilt["ok"]) == (1, False, True, False)


def test_an_error_on_a_device_is_shown_and_gives_status_1(doctor, second_device):
    def fail(loss):
        raise tf.errors.InternalError(None, None, "No kernel image")

    second_device(fail)
    status, printed = doctor()
    assert status == 1 and "FAILED" in printed and "error on CPU:1: No kernel image" in printed


@pytest.mark.parametrize(
    ("device", "dtype", "losses", "ok"),
    [
        ("GPU:0", tf.float32, [10, 9.05], True),
        ("GPU:0", tf.float32, [10, 9.2], False),
        ("GPU:0", tf.float16, [10, 9.2], True),
        ("GPU:0", tf.float16, [10, 10], False),
        ("GPU:0", tf.bfloat16, [10, float("nan")], False),
    ],
)
def test_half_precision_may_differ_more_but_must_learn(device, dtype, losses, ok):
    assert agreement.Trial("ssd", device, dtype, losses, expected=[10, 9]).ok == ok


@pytest.mark.parametrize("losses", [[10, 10], [10, float("nan")], [float("inf"), 1]])
def test_the_cpu_itself_must_lower_a_finite_loss(losses):
    assert not agreement.Trial("ssd", "CPU:0", tf.float32, losses, losses).ok


def test_a_gpu_is_also_tried_in_the_half_type_that_training_would_use(monkeypatch):
    monkeypatch.setattr(precision.hardware, "gpus", lambda: [hardware.Gpu("Tesla T4", (7, 5))])
    assert agreement.setups(["CPU:0", "GPU:0"]) == [("GPU:0", tf.float32), ("GPU:0", tf.float16)]


def test_a_gpu_is_listed_with_its_name_and_memory(doctor, without_trials, monkeypatch):
    monkeypatch.setattr(hardware, "gpus", lambda: [hardware.Gpu("Tesla T4", (7, 5))])
    monkeypatch.setattr(hardware, "device_memory", lambda kind: [14_600_000_000])
    assert "GPU:0   Tesla T4, compute capability 7.5  14.6 GB" in doctor()[1]


@pytest.mark.parametrize(("is_fault", "word"), [(True, "Fault"), (False, "Note")])
def test_an_unused_gpu_gives_status_1_unless_it_is_hidden_on_purpose(
    doctor, without_trials, monkeypatch, is_fault, word
):
    monkeypatch.setattr(hardware, "unused_gpu", lambda: hardware.Obstacle("No.", "Do.", is_fault))
    status, printed = doctor()
    assert status == is_fault and f"{word}: No.\n  Fix: Do." in printed


def test_s3_is_a_note_but_a_fault_as_the_model_dir(doctor, without_trials, monkeypatch):
    monkeypatch.setattr(tf.io.gfile, "get_registered_schemes", lambda: ["", "gs"])
    status, report = doctor("--json")
    assert status == 0 and "s3://" in str(report["notes"]) and "gs://" not in str(report["notes"])
    status, report = doctor("--json", "--model_dir", "s3://bucket/run")
    assert status == 1 and "s3://" in str(report["faults"]) and "s3://" not in str(report["notes"])


def test_a_file_system_without_locks_is_named(monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise OSError(errno.ENOLCK, "No locks available")

    assert "no locks" not in str(installation.obstacles("new/run"))
    monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
    assert "new/run has no locks" in str(installation.obstacles("new/run"))
    assert not list(tmp_path.iterdir())


def test_a_model_dir_below_a_file_and_a_tf_keras_of_another_release_are_faults(
    monkeypatch, tmp_path
):
    (tmp_path / "file").touch()
    monkeypatch.setattr(hardware, "version_of", {"tf_keras": "2.2.0"}.get)
    keras, folder = (o for o in installation.obstacles("file/run") if o.is_fault)
    assert "tf_keras 2.2.0" in keras.problem and "cannot be written to file/run" in folder.problem
