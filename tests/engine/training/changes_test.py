"""What a run does when something that it rests on has changed or is damaged."""

import json
import os
import shutil

import pytest
import tensorflow as tf

from object_detection.config import label_map
from object_detection.core.errors import InputError
from object_detection.data.drawn import SHAPES
from object_detection.engine.evaluation import loop
from object_detection.engine.run_folder import RunFolder

BY_LOSS = 'evaluation { metric: "Loss/total_loss" every_n_steps: 1 }'


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def named(tmp_path):
    """A change of a pipeline's classes."""

    def with_names(*names):
        label_map.save(label_map.from_names(names), tmp_path / "other.pbtxt")

        def change(pipeline):
            for reader in pipeline.train_input_reader, *pipeline.eval_input_reader:
                reader.label_map_path = str(tmp_path / "other.pbtxt")

        return change

    return with_names


@pytest.fixture
def own_records(configured, tmp_path):
    """Copies of the records: a change that reads them, and a function that drops a record."""

    def readers(pipeline):
        return {"train": pipeline.train_input_reader, "val": pipeline.eval_input_reader[0]}

    for split, reader in readers(configured()).items():
        shutil.copy(reader.tf_record_input_reader.input_path[0], tmp_path / split)

    def change(pipeline):
        for split, reader in readers(pipeline).items():
            reader.tf_record_input_reader.input_path[:] = [str(tmp_path / split)]

    def shorten(split):
        records = list(tf.data.TFRecordDataset(str(tmp_path / split)).as_numpy_iterator())
        with tf.io.TFRecordWriter(str(tmp_path / split)) as writer:
            for record in records[1:]:
                writer.write(record)
        return f"{len(records) - 1} records in place of {len(records)}"

    return change, shorten


@pytest.fixture
def liking(toys):
    """A `Walker` whose evaluation is 10 worse, and likes another position, as on other data."""

    def model(position):
        class Other(toys.Walker):
            def loss(self, *args):
                if self.is_training:
                    return super().loss(*args)
                return {"Loss/walk": 10 + (self.position - position) ** 2}

        return Other

    return model


@pytest.mark.parametrize(
    ("names", "said"),
    [(SHAPES[::-1], "had id 3 and has 1"), (("moon", *SHAPES[1:]), "and is 'moon'")],
)
def test_resuming_under_other_classes_stops_with_the_run_untouched(walk, named, run, names, said):
    walk()
    before = contents(run)
    with pytest.raises(InputError, match=said):
        walk("num_steps: 5", change=named(*names))
    assert contents(run) == before


def test_evaluating_under_other_classes_stops(walk, named, configured, toys, run):
    walk()
    pipeline = configured()
    named(*SHAPES[::-1])(pipeline)
    model = toys.Walker(pipeline.model, False)
    with pytest.raises(InputError, match="other ids"):
        loop.evaluate_continuously(model, pipeline, checkpoint_dir=run, timeout=0)


def test_a_model_of_ones_own_is_not_fine_tuned_whole_under_other_ids(walk, named, run):
    walk()
    settings = f'fine_tune_checkpoint: "{run.as_posix()}" fine_tune_checkpoint_type: "full"'
    with pytest.raises(InputError, match="cannot be matched by name"):
        walk(settings, change=named(*SHAPES[::-1]), folder="next")


def test_the_runs_label_map_may_rename_but_not_renumber_and_is_repaired(walk, run, caplog):
    walk()
    path = run / "run/label_map.pbtxt"
    text = path.read_text()
    label_map.save(label_map.from_names(["moon", *SHAPES[1:]]), path)
    RunFolder(run).pipeline()
    assert "and is 'moon'" in caplog.text
    label_map.save(label_map.from_names(SHAPES[::-1]), path)
    with pytest.raises(InputError, match="changed since training"):
        RunFolder(run).pipeline()
    for damage in (lambda: path.write_text("item {"), path.unlink):
        damage()
        RunFolder(run).pipeline()
        assert path.read_text() == text
    assert "is damaged" in caplog.text and "is missing" in caplog.text


def test_changed_training_records_are_named_and_training_goes_on(walk, own_records, run, caplog):
    change, shorten = own_records
    walk()
    walk("num_steps: 5", change=change)  # The same records under another name.
    assert " changed" not in caplog.text
    difference = shorten("train")
    RunFolder(run).checkpoint()
    assert "The training records have changed since" in caplog.text
    assert walk("num_steps: 6", change=change).step == 6
    assert f"The training records have changed: {difference}" in caplog.text


