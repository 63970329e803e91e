"""What `detect` takes and returns, and its ways to keep fewer boxes."""

import io

import numpy as np
import pytest
from PIL import Image

from object_detection import inference, testing
from object_detection.config import catalogue
from object_detection.core.errors import InputError
from object_detection.inference import prelabels
from object_detection.inference.detecting import Loaded
from object_detection.scoring import masks
from object_detection.scoring.types import Found

IMAGE = np.zeros((40, 60, 3), np.uint8)
# The second overlaps the first by 1/3, and the third is the first under another class.
BOXES = np.array([[0, 0, 10, 20], [0, 10, 10, 30], [0, 0, 10, 20], [20, 30, 40, 60]], float)
FOUND = Found(BOXES, np.array([1, 1, 2, 2]), np.array([0.9, 0.8, 0.7, 0.3]))


@pytest.fixture
def model(tmp_path):
    pipeline = testing.tiny_pipeline(tmp_path, train_images=1, val_images=1)
    return inference.Model(Loaded(pipeline, lambda image: FOUND, None, threshold=0.25))


def test_a_result_is_indexed_filtered_and_iterated():
    planes = np.arange(4)[:, None, None] * 10 > np.arange(60) + np.zeros((40, 1))
    result = inference.Result(
        IMAGE, FOUND._replace(masks=masks.encode(planes)), {1: "cat", 2: "Dog"}
    )
    assert result.masks.shape == (4, 40, 60)
    assert [(each.class_name, each.score) for each in result][1:3] == [("cat", 0.8), ("Dog", 0.7)]
    assert result[-1].xyxy.tolist() == result.xyxy[3].tolist() == [30, 20, 60, 40]
    assert result[2].mask.sum() == 800 and result[2].track_id is None
    for part in (result[2:], result[[2, 3]], result[result.scores < 0.8], result.filter("dog")):
        assert part.class_names == ["Dog", "Dog"] and (part.masks == planes[2:]).all()
    assert result.filter([2], threshold=0.5).scores.tolist() == [0.7]
    assert len(result[[]]) == 0 and len(result) == 4
    assert Image.open(io.BytesIO(result._repr_jpeg_())).size == (60, 40)
    with pytest.raises(IndexError):
        result[4]
    with pytest.raises(InputError, match="Did you mean 'cat'"):
        result.filter("cats")


def test_supervision_gets_corners_ids_and_names(model):
    pytest.importorskip("supervision")
    detections = model.detect(IMAGE).to_supervision()
    assert detections.xyxy.tolist() == BOXES[:3, [1, 0, 3, 2]].tolist()
    assert detections.class_id.tolist() == [1, 1, 2] and detections.confidence[2] == 0.7
    assert detections["class_name"].tolist() == ["triangle", "triangle", "circle"]
    assert len(model.detect(IMAGE, 1).to_supervision()) == 0


def test_lists_bytes_and_files(model, tmp_path):
    Image.fromarray(IMAGE + 9).save(tmp_path / "a.png")
    content = (tmp_path / "a.png").read_bytes()
    with open(tmp_path / "a.png", "rb") as file:
        results = model.detect([content, io.BytesIO(content), file, IMAGE[..., 0] + 9])
        assert [(result.image == IMAGE + 9).all() for result in results] == [True] * 4
        with pytest.raises(InputError, match="seek"):
            model.detect(file)
    assert model.detect([]) == [] and len(model.detect((IMAGE[..., 0],) * 2)) == 2
    assert model.detect(IMAGE.tolist()).image.shape == IMAGE.shape
    with pytest.raises(InputError, match="not an image"):
        model.detect(b"text")


@pytest.mark.parametrize(
    ("options", "scores"),
    [
        ({}, [0.9, 0.8, 0.7]),
        ({"threshold": "best"}, [0.9, 0.8, 0.7, 0.3]),
        ({"classes": ["Circle"]}, [0.7]),
        ({"iou": 0.3}, [0.9, 0.7]),
        ({"iou": 0.34}, [0.9, 0.8, 0.7]),
        ({"agnostic": True}, [0.9, 0.8]),
        ({"agnostic": True, "iou": 0.3}, [0.9]),
        ({"agnostic": True, "classes": 2}, []),
    ],
)
def test_ways_to_keep_fewer(model, options, scores):
    assert model.detect(IMAGE, **options).scores.tolist() == scores


def test_a_model_without_a_threshold_or_a_suppression():
    model = inference.Model(Loaded(catalogue.find("dfine_nano").config(), lambda _: FOUND, None))
    assert model.detect(IMAGE, "best", iou=0.9, agnostic=True).scores.tolist() == [0.9, 0.8]


def test_a_higher_iou_brings_boxes_back_from_a_run_but_not_from_an_export(
    trained_run, exported, scene, caplog
):
    run, export = inference.load(trained_run), inference.load(exported("tflite")["path"])
    assert len(run.detect(scene.pixels, 0.2, iou=1)) > len(run.detect(scene.pixels, 0.2))
    assert len(export.detect(scene.pixels, 0.2, iou=1)) == len(export.detect(scene.pixels, 0.2))
    assert "brings none back" in caplog.text


def test_doubt_is_highest_at_the_threshold_and_does_not_grow_with_the_crowd():
    assert prelabels.doubt(np.array([0.4, 0.2, 0.85, 0.99]), 0.4) == pytest.approx(1.75 / 3)
    assert prelabels.doubt(np.full(90, 0.94), 0.4) < prelabels.doubt(np.array([0.4]), 0.4)
    assert prelabels.doubt(np.zeros(0), 0.4) == 0
