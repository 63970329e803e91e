import runpy
from pathlib import Path

import pytest

from object_detection.config import catalogue, families, pipeline, support
from object_detection.config.checks import check_pipeline
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("model", catalogue.models(), ids=lambda model: model.name)
def test_each_config_is_clean_and_is_what_the_list_says(model):
    findings = Findings()
    config = pipeline.parse(model.config_text(), findings=findings)
    findings.extend(check_pipeline(config, training=True, evaluating=True))
    assert findings == Findings()
    assert pipeline.input_size(families.block(config.model).image_resizer) == model.input_size
    reader = config.train_input_reader
    assert ("masks" in model.predicts) == reader.load_instance_masks
    assert ("keypoints" in model.predicts) == bool(reader.num_keypoints)
    assert model.parameters > 1e6


def test_a_name_needs_no_size_and_a_typo_gets_the_nearest():
    assert catalogue.find("ssd_resnet50_v1_fpn").name == "ssd_resnet50_v1_fpn_640x640"
    assert all(catalogue.find(model.name) is model for model in catalogue.models())
    with pytest.raises(InputError, match="efficientdet_d3_896x896"):
        catalogue.find("efficentdet-d3")


def test_the_sample_configs_are_fresh():
    expected = runpy.run_path(str(ROOT / "samples/update_configs.py"))["sample_texts"]()
    found = {path.name: path.read_text() for path in (ROOT / "samples/configs").glob("*.config")}
    assert {name: found.get(name) for name in expected} == expected, "Run samples/update_configs.py"


def test_the_nearest_extractor_to_each_tf1_one_is_supported():
    supported = {name for family in families.FAMILIES.values() for name in family.extractors}
    assert set(support.TF1_EXTRACTORS.values()) <= supported
