"""`object-detection evaluate`, on a run folder that holds the model of conftest.py."""

import dataclasses
import json
import re
from xml.etree import ElementTree

import pytest
import tensorflow as tf

from object_detection.builders import model_builder
from object_detection.cli.main import main
from object_detection.config import pipeline as pipelines
from object_detection.engine.run_folder import RunFolder
from object_detection.engine.run_state import Evaluation, RunState

MAP = "DetectionBoxes_Precision/mAP"
CLASS_AP = "DetectionBoxes_PerformanceByCategory/mAP/"


@pytest.fixture
def run(tmp_path, make_model, make_pipeline, monkeypatch):
    """Its best checkpoint is right, and its last is 10 pixels off."""
    folder = tmp_path / "run"
    pipelines.save(make_pipeline(), folder / "pipeline.config")
    for name, step, shift in [("best/ckpt-1", 10, 0.0), ("ckpt-2", 20, 0.05)]:
        model = make_model()
        model.shift.assign(shift)
        tf.train.Checkpoint(model=model, step=tf.Variable(step)).write(str(folder / name))
    RunFolder(folder).save_state(RunState(best=Evaluation(10, 1.0)))
    monkeypatch.setattr(model_builder, "build", lambda *args, **options: make_model())
    return folder


@pytest.fixture
def evaluate(run, capsys):
    def evaluate(*flags):
        assert main(["evaluate", str(run), "--json", *map(str, flags)]) == 0
        return json.loads(capsys.readouterr().out)

    return evaluate


def write_voc(folder, scenes):
    folder.mkdir(parents=True)
    for number, scene in enumerate(scenes):
        (folder / f"{folder.name}{number}.png").write_bytes(scene.content)
        objects = "".join(
            f"<object><name>{item.name.title()}</name><bndbox>"
            + "".join(
                f"<{corner}>{round(value * side)}</{corner}>"
                for corner, value, side in zip(
                    ("ymin", "xmin", "ymax", "xmax"), item.box, (120, 200) * 2, strict=True
                )
            )
            + "</bndbox></object>"
            for item in scene.objects
        )
        (folder / f"{folder.name}{number}.xml").write_text(
            f"<annotation><filename>{folder.name}{number}.png</filename>{objects}</annotation>"
        )


def test_json_for_the_best_the_last_or_a_named_checkpoint(run, evaluate):
    before = sorted(run.rglob("*"))
    best, last = evaluate(), evaluate("--checkpoint", "last")
    assert (best["step"], best[MAP], best["Loss/total_loss"]) == (10, 1, pytest.approx(1.45))
    assert (last["step"], last[CLASS_AP + "red"]) == (20, pytest.approx(0.7))
    assert evaluate("--checkpoint", run / "ckpt-2.index") == last
    assert sorted(run.rglob("*")) == before


def test_an_exported_folder_has_no_step(run, evaluate, make_model):
    for path in [*run.glob("ckpt-*"), run / "run/state.json"]:
        path.unlink()
    tf.train.Checkpoint(model=make_model()).write(str(run / "checkpoint/ckpt-0"))
    result = evaluate()
    assert (result["step"], result[MAP]) == (None, 1)


def test_the_table_names_each_class_and_marks_the_absent(run, capsys):
    assert main(["evaluate", str(run), "--checkpoint", "last"]) == 0
    rows = [re.split(r"\s{2,}", line) for line in capsys.readouterr().out.splitlines()]
    start = rows.index(["Class", "Objects", "AP, COCO boxes"])
    assert rows[start + 1 : start + 5] == [
        ["red", "4", "0.700"],
        ["green", "2", "0.500"],
        ["<b>blue</b> & co", "0", "absent"],
        ["All classes", "6", "0.600"],
    ]


def test_annotations_are_scored_by_the_models_label_map(evaluate, scenes, tmp_path):
    write_voc(tmp_path / "voc/train", scenes[1:2])
    write_voc(tmp_path / "voc/test", scenes[2:3])
    test, train = (evaluate("--data", tmp_path / "voc", *more) for more in ([], ["--split=train"]))
    assert (test[CLASS_AP + "red"], test[CLASS_AP + "green"]) == (1, -1)
    assert (train[CLASS_AP + "red"], train[CLASS_AP + "green"]) == (1, 1)


