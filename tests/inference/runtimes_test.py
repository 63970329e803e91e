"""What runs an export without TensorFlow, against the same steps in TensorFlow."""

import json
import re
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from object_detection import inference
from object_detection.core import parallel
from object_detection.detectors.common.builders import postprocessing
from object_detection.inference import runtimes
from object_detection.inference.runtimes import onnx, resizing, tensors
from object_detection.ops import resize
from object_detection.protos.post_processing_pb2 import BatchNonMaxSuppression

GUIDE = (Path(__file__).parents[2] / "docs/installing.md").read_text("utf-8")
LISTED = re.search(r"(?s)--no-deps \.\npip install (.*?)\npip", GUIDE)[1].split()
WITHOUT_TENSORFLOW = f"""
import importlib.metadata as metadata, re, sys
always = [line for line in metadata.requires("object-detection") if ";" not in line]
required = {{re.match("[a-z0-9_-]+", line)[0] for line in always}}
absent = required - {{*{LISTED}, "ai-edge-litert", "flatbuffers"}}
assert "tensorflow" in absent
for module, packages in metadata.packages_distributions().items():
    if absent.issuperset(packages):
        sys.modules[module] = None
assert sys.modules["tensorflow"] is None
from object_detection.cli.main import main
photo, *models = sys.argv[1:]
for number, model in enumerate(models):
    assert not main(["predict", model, photo, "--out", photo + str(number), "--threshold", "0"])
"""


@pytest.mark.parametrize("method", resizing.METHODS)
def test_resizing_equals_tensorflows(method):
    random = np.random.default_rng(0)
    for old, new in random.integers(1, 90, (12, 2, 2)).tolist():
        image = random.integers(0, 256, (*old, 3), np.uint8)
        expected = resize.resize(tf.cast(image[None], tf.float32), tuple(new), method)[0]
        most = 1 if method == "antialiased_bilinear" else 0.01  # That one rounds.
        np.testing.assert_allclose(resizing.resize(image, tuple(new), method), expected, atol=most)


def test_every_method_of_a_config_has_its_twin():
    assert set(resizing.METHODS) == {name for name in resize.RESIZE_OPS if "portable" not in name}


@pytest.mark.parametrize("size", [(30, 100), (100, 30), (70, 70), (61, 77), (1, 500)])
def test_padding_equals_tensorflows(size):
    image = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    padding = {"short_side": 48, "long_side": 64, "color": [1.0, 2.0, 3.0]}
    given = {"height": 64, "width": 64, "resize_method": "bilinear", "padding": padding}
    pixels, visible = tensors.FixedInput(given).fit(image)
    expected = resize.KeepAspectRatio(48, 64, True, (1.0, 2.0, 3.0))(np.float32(image[None]))
    np.testing.assert_allclose(pixels, expected.images, atol=0.01)
    np.testing.assert_array_equal(visible * 64, expected.true_shapes[0, :2])


@pytest.mark.parametrize(
    "options", [{}, {"max_detections_per_class": 4}, {"use_class_agnostic_nms": True}]
)
def test_suppression_equals_tensorflows(options):
    random, visible = np.random.default_rng(0), np.array([0.9, 0.6])
    corners = random.uniform(-0.2, 1, (80, 2))
    boxes = np.float32(np.hstack([corners, corners + random.uniform(0.2, 0.5, corners.shape)]))
    scores = random.random((80, 3), np.float32)
    settings = {"score_threshold": 0.2, "iou_threshold": 0.3, "max_total_detections": 20}
    config = BatchNonMaxSuppression(**settings | options)
    rows = onnx.suppressed(boxes, scores, visible, config)
    given = boxes[None, :, None], scores[None], [[0, 0, *visible]]
    expected = postprocessing.suppression(config, "")(*(tf.constant(x, tf.float32) for x in given))
    count = int(expected.count[0])
    assert count >= 5
    np.testing.assert_array_equal(rows["scores"], expected.scores[0, :count])
    np.testing.assert_array_equal(rows["classes"], expected.classes[0, :count])


def test_a_lone_call_gets_all_cores_and_calls_that_overlap_never_share_a_copy(monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 8)
    meeting = threading.Barrier(4, timeout=20)

    def load(threads):
        copy = object()
        return lambda waits: (waits and meeting.wait(), threads, copy)[1:]

    run = runtimes.Shared(load)
    assert run(False)[0] == 8
    together = list(parallel.ordered_map(run, [True] * 4, 4))
    assert sorted(threads for threads, _ in together) == [2, 2, 2, 8] and len(set(together)) == 4
    assert [run(False)[0] for _ in range(9)] == [2] * 8 + [8]


def test_predict_runs_exports_where_there_is_no_tensorflow(exported, trained_run, scene, tmp_path):
    Image.fromarray(scene.pixels).save(photo := tmp_path / "photo.tif")
    kinds = [["tflite"], ["onnx"], ["onnx", "--nosuppression"], ["openvino"]]
    models = [exported(*kind)["path"] for kind in kinds]
    subprocess.run([sys.executable, "-c", WITHOUT_TENSORFLOW, photo, *models], check=True)
    expected = inference.load(trained_run).detect(photo, 0).to_coco()[:3]
    for number in range(len(models)):
        found = json.loads((tmp_path / f"photo.tif{number}/detections.json").read_text())
        for got, wanted in zip(found[:3], expected, strict=True):
            assert got["category_name"] == wanted["category_name"]
            assert got["bbox"] == pytest.approx(wanted["bbox"], abs=0.1)


@pytest.mark.parametrize("file_format", ["tflite", "onnx", "openvino"])
def test_a_list_gives_each_image_its_own_result(exported, file_format, scene, tmp_path):
    model, filters = inference.load(exported(file_format)["path"]), list(warnings.filters)
    paths = [tmp_path / f"{number}.png" for number in range(24)]
    for number, path in enumerate(paths):
        Image.fromarray(np.roll(scene.pixels, 3 * number, axis=1)).save(path)
    one_by_one = [model.detect(path, 0) for path in paths]
    for found, expected in zip(model.detect(paths, 0), one_by_one, strict=True):
        np.testing.assert_allclose(found.boxes[:2], expected.boxes[:2], atol=0.01)
    assert warnings.filters == filters
