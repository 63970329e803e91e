"""The catalogue states facts without TensorFlow. These tests hold it to the builders."""

import runpy
from pathlib import Path

import pytest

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
        "dfine_nano",
    ],
)
def test_the_parameter_count_is_that_of_the_built_model(name):
    model = catalogue.find(name)
    assert model.parameters == SCRIPT["count_parameters"](model)
