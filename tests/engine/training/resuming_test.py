"""What a run leaves in its folder, and how it goes on from there."""

import errno
import os
import shutil
import signal

import numpy as np
import pytest
import tensorflow as tf

from object_detection.checkpoints import finding
from object_detection.core.errors import InputError, RunError
from object_detection.engine.run_folder import RunFolder
from object_detection.engine.training import progress

MOMENTUM = "optimizer { momentum_optimizer { momentum_optimizer_value: 0.5 } }"
AVERAGED = "optimizer { use_moving_average: true }"
MOMENTUM_SLOT = "model/position/.OPTIMIZER_SLOT/optimizer/momentum"
AVERAGE_SLOT = "model/position/.OPTIMIZER_SLOT/optimizer/average"


def names(folder):
    return [os.path.basename(prefix) for prefix in finding.in_folder(str(folder))]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def at_step(monkeypatch):
    """Calls a function right after a step."""

    def arrange(wanted, action):
        def show(display, step, last_step):
            if step == wanted:
                action()

        monkeypatch.setattr(progress.Display, "show", show)

    return arrange


def test_checkpoints_count_saves_and_the_last_step_is_saved(walk, saved, tmp_path):
    run = tmp_path / "run"
    walk("num_steps: 5", checkpoint_every_n=2)
    assert [saved(run / f"ckpt-{n}")["step"] for n in (1, 2, 3, 4)] == [0, 2, 4, 5]
    assert {key.split("/")[0] for key in saved(run)} == {
        *("step", "model", "optimizer", "save_counter")
    }

    walk("num_steps: 7", checkpoint_every_n=2, checkpoint_max_to_keep=3)
    assert names(run) == ["ckpt-6", "ckpt-5", "ckpt-4"]
    last = saved(run)
    assert (last["model/position"], last["optimizer/iter"], last["save_counter"]) == (7, 7, 6)
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(), run, max_to_keep=3)
    assert [os.path.basename(path) for path in manager.checkpoints] == names(run)[::-1]
    assert not (run / "pipeline.config").exists()


def test_a_finished_run_is_left_as_it_is(walk, tmp_path, caplog):
    walk()
    before = contents(tmp_path / "run")
    assert walk().step == 4
    assert contents(tmp_path / "run") == before
    assert "at step 4 already" in caplog.text


def test_a_damaged_checkpoint_is_skipped_and_the_pretrained_one_is_not_needed(
    walk, saved, tmp_path, caplog
):
    walk(folder="pretrained")
    settings = f'{MOMENTUM} {AVERAGED} fine_tune_checkpoint: "{tmp_path.as_posix()}/pretrained"'
    walk(settings, checkpoint_every_n=2)
    unbroken = saved(tmp_path / "run")
    shutil.rmtree(tmp_path / "pretrained")
    os.truncate(tmp_path / "run/ckpt-3.data-00000-of-00001", 10)

    walk(settings, checkpoint_every_n=2)
    assert "ckpt-2, at step 2" in caplog.text
    assert saved(tmp_path / "run") == unbroken


def test_a_run_from_a_finished_one_starts_at_step_0(walk, saved, tmp_path):
    walk(MOMENTUM, folder="finished")
    start = saved(tmp_path / "finished")["model/position"]
    path = f"{tmp_path.as_posix()}/finished"
    walk(
        f'{MOMENTUM} num_steps: 1 fine_tune_checkpoint: "{path}" fine_tune_checkpoint_type: "full"'
    )
    first, last = saved(tmp_path / "run/ckpt-1"), saved(tmp_path / "run")
    assert (first["step"], first["model/position"], first[MOMENTUM_SLOT]) == (0, start, 0)
    assert (last["step"], last["model/position"]) == (1, start + 1)


def test_a_fine_tune_checkpoint_that_comes_too_late_gets_a_warning(walk, caplog):
    walk()
    walk('fine_tune_checkpoint: "zoo/ckpt-0"')
    assert "has changed to zoo/ckpt-0, but is not loaded" in caplog.text