def test_held_out_splits_without_a_training_split_keep_their_names(
    evaluate, scenes, tmp_path, caplog
):
    def green(*flags):
        return evaluate("--data", tmp_path / "voc", *flags)[CLASS_AP + "green"]

    write_voc(tmp_path / "voc/test", scenes[2:3])
    assert green() == green("--split=test") == -1
    write_voc(tmp_path / "voc/val", scenes[1:2])
    assert green("--split=val") == 1
    assert "training" not in caplog.text
    assert green("--split=train") == 1 and "count as training data" in caplog.text


@pytest.mark.parametrize("name", ["val.record", "val.rec*", "."])
def test_records_by_file_pattern_or_folder(evaluate, make_pipeline, scenes, tmp_path, name):
    (tmp_path / "data").mkdir()
    (tmp_path / "val.record").rename(tmp_path / "data/train.record")
    make_pipeline(images=scenes[1:2])
    (tmp_path / "val.record").rename(tmp_path / "data/val.record")
    assert evaluate("--data", tmp_path / "data" / name)["Loss/objects"] == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--data", "nowhere.record"], "nowhere.record"),
        (["--data", ".", "--split", "test"], "no test split"),
        (["--split", "val"], "Give --data too"),
        (["--eval_index", "1"], "counts from 0"),
        (["--checkpoint", "ckpt-9"], "ckpt-9"),
        (["--report", "labels.pbtxt"], "not the name of an HTML file"),
    ],
)
def test_bad_input_exits_with_2(run, capsys, monkeypatch, flags, message):
    monkeypatch.chdir(run.parent)
    assert main(["evaluate", "run", *flags]) == 2
    output = capsys.readouterr()
    assert message in output.err
    assert not output.out


def test_classes_that_the_model_does_not_know_stop(run, scenes, tmp_path, capsys):
    strange = dataclasses.replace(scenes[2].objects[0], name="zebra")
    write_voc(tmp_path / "voc", [dataclasses.replace(scenes[2], objects=(strange,))])
    assert main(["evaluate", str(run), "--data", str(tmp_path / "voc")]) == 2
    assert "Zebra" in capsys.readouterr().err


def test_the_report_is_self_contained_and_names_stay_text(
    evaluate, make_pipeline, scenes, tmp_path
):
    red, green = scenes[3].objects
    relabelled = (red, dataclasses.replace(green, name="<b>blue</b> & co"))
    unlabelled = dataclasses.replace(scenes[5], objects=())
    make_pipeline(
        images=[*scenes[:3], dataclasses.replace(scenes[3], objects=relabelled), unlabelled]
    )

    evaluate("--report", tmp_path / "new/report.html")

    page = (tmp_path / "new/report.html").read_text("utf-8")
    assert not re.search(r"<script|<link|<i>|<b>blue|url\(|href=|src=\"(?!data:)", page)
    body = re.sub("(<img .*?)>", r"\1/>", re.search("<main>.*</main>", page, re.DOTALL)[0])
    sections = ElementTree.fromstring(body).findall("section")
    classes, _, _, curves, matrix, worst, doubted, _ = sections

    def rows(section):
        return [["".join(cell.itertext()) for cell in row] for row in section.find(".//tbody")]

    assert rows(classes)[0] == ["red", "3", "1.000", "0.45", "0.750", "1.000", "0.857"]
    assert len(curves.findall(".//polyline")) == 3
    assert rows(matrix) == [
        ["red", "3", "", "", ""],
        ["green", "", "1", "", ""],
        ["<b>blue</b> & co", "", "1", "", ""],
        ["(false detection)", "1", "1", "", ""],
    ]
    assert [[part.text for part in caption] for caption in worst.iter("figcaption")] == [
        ["Image 5: <i>5.png", "1 false red, 1 false green"],
        ["Image 4: <i>3.png", "1 <b>blue</b> & co taken for green"],
    ]
    assert sorted([part.text for part in caption] for caption in doubted.iter("figcaption")) == [
        ["Image 4: <i>3.png", "Wrong class: <b>blue</b> & co looks like green"],
        ["Image 5: <i>5.png", "Missing: green has no label"],
        ["Image 5: <i>5.png", "Missing: red has no label"],
    ]
