import pytest
import tensorflow as tf

from object_detection.checkpoints import resuming
from object_detection.checkpoints.resuming import Start


def save_run(folder, model, *steps):
    step = tf.Variable(0, dtype=tf.int64)
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(model=model, step=step), folder, None)
    for value in steps:
        step.assign(value)
        manager.save()


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def stranger():
    return tf.train.Checkpoint(model=tf.train.Checkpoint(weight=tf.Variable(1.0)))


def test_a_new_or_empty_folder_starts_afresh(skeleton, tmp_path):
    assert resuming.decide(skeleton(0.0), str(tmp_path / "new")) == Start()
    assert resuming.decide(skeleton(0.0), str(tmp_path)) == Start()


@pytest.mark.parametrize(
    "pretrained", ["", "deleted/ckpt-0", "{run}", "{run}/ckpt-2", "{run}/ckpt-1"]
)
def test_a_run_resumes_wherever_the_fine_tune_path_points(skeleton, tmp_path, caplog, pretrained):
    save_run(tmp_path, skeleton(1.0), 0, 50)

    start = resuming.decide(skeleton(0.0), str(tmp_path), pretrained.format(run=tmp_path))

    assert start == Start(str(tmp_path / "ckpt-2"), 50) and start.resuming
    assert ("resumes from its latest" in caplog.text) == pretrained.endswith("ckpt-1")


@pytest.mark.parametrize("prefix", ["ckpt-0", "checkpoint/ckpt-0"])
@pytest.mark.parametrize("num_classes", [2, 90])
def test_a_pretrained_checkpoint_stops(skeleton, tmp_path, prefix, num_classes):
    tf.train.Checkpoint(model=skeleton(1.0, num_classes)).write(str(tmp_path / prefix))
    before = snapshot(tmp_path)

    with pytest.raises(RuntimeError, match=r"(?s)pretrained.*an empty folder"):
        resuming.decide(skeleton(0.0), str(tmp_path))

    assert snapshot(tmp_path) == before


def test_the_fine_tune_checkpoint_is_never_taken_for_a_foreign_one(skeleton, tmp_path):
    prefix = stranger().save(str(tmp_path / "ckpt"))

    with pytest.raises(RuntimeError, match="pretrained"):
        resuming.decide(skeleton(0.0), str(tmp_path), prefix)


def test_a_changed_class_count_stops(skeleton, tmp_path):
    save_run(tmp_path, skeleton(1.0, num_classes=3), 0, 50)

    with pytest.raises(RuntimeError, match=r"ckpt-2, step 50.*3 classes.*2 classes") as raised:
        resuming.decide(skeleton(0.0), str(tmp_path))

    assert "an empty folder" in raised.value.fix and "num_classes to 3" in raised.value.fix


def test_foreign_checkpoints_are_set_aside_and_none_is_overwritten(skeleton, tmp_path):
    (tmp_path / "pipeline.config").write_text("mine")
    for target in ("foreign", "foreign/2"):
        stranger().save(str(tmp_path / "ckpt"))
        before = snapshot(tmp_path)

        assert resuming.decide(skeleton(0.0), str(tmp_path)) == Start(foreign=True)
        resuming.set_foreign_aside(str(tmp_path))

        assert snapshot(tmp_path) == {"pipeline.config": before.pop("pipeline.config")}
        assert snapshot(tmp_path / target) == before


def test_a_half_written_checkpoint_is_skipped(skeleton, tmp_path, caplog):
    save_run(tmp_path, skeleton(1.0), 10, 20)
    (tmp_path / "ckpt-2.data-00000-of-00001").write_bytes(b"half")

    assert resuming.decide(skeleton(0.0), str(tmp_path)).step == 10
    assert "ckpt-2" in caplog.text

    (tmp_path / "ckpt-1.data-00000-of-00001").unlink()
    with pytest.raises(RuntimeError, match="no whole checkpoint"):
        resuming.decide(skeleton(0.0), str(tmp_path))
