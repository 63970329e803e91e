import types

import pytest
import tensorflow as tf
import tf_keras

from object_detection import inputs
from object_detection.core.errors import InputError
from object_detection.engine.evaluation import loop
from object_detection.engine.run_folder import RunFolder
from object_detection.engine.run_state import RunState

MAP = "DetectionBoxes_Precision/mAP"


@pytest.fixture
def clock(monkeypatch):
    """Time that passes only in `sleep`. `events` maps a moment to what happens then."""
    state = types.SimpleNamespace(now=0.0, events={})

    def sleep(seconds):
        state.now += seconds
        for moment in sorted(moment for moment in state.events if moment <= state.now):
            state.events.pop(moment)()

    fake = types.SimpleNamespace(monotonic=lambda: state.now, sleep=sleep)
    monkeypatch.setattr(loop, "time", fake)
    return state


@pytest.fixture
def run(tmp_path, make_model, make_pipeline, read_events, clock):
    folder = tmp_path / "run"

    def save(step, shift=0.0, average=None):
        model = make_model()
        model.shift.assign(shift)
        checkpoint = tf.train.Checkpoint(model=model, step=tf.Variable(step, dtype=tf.int64))
        if average is not None:
            checkpoint.optimizer = tf_keras.optimizers.legacy.SGD()
            checkpoint.optimizer.add_slot(model.shift, "average").assign(average)
        checkpoint.write(str(folder / f"ckpt-{step}"))

    def watch(text="", model_dir=None, **options):
        """The mAP of each step that was evaluated."""
        pipeline = make_pipeline("train_config { num_steps: 100 }" + text)
        options = {"checkpoint_dir": folder, "wait_interval": 0, "timeout": 60, **options}
        loop.evaluate_continuously(make_model(), pipeline, model_dir=model_dir, **options)
        events = read_events((model_dir or folder) / "eval" / pipeline.eval_input_reader[0].name)
        return {step: round(float(value), 3) for step, value in events.get(MAP, {}).items()}

    return types.SimpleNamespace(folder=folder, save=save, watch=watch)


@pytest.mark.parametrize(
    ("step", "state"), [(100, None), (140, None), (40, RunState(finished_step=40))]
)
def test_a_finished_run_is_evaluated_without_waiting(run, clock, tmp_path, step, state):
    run.save(10)
    run.save(step, shift=0.05)
    if state:
        RunFolder(run.folder).save_state(state)
    reader = 'eval_input_reader { name: "night" }'
    assert run.watch(reader, tmp_path / "elsewhere", wait_interval=300) == {step: 0.6}
    assert clock.now == 0


def test_a_missing_folder_says_what_it_waits_for(run, clock, caplog):
    assert run.watch() == {}
    assert clock.now == 60
    assert f"{run.folder} (this folder does not exist yet), for at most 60 s" in caplog.text
    assert "Nothing was evaluated" in caplog.text
    assert not run.folder.exists()


def test_the_newest_checkpoint_is_taken_at_most_every_interval(run, clock):
    clock.events = {
        5: lambda: run.save(10, shift=0.4),
        10: lambda: run.save(20),
        20: lambda: run.save(30, shift=0.05),
    }
    assert run.watch(wait_interval=30) == {10: 0, 30: 0.6}
    assert clock.now == 5 + 30 + 60


def test_a_torn_checkpoint_is_evaluated_once_it_is_whole(run, clock, caplog):
    run.save(100)
    data = run.folder / "ckpt-100.data-00000-of-00001"
    whole = data.read_bytes()
    data.write_bytes(whole[:20])
    with pytest.raises(InputError, match="damaged"):
        run.watch(timeout=0)

    clock.events = {9: lambda: data.write_bytes(whole)}
    assert run.watch() == {100: 1}
    assert "Skipping" in caplog.text


def test_a_checkpoint_that_is_pruned_before_it_is_read_is_skipped(run, clock, monkeypatch):
    restore = loop.restoring.restore_model

    def prune_then_restore(*args, **options):
        for path in run.folder.glob("ckpt-10.*"):
            path.unlink()
        return restore(*args, **options)

    monkeypatch.setattr(loop.restoring, "restore_model", prune_then_restore)
    run.save(10)
    clock.events = {9: lambda: run.save(100)}
    assert run.watch() == {100: 1}


@pytest.mark.parametrize(("averaged", "expected"), [("true", 0.6), ("false", 1)])
def test_moving_averages_are_scored_when_asked(run, averaged, expected):
    run.save(100, shift=0.0, average=0.05)
    assert run.watch(f"eval_config {{ use_moving_averages: {averaged} }}") == {100: expected}


def test_one_checkpoint_in_place_of_a_folder_stops(run):
    run.save(10)
    with pytest.raises(InputError, match="is not a folder"):
        run.watch(checkpoint_dir=run.folder / "ckpt-10")


def test_an_endless_dataset_stops(make_model, make_pipeline):
    pipeline, model = make_pipeline(), make_model()
    parts = pipeline.eval_config, pipeline.eval_input_reader[0], pipeline.model
    with pytest.raises(InputError, match="num_epochs: 1"):
        loop.evaluate_dicts(model, pipeline, inputs.eval_input(*parts, model=model))


@pytest.mark.parametrize("devices", [["/cpu:0"], ["/cpu:0", "/cpu:1"]])
def test_a_dataset_of_dicts_is_scored_into_the_current_writer(
    make_model, make_pipeline, scenes, read_events, tmp_path, devices
):
    text = """eval_config { metrics_set: ["coco_detection_metrics", "coco_mask_metrics"]
                            batch_size: 2 }
        eval_input_reader { num_epochs: 1 load_instance_masks: true mask_type: PNG_MASKS
                            drop_remainder: false max_number_of_boxes: 3 }"""
    pipeline, strategy = make_pipeline(text), tf.distribute.MirroredStrategy(devices)
    with strategy.scope(), tf.summary.create_file_writer(str(tmp_path)).as_default():
        model = make_model()
        model.shift.assign(0.05)
        parts = pipeline.eval_config, pipeline.eval_input_reader[0], pipeline.model
        dataset = inputs.eval_input(*parts, model=model)
        if len(devices) > 1:
            dataset = strategy.experimental_distribute_dataset(dataset)
        tags = loop.evaluate_dicts(model, pipeline, dataset, tf.Variable(12))
    assert tags[MAP] == pytest.approx(0.6)
    assert tags["DetectionMasks_Precision/mAP"] == pytest.approx(0.6)
    assert read_events(tmp_path)[MAP] == {12: pytest.approx(0.6)}