def test_a_changed_optimizer_config_wins_and_keeps_the_state_that_fits(walk, saved, tmp_path):
    walk(f"{MOMENTUM} num_steps: 2")  # The velocity is 1, then 1.5.
    lower = "optimizer { momentum_optimizer { momentum_optimizer_value: 0.25 } }"
    walk(f"{lower} {AVERAGED} num_steps: 3")
    last = saved(tmp_path / "run")
    assert last["model/position"] == 2.5 + 1.375
    assert last[AVERAGE_SLOT] == pytest.approx(2.5 + 9 / 13 * 1.375)

    walk(f"{MOMENTUM} num_steps: 4")
    assert saved(tmp_path / "run")[MOMENTUM_SLOT] == 1 + 1.375 / 2


def test_another_models_run_or_a_pretrained_checkpoint_stops_with_the_folder_untouched(
    walk, toys, configured, tmp_path
):
    walk()
    pretrained = tf.train.Checkpoint(model=toys.Walker(configured().model, True))
    pretrained.save(str(tmp_path / "pretrained/ckpt"))
    before = contents(tmp_path)
    with pytest.raises(RuntimeError, match="a run of another model"):
        walk(model=toys.Regressor)
    with pytest.raises(RuntimeError, match="pretrained"):
        walk(folder="pretrained")
    assert contents(tmp_path) == before


def test_a_checkpoint_of_something_else_is_set_aside(walk, saved, tmp_path):
    stranger = tf.train.Checkpoint(model=tf.train.Checkpoint(other=tf.Variable(7)))
    stranger.save(str(tmp_path / "run/ckpt"))
    walk()
    assert saved(tmp_path / "run/foreign/ckpt-1")["model/other"] == 7
    assert saved(tmp_path / "run/ckpt-1")["step"] == 0


def test_a_full_disk_ends_the_run_and_costs_no_checkpoint(
    walk, saved, at_step, monkeypatch, tmp_path
):
    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    at_step(3, lambda: monkeypatch.setattr(os, "fsync", no_space))
    with pytest.raises(
        RunError, match=r"ckpt-3 could not be saved.*No space(.|\n)*ckpt-2 is whole"
    ):
        walk(checkpoint_every_n=2, checkpoint_max_to_keep=1)
    left = {path.name.partition(".")[0] for path in (tmp_path / "run").iterdir() if path.is_file()}
    assert left == {"checkpoint", "ckpt-2"}
    assert saved(tmp_path / "run")["model/position"] == 2


