import errno
import os
import shutil

import pytest

from object_detection.config import label_map
from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError
from object_detection.engine.run_folder import RunFolder
from object_detection.engine.run_state import Evaluation, Fit, RunState

CONFIG = """
train_input_reader {
  label_map_path: "map.pbtxt"
  tf_record_input_reader { input_path: ["run/data/train-*.record", "gs://bucket/more.record"] }
}
eval_input_reader {
  label_map_path: "map.pbtxt" tf_record_input_reader { input_path: "val.record" }
}
eval_input_reader { label_map_path: "other.pbtxt" }
eval_input_reader { label_map_path: "missing.pbtxt" }
"""


def test_a_moved_run_finds_its_label_maps_and_data_from_any_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    label_map.save(label_map.from_names(["café"]), "map.pbtxt")
    label_map.save(label_map.from_names(["dog"]), "other.pbtxt")
    folder = RunFolder("run")
    folder.save_state(RunState())
    folder.save_pipeline(pipelines.parse(CONFIG))
    folder.save_pipeline(folder.pipeline())  # As when a run is resumed from its own config.
    for name in ("map.pbtxt", "other.pbtxt"):
        (tmp_path / name).unlink()
    moved = shutil.move(tmp_path / "run", tmp_path / "moved [2]")
    monkeypatch.chdir(moved)

    pipeline = RunFolder(moved).pipeline()
    training, (same, other, _) = pipeline.train_input_reader, pipeline.eval_input_reader
    assert training.label_map_path == same.label_map_path == str(moved / "run/label_map.pbtxt")
    assert label_map.load(training.label_map_path).names == {1: "café"}
    assert label_map.load(other.label_map_path).names == {1: "dog"}
    assert training.tf_record_input_reader.input_path == [
        str(moved / "data/train-*.record"),
        "gs://bucket/more.record",
    ]
    assert same.tf_record_input_reader.input_path == [str(tmp_path / "val.record")]


def test_the_users_own_config_serves_only_without_the_runs_and_is_never_changed(tmp_path):
    folder, own = RunFolder(tmp_path), tmp_path / "pipeline.config"
    with pytest.raises(InputError, match="neither"):
        folder.pipeline()
    own.write_text("train_config { batch_size: 1 }  # Mine.")
    assert folder.pipeline().train_config.batch_size == 1
    folder.save_pipeline(pipelines.parse("train_config { batch_size: 2 }"))
    assert folder.pipeline().train_config.batch_size == 2
    assert own.read_text().endswith("# Mine.")


def test_state_survives_a_round_trip_and_damage_is_named(tmp_path):
    folder, best = RunFolder(tmp_path), Evaluation(3, 0.5)
    state = RunState(seed=0, fit=Fit(1.5, 100, 40), evaluations=[best], best=best)
    folder.save_state(state)
    assert folder.state() == state and folder.state().best.step == 3
    (tmp_path / "run/state.json").write_text("[")
    with pytest.raises(InputError, match=r"state\.json: The file is damaged"):
        folder.state()


def test_the_lock_ends_with_its_block_and_leaves_nothing(tmp_path):
    folder = RunFolder(tmp_path / "run")
    for _ in range(2):
        with folder.locked(), pytest.raises(InputError, match="Another trainer"), folder.locked():
            pass
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_is_named_and_training_goes_on(
    code, tmp_path, monkeypatch, caplog
):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    (tmp_path / ".lock").touch()  # As a killed trainer leaves it.
    with RunFolder(tmp_path).locked():
        assert f"has no locks ({os.strerror(code)})" in caplog.text
    assert "local disk" in caplog.text and not list(tmp_path.iterdir())


def test_a_file_cannot_be_a_model_dir(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="it is a file"), RunFolder(tmp_path / "file").locked():
        pass
