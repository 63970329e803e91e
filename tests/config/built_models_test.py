"""The catalogue states facts without TensorFlow. These tests hold it to the builders."""

import runpy
from pathlib import Path

import pytest

from object_detection.builders.models import (
    center_net_extractors,
    faster_rcnn_extractors,
    ssd_extractors,
    yolo,
)
from object_detection.config import catalogue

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
        ("center_net", center_net_extractors.KINDS),
        ("yolo", yolo.KINDS),
    ],
)
def test_the_listed_extractors_are_the_built_ones(family, built):
    assert set(catalogue.EXTRACTORS[family]) == set(built)
