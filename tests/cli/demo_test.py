import json

from PIL import Image

from object_detection.cli import demo, main
from object_detection.config import pipeline as pipelines


def test_the_demo_leaves_a_config_metrics_and_a_picture(tmp_path, monkeypatch, capsys):
    """Two steps only: .ci/run runs the whole demo and checks its accuracy."""
    prepare = demo._prepare

    def prepare_briefly(folder):
        pipeline = prepare(folder)
        pipeline.train_config.num_steps = 2
        return pipeline

    monkeypatch.setattr(demo, "_prepare", prepare_briefly)
    monkeypatch.setattr(demo, "_TRAIN_IMAGES", 8)
    monkeypatch.setattr(demo, "_HELD_OUT_IMAGES", 8)
    assert main.main(["demo", "--out", str(tmp_path), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["step"] == 2 and "DetectionBoxes_Precision/mAP@.50IOU" in result
    assert Image.open(tmp_path / "detections.png").size == (1024, 512)
    assert pipelines.load(tmp_path / "pipeline.config").model.ssd.num_classes == 3


def test_the_demo_keeps_out_of_a_users_folder(tmp_path, capsys):
    (tmp_path / "train.record").write_text("mine")
    assert main.main(["demo", "--out", str(tmp_path)]) == 2
    assert "--out" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
