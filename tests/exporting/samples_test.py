import json
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from object_detection import inference
from object_detection.config import label_map
from object_detection.engine.run_folder import RunFolder

ROOT = Path(__file__).parents[2]
IMAGE = ROOT / "test_data/shapes.jpg"


@pytest.fixture
def sample(capsys):
    def run(name, *arguments):
        capsys.readouterr()
        runpy.run_path(str(ROOT / "samples" / name))["main"](*map(str, arguments))
        return capsys.readouterr().out

    return run


def test_detect(sample, trained_run, exported, tmp_path):
    export = Path(exported("saved_model")["path"]).parent
    printed = sample("detect.py", trained_run, export, IMAGE, tmp_path / "found.jpg")
    first, second = (re.findall(f"{kind}: (.*)", printed) for kind in ("checkpoint", "saved_model"))
    assert first and first == second and (tmp_path / "found.jpg").exists()


@pytest.mark.parametrize("file_format", ["tflite", "tflite_int8"])
def test_detect_tflite(sample, trained_run, exported, file_format):
    printed = sample("detect_tflite.py", exported(file_format)["path"], IMAGE)
    name, box = re.match(r"(\w+) \S+ at (.*)", printed).groups()
    expected = inference.load(trained_run).detect(IMAGE, 0.3)
    distances = np.abs(expected.boxes - json.loads(box)).max(axis=1)
    assert distances[np.array(expected.class_names) == name].min() < 10


def test_few_shot(sample, trained_run, tmp_path):
    names = label_map.from_names(["square", "star", "triangle", "circle"])
    label_map.save(names, tmp_path / "new.pbtxt")
    model = trained_run / "run/pipeline.config", RunFolder(trained_run).checkpoint()
    data = ROOT / "test_data/train.record", tmp_path / "new.pbtxt"
    printed = sample("few_shot.py", *model, *data, tmp_path / "out")
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", printed)]
    assert losses[-1] < losses[0] / 3
    assert inference.load(tmp_path / "out").class_names == names.names