@pytest.mark.parametrize(("liked", "best"), [(5, (5, 10)), (2, (3, 11))])
def test_the_best_checkpoint_is_scored_again_on_a_new_validation_set(
    walk, own_records, liking, saved, run, caplog, liked, best
):
    change, shorten = own_records
    assert walk(BY_LOSS, change=change).best == (3, 0)
    difference = shorten("val")
    RunFolder(run).checkpoint()
    assert "The validation set has changed since it picked" in caplog.text

    assert walk(f"{BY_LOSS} num_steps: 5", liking(liked), change).best == best
    assert saved(run / "best")["step"] == best[0]
    assert RunFolder(run).state().evaluations == [(n, 10 + (n - liked) ** 2) for n in (3, 4, 5)]
    assert f"the validation set ({difference})" in caplog.text


def test_other_settings_of_the_evaluation_count_as_another_set(walk, liking, caplog):
    def every_other(pipeline):
        pipeline.eval_input_reader[0].sample_1_of_n_examples = 2

    walk(BY_LOSS)
    assert walk(BY_LOSS, liking(4), every_other).best == (4, 10)
    assert "eval_input_reader.sample_1_of_n_examples" in caplog.text


def test_a_run_without_fingerprints_resumes_and_keeps_the_scores_that_still_hold(
    walk, liking, named, run, caplog
):
    def forget():
        state = json.loads((run / "run/state.json").read_text())
        for key in ("training_records", "validation_records", "scoring"):
            del state[key]
        (run / "run/state.json").write_text(json.dumps(state))
        for path in run.glob("*/trained_classes.json"):
            path.unlink()

    walk(BY_LOSS)
    forget()
    with pytest.raises(InputError, match="other ids"):
        walk(change=named(*SHAPES[::-1]))
    walk(f"{BY_LOSS} num_steps: 5")
    assert [value for _, value in RunFolder(run).state().evaluations] == [4, 1, 0, 1, 4]
    assert " changed" not in caplog.text
    forget()
    assert walk(f"{BY_LOSS} num_steps: 5", liking(5)).best == (5, 10)


def test_a_lost_state_file_costs_neither_the_best_checkpoint_nor_the_seed(walk, saved, run, caplog):
    walk(f"{BY_LOSS} seed: 77")
    (run / "run/state.json").unlink()
    assert saved(RunFolder(run).checkpoint())["step"] == 3
    assert "state.json is missing" in caplog.text
    outcome = walk(f"{BY_LOSS} num_steps: 6", change=lambda p: p.train_config.ClearField("seed"))
    assert outcome.best == (3, 0) and RunFolder(run).state().seed == 77


@pytest.mark.parametrize("damage", ["gone", "index", "data"])
def test_a_damaged_best_checkpoint_is_copied_again(walk, saved, run, caplog, damage):
    walk(BY_LOSS)
    if damage == "gone":
        shutil.rmtree(run / "best")
    else:
        os.truncate(next(run.glob(f"best/*.{damage}*")), 10)
    if damage != "data":  # That shows only when the weights are read.
        assert RunFolder(run).checkpoint() == str(run / "ckpt-4")
    assert walk(BY_LOSS).best == (3, 0) and saved(run / "best")["model/position"] == 3
    assert "It is copied there again" in caplog.text


def test_a_lost_best_checkpoint_gives_way_to_the_best_that_is_left(walk, saved, run, caplog):
    walk(f"{BY_LOSS} num_steps: 6", checkpoint_max_to_keep=2)
    shutil.rmtree(run / "best")
    with pytest.raises(InputError, match="of step 3, is missing"):
        RunFolder(run).checkpoint("best")
    assert saved(RunFolder(run).checkpoint())["step"] == 6
    assert "The last one is used" in caplog.text
    assert walk(f"{BY_LOSS} num_steps: 6").best == (5, 4) and saved(run / "best")["step"] == 5


def test_a_fresh_start_keeps_the_earlier_runs_best_checkpoint(walk, saved, run, caplog):
    walk(BY_LOSS)
    for path in run.glob("ckpt-*"):
        path.unlink()
    assert walk(f"{BY_LOSS} num_steps: 1").best == (1, 4)
    assert saved(run / "earlier_best_1")["step"] == 3
    assert "no checkpoint left" in caplog.text


def test_a_missing_checkpoint_or_a_damaged_list_of_them_is_named(walk, saved, run, caplog):
    walk(checkpoint_every_n=2)
    (run / "ckpt-3.index").unlink()
    assert walk(checkpoint_every_n=2).step == 4
    assert "names ckpt-3, which is gone" in caplog.text
    (run / "checkpoint").write_bytes(b"\xff\0")
    assert saved(RunFolder(run).checkpoint())["step"] == 4
    assert "checkpoint is damaged" in caplog.text
