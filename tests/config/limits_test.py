import time

import pytest

from object_detection.cli import main, startup
from object_detection.config import checks, label_map, label_map_checks, limits, overrides, pipeline
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.engine.file_checks import check_file
from object_detection.utils import label_map_util


def errors_of(config):
    return [str(e) for e in checks.check_pipeline(config, training=True, evaluating=True).errors]


@pytest.mark.parametrize(
    ("field", "limit"),
    [
        ("model.ssd.num_classes", 30_000),
        ("model.ssd.image_resizer.fixed_shape_resizer.height", 32_768),
        ("model.ssd.box_predictor.weight_shared_convolutional_box_predictor.depth", 8192),
        ("model.ssd.anchor_generator.multiscale_anchor_generator.scales_per_octave", 100),
        ("model.ssd.feature_extractor.depth_multiplier", 16),
        ("model.ssd.post_processing.batch_non_max_suppression.max_total_detections", 1_000_000),
        ("train_config.batch_size", 65_536),
        ("train_input_reader.max_number_of_boxes", 1_000_000),
    ],
)
def test_a_size_passes_at_its_limit_and_is_refused_above_it(ssd, field, limit):
    overrides.set_field(ssd, f"{field}={limit}")
    assert errors_of(ssd) == []
    overrides.set_field(ssd, f"{field}={limit + 1}")
    (error,) = errors_of(ssd)
    assert error.startswith(f"{field}: ") and f"the limit is {limit:,}." in error


def test_every_limit_names_a_field(ssd):
    def names(block):
        for field in block.fields:
            yield from (field.name, f"{block.name}.{field.name}")
            yield from names(field.message_type) if field.message_type else ()

    assert {*limits._LARGEST_VALUES, *limits._LONGEST_LISTS} <= set(names(ssd.DESCRIPTOR))


def test_a_model_past_a_limit_is_not_built(ssd):
    from object_detection.builders import model_builder

    ssd.model.ssd.num_classes = 2_000_000_000
    with pytest.raises(InputError, match=r"model\.ssd\.num_classes: .*the limit is 30,000"):
        model_builder.build(ssd.model, is_training=True)


def test_long_lists_and_many_faults_get_short_messages(ssd):
    ssd.train_input_reader.sample_from_datasets_weights.extend([-1] * 1000)
    assert len(errors_of(ssd)) == 31 and "970 more faults" in errors_of(ssd)[-1]
    ssd.eval_input_reader.extend([ssd.eval_input_reader[0]] * 100)
    assert "101 entries; the limit is 100" in errors_of(ssd)[0]
    findings = Findings()
    pipeline.parse("train_config {" + " batch_size: 1" * 101 + "}", findings=findings)
    assert len(findings.warnings) == 11 and "90 more" in findings.warnings[-1]


def test_a_huge_class_id_can_name_detections_but_not_size_a_model(tmp_path):
    path = tmp_path / "map.pbtxt"
    path.write_text('item { id: 2000000000 name: "a" }')
    assert label_map_util.get_label_map_dict(path) == {"a": 2_000_000_000}
    with pytest.raises(InputError, match="the limit is 30,000"):
        label_map_util.get_label_map_dict(path, fill_in_gaps_and_background=True)
    report = check_file(path)
    assert "The id of 'a' is 2,000,000,000" in str(report.findings.errors[0])
    assert report.summary == []
    (error,) = label_map_checks.against_num_classes(label_map.load(path), 1).errors
    assert error.fix.startswith("Number the classes from 1")


def test_a_run_is_not_fitted_to_a_huge_class_id(tmp_path):
    from types import SimpleNamespace

    from object_detection.engine.autoconfig import facts

    label_map.save(label_map.from_names({2_000_000_000: "a"}), tmp_path / "map.pbtxt")
    with pytest.raises(InputError, match=r"map\.pbtxt: The id of 'a' is 2,000,000,000"):
        facts.of_data(SimpleNamespace(label_map=tmp_path / "map.pbtxt"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('item { id: 1 name: "a" }\n' * 40_001, "40,001 items; the limit is 40,000"),
        ("item { ancestor_ids: [" + "1," * 40_001 + "] }", "more than 40,000 entries"),
        ('item { name: "' + "a" * 100_001 + '" }', "may have 100,000 characters"),
        ('item { id: 1 name: "a" keypoints { id: 2000000000 } }', "outside 0 to 9,999"),
    ],
    ids=["items", "entries", "name", "keypoint"],
)
def test_a_label_map_past_a_limit_is_refused(text, expected):
    with pytest.raises(InputError, match=expected):
        label_map.parse(text)


def test_a_file_past_its_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.weights", "wb") as file:
        file.truncate(2**40)  # Sparse, and more than any machine could read into memory.
    (error,) = check_file(tmp_path / "huge.weights").findings.errors
    assert "limit of 2048 MB" in str(error)
    with pytest.raises(InputError, match="limit of 1 MB"):
        files.read_bytes("/dev/zero", 2**20)


# Each of these would take minutes if the work grew with the square of the length.
AWKWARD = {
    "carriage returns": "\r" * 400_000,
    "empty lines": "\n" * 400_000,
    "a deep indent": " " * 2_000_000 + "model {}" * 10_000,
    "escaped quotes": "model {}\nbatch_size: 1 }" + '\\"a”,' * 40_000,
    "a long version": "# Written by object-detection " + "1" * 400_000 + " x\nmodel { a: 1 }",
    "leading zeros": "train_config { batch_size: " + "0" * 400_000 + "17 }",
    "a long name": "model { " + "a" * 400_000 + ": 1 }",
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_text_is_answered_at_once_and_briefly(name, tmp_path):
    (tmp_path / "file").write_text(AWKWARD[name], encoding="utf-8")
    (tmp_path / "file.config").symlink_to(tmp_path / "file")
    start = time.process_time()
    reports = [check_file(tmp_path / file, data=False) for file in ("file", "file.config")]
    assert time.process_time() - start < 5
    assert all(not report.ok and len(str(report.to_json())) < 2000 for report in reports)


@pytest.mark.parametrize("command", [["check"], ["train", "--model_dir", "run"]])
def test_commands_refuse_a_size_without_waiting_for_tensorflow(ssd, command, tmp_path, monkeypatch):
    ssd.model.ssd.num_classes = 2_000_000_000
    pipeline.save(ssd, tmp_path / "a.config")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(startup, "load_tensorflow", lambda *_: pytest.fail("It was loaded."))
    assert main.main([*command, "a.config"]) == 2
