"""What `check` says of a config is true, and names the field to change."""

import pytest
import tensorflow as tf

from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError
from object_detection.engine.checks import runs
from object_detection.engine.file_checks import check_file
from object_detection.engine.training import failures


@pytest.fixture
def check(sound_pipeline, tmp_path):
    def run(data=False):
        pipelines.save(sound_pipeline, tmp_path / "a.config")
        return check_file(tmp_path / "a.config", data=data)

    return run


def errors_before_training(pipeline):
    checked = runs.before_training(pipeline, "run", resuming=False, evaluating=False)
    return [str(error) for error in checked.errors]


def test_the_summary_says_which_weights_training_starts_from(sound_pipeline, check):
    assert check().summary[1].endswith("from random weights")
    sound_pipeline.train_config.pretrained_backbone.hub_model = "timm/a"
    assert check().summary[1].endswith("from the pretrained backbone timm/a")
    sound_pipeline.train_config.fine_tune_checkpoint = "b/ckpt-0"
    assert check().summary[1].endswith("from b/ckpt-0")


def test_check_and_train_both_print_the_width_first(sound_pipeline, check):
    resizer = sound_pipeline.model.ssd.image_resizer
    resizer.fixed_shape_resizer.width = 96
    assert "96x64 input" in check().summary[0]
    with (
        pytest.raises(InputError, match="images of 96x64"),
        failures.explaining_exhaustion(failures.BatchLayout(2, pipelines.input_size(resizer))),
    ):
        raise tf.errors.ResourceExhaustedError(None, None, "OOM")


def test_a_config_that_cannot_train_as_it_is_gets_warnings(sound_pipeline, check):
    sound_pipeline.train_config.ClearField("num_steps")
    sound_pipeline.ClearField("train_input_reader")
    steps, reader = check().findings.warnings
    assert "`num_steps`" in steps and "`train_input_reader`" in reader


def test_what_would_stop_training_is_not_called_ok(sound_pipeline, check):
    sound_pipeline.train_config.pretrained_backbone.weights_path = "nowhere.safetensors"
    sound_pipeline.train_config.freeze_variables.append("no_such_layer")
    frozen, backbone = map(str, check(data=True).findings.errors)
    assert "no_such_layer" in frozen and "nowhere.safetensors" in backbone


def test_swapped_paths_are_named_with_both_fields(sound_pipeline):
    reader = sound_pipeline.train_input_reader
    paths = reader.tf_record_input_reader.input_path
    paths[0], reader.label_map_path = reader.label_map_path, paths[0]
    of_map, of_records = errors_before_training(sound_pipeline)
    assert of_map.startswith("train_input_reader.label_map_path") and "holds records" in of_map
    assert of_records.startswith("train_input_reader.tf_record_input_reader.input_path")
    assert "is a label map" in of_records and "Swap" in of_map and "Swap" in of_records


@pytest.mark.parametrize(
    ("field", "name", "expected"),
    [
        ("input_path", "map.pbtxt", "is a label map"),
        ("input_path", "table.csv", "it is text"),
        ("input_path", "", "is a folder"),
        ("label_map_path", "val.record", "holds records"),
        ("label_map_path", "*.record", "pattern of record files"),
        ("label_map_path", "table.csv", "has no items"),
        ("label_map_path", "", "is a folder"),
    ],
)
def test_a_file_of_another_kind_is_blamed_on_its_field(
    sound_pipeline, tmp_path, field, name, expected
):
    (tmp_path / "table.csv").write_text("filename,class,xmin\n")
    reader = sound_pipeline.train_input_reader
    if field == "input_path":
        reader.tf_record_input_reader.input_path[0] = str(tmp_path / name)
    else:
        reader.label_map_path = str(tmp_path / name)
    (error,) = errors_before_training(sound_pipeline)
    assert f".{field}" in error.partition(": ")[0] and expected in error and "Swap" not in error


def test_a_missing_file_system_is_reported_with_the_other_faults(sound_pipeline):
    sound_pipeline.train_input_reader.label_map_path = "unheard-of://a/map.pbtxt"
    sound_pipeline.train_input_reader.tf_record_input_reader.input_path[0] = "unheard-of://a/*"
    errors = errors_before_training(sound_pipeline)
    assert len(errors) == 2 and all("no file system" in error for error in errors)


def test_a_huge_label_is_not_advised_as_num_classes(sound_pipeline, raw_records):
    path = raw_records.write("a.record", [raw_records.example([], labels=[1, 2**40])])
    sound_pipeline.train_input_reader.tf_record_input_reader.input_path[0] = str(path)
    (error,) = errors_before_training(sound_pipeline)
    assert "Fix: Number the classes from 1" in error


def test_unlike_faults_are_not_counted_as_alike(raw_records):
    path = raw_records.write("a.record", [b"\xff", raw_records.example(encoded=[]), b"\xff"])
    first, second = map(str, check_file(path).findings.errors)
    assert "1 more record like it" in first and "image/encoded" in second


def test_a_record_with_too_many_class_texts_is_refused(raw_records):
    path = raw_records.write("a.record", [raw_records.example([""] * 50_001, boxes=[])])
    assert "50,001 class entries" in str(check_file(path).findings.errors[0])
