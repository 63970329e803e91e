import shutil

import pytest
import tensorflow as tf

from object_detection.checkpoints import finding
from object_detection.core.errors import InputError


def save(folder, *numbers):
    checkpoint = tf.train.Checkpoint(value=tf.Variable(1.0))
    manager = tf.train.CheckpointManager(checkpoint, str(folder), max_to_keep=None)
    for number in numbers:
        manager.save(number)


@pytest.mark.parametrize(
    "typed",
    [
        "model",
        "model/",
        "model/checkpoint",
        "model/checkpoint/checkpoint",
        "model/checkpoint/ckpt-0",
        "model/checkpoint/ckpt-0.index",
        "model/checkpoint/ckpt-0.data-00000-of-00001",
        "model\\checkpoint\\ckpt-0",
    ],
)
def test_m19_every_way_of_naming_a_checkpoint(tmp_path, typed):
    save(tmp_path / "model" / "checkpoint", 0)

    prefix = finding.resolve(f"{tmp_path}/{typed}")

    assert (tmp_path / "model" / "checkpoint" / "ckpt-0.index").samefile(prefix + ".index")


@pytest.mark.parametrize(
    "typed",
    ["zoo/resnet/checkpointckpt-0", "zoo/resnetcheckpoint/ckpt-0", "/content/resnet/ckpt-0"],
)
def test_m19_a_wrong_path_lists_checkpoints_nearby(tmp_path, monkeypatch, typed):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "zoo" / "mobilenet" / "checkpoint", 0)
    save(tmp_path / "zoo" / "resnet" / "checkpoint", 0)

    with pytest.raises(OSError) as raised:
        finding.resolve(typed, "the field")

    assert raised.value.place == "the field" and typed in raised.value.problem
    likeliest = raised.value.fix.splitlines()[1].strip()
    assert (tmp_path / "zoo/resnet/checkpoint/ckpt-0.index").samefile(likeliest + ".index")


def test_a_copied_run_uses_its_own_files(tmp_path):
    save(tmp_path / "run", 7, 3)
    shutil.copytree(tmp_path / "run", tmp_path / "copy")

    assert finding.resolve(str(tmp_path / "copy")) == str(tmp_path / "copy" / "ckpt-3")


@pytest.mark.parametrize("state", [None, b"", b"not a state file", b"\xff\xfe\0"])
def test_without_a_usable_state_file_the_highest_number_is_latest(tmp_path, state):
    save(tmp_path, 10, 9)
    (tmp_path / "checkpoint").unlink()
    if state is not None:
        (tmp_path / "checkpoint").write_bytes(state)

    assert finding.in_folder(str(tmp_path)) == [str(tmp_path / f"ckpt-{n}") for n in (10, 9)]


@pytest.mark.parametrize(
    ("present", "typed", "words"),
    [
        ("ckpt-0.data-00000-of-00001", "ckpt-0", r"\.index file is missing"),
        ("model.tar.gz", "model.tar.gz", "Unpack it"),
        ("model.h5", "model.h5", "not a TensorFlow checkpoint"),
    ],
)
def test_other_files_are_explained(tmp_path, present, typed, words):
    (tmp_path / present).touch()

    with pytest.raises(InputError, match=words):
        finding.resolve(str(tmp_path / typed))
