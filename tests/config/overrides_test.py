import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from object_detection.config import catalogue, overrides, pipeline
from object_detection.core.errors import InputError

PATHS = "train_input_reader.tf_record_input_reader.input_path"


def test_values_take_the_type_of_their_field(ssd):
    train = ssd.train_config
    for assignment in (
        "batch_size=4",
        "use_bfloat16 = true",
        "precision=FLOAT32",
        r"fine_tune_checkpoint=C:\new\a=b #1",
        "optimizer.adam_optimizer={ epsilon: 0.5 }",
    ):
        overrides.set_field(ssd, f"train_config.{assignment}")
    assert (train.batch_size, train.use_bfloat16, train.precision) == (4, True, 1)
    assert train.fine_tune_checkpoint == r"C:\new\a=b #1"
    assert train.optimizer.adam_optimizer.epsilon == 0.5


@pytest.mark.parametrize(
    ("value", "paths"),
    [("a", ["a"]), ('["a", "b,c"]', ["a", "b,c"]), ("[a, b]", ["a", "b"]), ("[]", [])],
)
def test_a_list_is_replaced(ssd, value, paths):
    overrides.set_field(ssd, f"{PATHS}={value}")
    assert ssd.train_input_reader.tf_record_input_reader.input_path == paths


def test_a_reader_is_picked_by_name_or_number(ssd):
    overrides.set_field(ssd, "eval_input_reader.name=val.1")
    ssd.eval_input_reader.add(name="test")
    overrides.set_field(ssd, "eval_input_reader[val.1].num_keypoints=1")
    overrides.set_field(ssd, "eval_input_reader[1].num_keypoints=2")
    assert [reader.num_keypoints for reader in ssd.eval_input_reader] == [1, 2]
    with pytest.raises(InputError, match=r"eval_input_reader\[test\]"):
        overrides.set_field(ssd, "eval_input_reader.num_keypoints=3")


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        ("train_config.batch_sise=1", "Did you mean `batch_size`?"),
        ("batch_size=1", "belongs in `eval_config` or `model.tiling` or `train_config`"),
        ("train_config.batch_size=many", "whole number"),
        ("train_config.batch_size=", "missing"),
        ("train_config.batch_size", "PATH=VALUE"),
        ("train_config.batch_size.x=1", "no fields of its own"),
        ("model.faster_rcnn.num_classes=3", "has `ssd` there"),
    ],
)
def test_a_bad_assignment_stops_and_changes_nothing(ssd, assignment, expected):
    before = copy.deepcopy(ssd)
    with pytest.raises(InputError) as raised:
        overrides.set_field(ssd, assignment)
    assert str(raised.value).startswith(f"--set {assignment}:")
    assert expected in str(raised.value)
    assert ssd == before


@given(
    st.sampled_from(
        [PATHS, "model.ssd", "eval_input_reader[0].shuffle", "eval_config.metrics_set"]
    ),
    st.text("[]{}'\",:=. a1\\", max_size=6),
    st.booleans(),
)
def test_any_assignment_applies_or_leaves_the_config_alone(path, noise, in_path):
    config = catalogue.find("ssd_mobilenet_v2").config()
    before = copy.deepcopy(config)
    try:
        overrides.set_field(config, f"{path}{noise}=1" if in_path else f"{path}={noise}")
    except InputError:
        assert config == before
    else:
        assert pipeline.parse(pipeline.to_text(config)) == config
