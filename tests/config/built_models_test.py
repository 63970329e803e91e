"""The catalogue states facts without TensorFlow. These tests hold it to the builders."""

import runpy
from pathlib import Path

import pytest

from object_detection.builders import model_builder
from object_detection.config import catalogue

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "samples/update_configs.py"))


@pytest.mark.parametrize(
    "name",
    [
        "ssd_mobilenet_v2_fpnlite",
        "efficientdet_d0",
        "faster_rcnn_resnet50_v1",
        "centernet_mobilenet_v2_fpn_kpts",
    ],
)
def test_the_parameter_count_is_that_of_the_built_model(name):
    model = catalogue.find(name)
    assert model.parameters == SCRIPT["count_parameters"](model)


@pytest.mark.parametrize(
    ("family", "built"),
    [
        ("ssd", model_builder.SSD_KERAS_FEATURE_EXTRACTOR_CLASS_MAP),
        ("faster_rcnn", model_builder.FASTER_RCNN_KERAS_FEATURE_EXTRACTOR_CLASS_MAP),
        ("center_net", model_builder.CENTER_NET_EXTRACTOR_FUNCTION_MAP),
    ],
)
def test_every_listed_extractor_is_built(family, built):
    assert set(catalogue.EXTRACTORS[family]) <= set(built)
