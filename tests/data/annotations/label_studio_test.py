import json

import pytest
from PIL import Image

from object_detection.core.findings import Findings
from object_detection.data import annotations


def rectangle(name="cat", **changes):
    value = {"x": 10, "y": 20, "width": 30, "height": 40, "rectanglelabels": [name]} | changes
    return {
        "type": "rectanglelabels",
        "value": value,
        "original_width": 200,
        "original_height": 100,
    }


def task(image="a b.jpg", *results, **fields):
    done = [{"result": list(result)} for result in results]
    return {"data": {"image": image}, "annotations": done} | fields


@pytest.fixture
def read(tmp_path):
    for name in ("a b.jpg", "b.jpg", "c.jpg"):
        Image.new("RGB", (200, 100), ord(name[0])).save(tmp_path / name)

    def read(*tasks):
        (tmp_path / "project-1.json").write_text(json.dumps(tasks))
        findings = Findings()
        return annotations.read(tmp_path, findings=findings).get("train", []), findings

    return read


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/3/0a1b2c3d-a%20b.jpg",
        "/data/local-files/?d=pets/a%20b.jpg",
        "https://example.com/pets/a%20b.jpg?signature=1",
        "a b.jpg",
    ],
)
def test_the_image_is_found_however_it_was_imported(read, address):
    (image,), findings = read(task(address, [rectangle()]))
    assert image.name == "a b.jpg" and findings.ok and not findings.warnings
    assert image.objects[0].box == pytest.approx((0.2, 0.1, 0.6, 0.4))


def test_a_quarter_turn_about_the_corner_and_a_polygon(read):
    points = {"points": [[10, 10], [50, 10], [10, 30]], "polygonlabels": ["dog"]}
    regions = [rectangle(x=50, rotation=90), {"type": "polygonlabels", "value": points}]
    (image,), findings = read(task("b.jpg", [*regions, {"type": "choices", "value": {}}]))
    # 60 pixels wide and 40 high, it then reaches 60 down and 40 to the left of (100, 20).
    assert image.objects[0].box == pytest.approx((0.2, 0.3, 0.8, 0.5))
    assert image.objects[1].mask.draw(100, 200).sum() == pytest.approx(80 * 20 / 2, rel=0.05)
    assert any("`choices`" in note for note in findings.notes)


def test_an_annotation_beats_a_prediction_and_a_skipped_task_is_no_background(read):
    predicted = {"predictions": [{"result": [rectangle("guess")]}]}
    skipped = {"annotations": [{"result": [], "was_cancelled": True}]}
    images, findings = read(
        task("a b.jpg", [rectangle("old")], [rectangle("new")], **predicted),
        task("b.jpg", **predicted),
        task("c.jpg", **predicted, **skipped),
    )
    assert [[o.name for o in image.objects] for image in images] == [["new"], ["guess"]]
    assert [warning.split(",")[0] for warning in findings.warnings] == [
        "Tasks that are model-labelled",
        "Tasks that were left out",
    ]


@pytest.mark.parametrize(
    "broken",
    [7, {"annotations": []}, task("b.jpg", [{"type": "rectanglelabels"}]), task("a.txt", [])],
)
def test_a_broken_task_is_named(read, broken):
    _, findings = read(task("c.jpg", [rectangle()]), broken)
    assert [error.place.rpartition(", ")[2] for error in findings.errors] == ["task 2"]


def test_a_shape_with_its_class_apart_is_read_and_other_shapes_are_named(read):
    shape = {"x": 10, "y": 20, "width": 30, "height": 40}
    regions = [
        {"id": "a", "type": "rectangle", "value": shape},
        {"id": "a", "type": "labels", "value": shape | {"labels": ["cat"]}},
        {"id": "b", "type": "ellipselabels", "value": {"x": 5, "y": 5, "ellipselabels": ["dog"]}},
    ]
    (image,), findings = read(task("b.jpg", regions))
    assert [(o.name, o.box) for o in image.objects] == [
        ("cat", pytest.approx((0.2, 0.1, 0.6, 0.4)))
    ]
    (warning,) = findings.warnings
    assert "task 1, ellipselabels" in warning and "rectangle)" not in warning


def test_an_export_with_its_own_uploads_and_the_ids_of_predictions(read, tmp_path):
    (tmp_path / "b.jpg").rename(tmp_path / "0a1b2c3d-b.jpg")
    uploaded = task("/data/upload/1/0a1b2c3d-b.jpg", [rectangle()], predictions=[16])
    (image,), findings = read(uploaded, task("c.jpg", predictions=[17]))
    assert image.content.name == "0a1b2c3d-b.jpg" and findings.ok
    assert [warning.split(",")[0] for warning in findings.warnings] == ["Tasks that were left out"]
