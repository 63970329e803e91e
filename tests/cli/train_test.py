import json

import pytest

from object_detection import testing
from object_detection.cli import main
from object_detection.config import pipeline as pipelines
from object_detection.engine.run_folder import RunFolder

MAP = "DetectionBoxes_Precision/mAP"


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.setattr("object_detection.cli.startup.prepare_tensorflow", lambda quiet: None)
    pipelines.save(testing.tiny_pipeline(tmp_path / "data"), tmp_path / "a.config")
    return ["train", str(tmp_path / "a.config"), "--model_dir", str(tmp_path / "run")]


def test_it_trains_evaluates_and_gives_the_result_again(command, tmp_path, capsys):
    command += ["--set", "train_config.num_steps=2"]
    assert main.main([*command, "--json"]) == 0
    [line] = capsys.readouterr().out.splitlines()
    result = json.loads(line)
    assert result["step"] == 2 and {MAP, "Loss/total_loss", "learning_rate"} <= result.keys()
    assert RunFolder(tmp_path / "run").pipeline().train_config.num_steps == 2

    assert main.main(command) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("The best checkpoint, of step 2")
    assert [line.split()[-1] for line in lines if "All classes" in line] == [f"{result[MAP]:.3f}"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--set", "train_config.batchsize=2"], "batch_size"),
        (["--minutes", "0"], "minutes"),
        (["--minutes", "nan"], "minutes"),
        (["--checkpoint_every_n", "-1"], "checkpoint_every_n"),
    ],
)
def test_a_bad_flag_exits_with_2_and_writes_nothing(command, tmp_path, capsys, flags, words):
    assert main.main([*command, *flags]) == 2
    assert words in capsys.readouterr().err
    assert not (tmp_path / "run").exists()