def test_ctrl_c_saves_first_and_gives_the_handler_back(walk, saved, at_step, tmp_path):
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    at_step(3, lambda: signal.raise_signal(signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt):
            walk("num_steps: 100")
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert saved(tmp_path / "run")["step"] == 3
    assert RunFolder(tmp_path / "run").state().finished_step is None


def test_a_second_trainer_is_refused_while_the_first_runs(walk, at_step):
    refusals = []

    def second_trainer():
        with pytest.raises(InputError, match="Another trainer") as caught:
            walk()
        refusals.append(caught.value)

    at_step(2, second_trainer)
    assert walk().step == 4
    assert refusals


def test_a_damaged_record_ends_the_run_after_a_save(
    train, configured, toys, saved, monkeypatch, tmp_path
):
    monkeypatch.setattr("object_detection.engine.checks.runs._SECONDS_FOR_RECORDS", 1e-9)
    pipeline = configured("batch_size: 1 num_steps: 1000")
    reader = pipeline.train_input_reader
    with open(reader.tf_record_input_reader.input_path[0], "rb") as file:
        content = bytearray(file.read())
    content[-100] ^= 1
    (tmp_path / "damaged.record").write_bytes(content)
    reader.tf_record_input_reader.input_path[0] = str(tmp_path / "damaged.record")
    reader.shuffle = False

    with pytest.raises(InputError, match=r"damaged\.record, record \d+.*byte"):
        train(pipeline, toys.Regressor)
    assert saved(tmp_path / "run")["step"] > 0


@pytest.mark.parametrize("devices", [["/cpu:0"], ["/cpu:0", "/cpu:1"]])
def test_a_reader_with_an_end_ends_the_run(train, configured, toys, devices, caplog):
    pipeline = configured("num_steps: 1000")
    pipeline.train_input_reader.num_epochs = 1
    records = tf.data.TFRecordDataset(
        pipeline.train_input_reader.tf_record_input_reader.input_path[0]
    )
    with tf.distribute.MirroredStrategy(devices).scope():
        assert train(pipeline, toys.Walker).step == len(list(records)) // 4
    assert "num_epochs" in caplog.text


def test_two_replicas_resume_exactly_although_each_has_its_own_statistics(
    train, configured, toys, saved, tmp_path
):
    with tf.distribute.MirroredStrategy(["/cpu:0", "/cpu:1"]).scope():
        for folder, steps in [("unbroken", 6), ("run", 3), ("run", 6)]:
            train(configured(f"num_steps: {steps}"), toys.Regressor, folder, checkpoint_every_n=3)
    np.testing.assert_equal(saved(tmp_path / "run"), saved(tmp_path / "unbroken"))


def test_the_seed_decides_the_run_and_is_kept(train, configured, toys, saved, tmp_path, caplog):
    def run(folder, seed, steps=10):
        flip = "data_augmentation_options { random_horizontal_flip {} }"
        pipeline = configured(f"{flip} num_steps: {steps} seed: {seed or 0}")
        if seed is None:
            pipeline.train_config.ClearField("seed")
        return train(pipeline, toys.Regressor, folder).metrics["Loss/total_loss"]

    run("drawn", None, steps=5)
    seed = RunFolder(tmp_path / "drawn").pipeline().train_config.seed
    assert f"The seed is {seed} " in caplog.text
    assert run("drawn", None) == run("same", seed) != run("other", seed + 1)
    drawn, same, other = (saved(tmp_path / name) for name in ("drawn", "same", "other"))
    del drawn["save_counter"], same["save_counter"]
    np.testing.assert_equal(drawn, same)
    assert (drawn["model/conv/kernel"] != other["model/conv/kernel"]).all()


def test_minutes_fit_the_schedule_and_a_resumed_run_keeps_the_fit(
    walk, saved, at_step, monkeypatch, tmp_path
):
    clock = {"now": 1.0}

    def tick(meter, losses, timing, add=progress.Meter.add):
        clock["now"] += 1
        add(meter, losses, progress.Timing(1.0, 0.0))

    def crash():
        raise ZeroDivisionError

    monkeypatch.setattr(progress.Meter, "add", tick)
    monkeypatch.setattr(
        "object_detection.engine.training.time_budget.monotonic", lambda: clock["now"]
    )
    cosine = """num_steps: 3000 optimizer { momentum_optimizer { learning_rate {
        cosine_decay_learning_rate { total_steps: 3000 warmup_steps: 300 } } } }"""
    at_step(25, crash)
    with pytest.raises(ZeroDivisionError):
        walk(cosine, minutes=0.5, started=1.0, checkpoint_every_n=None)
    assert saved(tmp_path / "run")["step"] == 20

    at_step(None, crash)
    outcome = walk(cosine, minutes=0.5)
    assert outcome.step == 30 and outcome.metrics["learning_rate"] == pytest.approx(0, abs=1e-9)
    optimizer = RunFolder(tmp_path / "run").pipeline().train_config.optimizer.momentum_optimizer
    assert optimizer.learning_rate.cosine_decay_learning_rate.warmup_steps == 3
    assert walk("num_steps: 32").step == 32  # Another length ends the fit.
