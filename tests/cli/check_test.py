import json
import subprocess
import sys

import pytest
import tensorflow as tf

from object_detection.cli.main import main
from object_detection.config import pipeline as pipelines
from object_detection.engine.file_checks import check_file

CSV = "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,16,12,{},1,1,8,8\n"


@pytest.fixture
def check(sound_pipeline, tmp_path, monkeypatch, capsys):
    """Runs the command in a folder of sound files. Returns its status and what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        pipelines.save(sound_pipeline, "pipeline.config")
        status = main(["check", *arguments])
        printed = capsys.readouterr().out
        as_json = "--json" in arguments
        return status, [*map(json.loads, printed.splitlines())] if as_json else printed

    return run


def test_json_has_one_line_a_file(check):
    status, lines = check("train.record", "map.pbtxt", "pipeline.config", "--json")

    clean = {"ok": True, "errors": [], "warnings": [], "notes": []}
    counts = {"images": 3, "objects": 6, "classes": {"cat": 3, "dog": 3}}
    assert status == 0
    assert lines == [
        {"file": "train.record", "kind": "records", **clean, **counts},
        {"file": "map.pbtxt", "kind": "label_map", **clean, "classes": {"cat": 1, "dog": 2}},
        {"file": "pipeline.config", "kind": "config", **clean, **counts},
    ]


def test_records_are_shown_with_their_classes_and_faults(check, raw_records):
    raw_records.write("more.record", [raw_records.example(["dog", "dog", "dgo"])])

    status, printed = check("more.record", "--label_map", "map.pbtxt")

    assert status == 0
    assert printed.splitlines() == [
        "more.record (records): OK, 1 warning",
        "  1 image, 3 objects",
        "    objects  class",
        "          2  dog",
        "          1  dgo",
        "  Warning: dropping 1 object whose class is not in map.pbtxt: 'dgo' (1; nearest: 'dog').",
    ]


def test_a_bad_file_does_not_hide_the_next(check, tmp_path):
    (tmp_path / "labels.record").write_text(CSV)
    (tmp_path / "notes.md").write_text("Remember the milk.")

    status, lines = check("absent.config", "labels.record", "notes.md", "val.record", "--json")

    assert status == 2 and [line["ok"] for line in lines] == [False, False, False, True]
    assert "no such file" in lines[0]["errors"][0]
    assert "not a TFRecord file" in lines[1]["errors"][0]
    assert lines[2]["kind"] == "unknown"


@pytest.mark.parametrize(
    ("source", "kind"),
    [("train.record", "records"), ("map.pbtxt", "label_map"), ("pipeline.config", "config")],
)
@pytest.mark.parametrize("name", ["unnamed", "saved.txt"])
def test_files_are_known_by_their_content(check, tmp_path, source, kind, name):
    check("map.pbtxt")
    (tmp_path / source).rename(name)

    assert check_file(name, data=False).kind == kind


def test_a_pattern_is_one_set_and_a_folder_is_its_files(check):
    assert check("*.record", "--json")[1][0]["images"] == 6

    lines = check(".", "--nodata", "--json")[1]

    assert [line["kind"] for line in lines] == ["config", "label_map", "records", "records"]


def test_nodata_leaves_out_the_files_that_a_config_names(check, tmp_path):
    (tmp_path / "val.record").unlink()

    assert check("pipeline.config", "--nodata")[0] == 0
    status, printed = check("pipeline.config")
    assert status == 2 and "eval_input_reader.tf_record_input_reader.input_path" in printed


def test_configs_and_label_maps_need_no_tensorflow(sound_pipeline, tmp_path):
    pipelines.save(sound_pipeline, tmp_path / "pipeline.config")
    program = (
        "import sys; from object_detection.cli.main import main;"
        "status = main(['check', '--nodata', 'pipeline.config', 'map.pbtxt']);"
        "sys.exit(status or 'tensorflow' in sys.modules)"
    )

    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 0


def test_annotations_are_counted_and_compared_with_the_map(check, tmp_path):
    (tmp_path / "cats.csv").write_text(CSV.format("Cat"))
    (tmp_path / "cars.csv").write_text(CSV.format("car"))

    status, (cats, cars) = check("cats.csv", "cars.csv", "--label_map", "map.pbtxt", "--json")

    assert status == 2 and cats["ok"]
    assert (cats["kind"], cats["images"], cats["classes"]) == ("csv", 1, {"Cat": 1})
    assert "'car' (1; nearest: 'cat')" in cars["errors"][0]


def test_a_checkpoint_is_described_and_read(check):
    weight = tf.Variable(1.0)
    checkpoint = tf.train.Checkpoint(weight=weight, step=tf.Variable(1200))
    checkpoint.write("ckpt-1")
    weight.assign(float("nan"))
    checkpoint.write("ckpt-2")

    assert check("ckpt-1") == (
        0,
        "ckpt-1 (checkpoint): OK\n  an unknown architecture, step 1,200\n",
    )
    status, printed = check("ckpt-2.index")
    assert status == 2 and "NaN" in printed


def test_images_are_looked_for_where_told(check, raw_records, tmp_path_factory):
    annotations, images = (
        tmp_path_factory.mktemp("csv") / "cats.csv",
        tmp_path_factory.mktemp("jpg"),
    )
    annotations.write_text(CSV.format("cat"))
    (images / "a.jpg").write_bytes(raw_records.picture())

    assert "not found" in check(str(annotations))[1]
    assert "not found" not in check(str(annotations), "--images", str(images), "--format", "csv")[1]
