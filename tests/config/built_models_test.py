"""The catalogue states facts without TensorFlow. These tests hold it to the builders."""

import runpy
from pathlib import Path

import pytest

from object_detection.config import catalogue
from object_detection.detectors.centernet import extractors
from object_detection.detectors.rcnn import extractors as faster_rcnn_extractors
from object_detection.detectors.ssd import extractors as ssd_extractors
from object_detection.detectors.yolo import build

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "samples/update_configs.py"))


@pytest.mark.parametrize(
    "name",
    [
        "ssd_mobilenet_v2_fpnlite",
        "efficientdet_d0",
        "faster_rcnn_resnet50_v1",
        "centernet_mobilenet_v2_fpn_kpts",
        "yolov3_tiny",
    ],
)
def test_the_parameter_count_is_that_of_the_built_model(name):
    model = catalogue.find(name)
    assert model.parameters == SCRIPT["count_parameters"](model)


@pytest.mark.parametrize(
    ("family", "built"),
    [
        ("ssd", ssd_extractors.KINDS),
        ("faster_rcnn", faster_rcnn_extractors.KINDS),
        ("center_net", extractors.KINDS),
        ("yolo", build.KINDS),
    ],
)
def test_the_listed_extractors_are_the_built_ones(family, built):
    assert set(catalogue.EXTRACTORS[family]) == set(built)
