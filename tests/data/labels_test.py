"""Written labels, read back by our readers, by supervision and by Label Studio's SDK."""

import dataclasses
import io
import json
import os

import numpy as np
import pytest
from PIL import Image

from object_detection.config import label_map
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.data import annotations, drawn, labels
from object_detection.data.annotations import pictures
from object_detection.data.annotations.masks import Polygons
from object_detection.data.convert import convert
from object_detection.data.records.drawn_records import write_drawn_records

NAMES = {1: "no: <b> & 'é'", 2: "=1+1", 3: "123"}
SHAPES = dict(zip(drawn.SHAPES, NAMES.values(), strict=True))


def scenes(count=4, seed=0):
    """The second has no object."""
    for number, scene in enumerate(drawn.images(count, size=(60, 90), seed=seed)):
        plain = [annotations.AnnotatedObject(SHAPES[o.name], o.box) for o in scene.objects]
        name = f"=ä {seed}#{number}.jpg"
        yield dataclasses.replace(scene, name=name, objects=tuple(plain * (number != 1)))


def rows(images):
    return {
        image.name: [(o.name, pytest.approx(o.box, abs=2e-5)) for o in image.objects]
        for image in images
    }


def exact_rows(images):
    return {image.name: [(o.name, o.box) for o in image.objects] for image in images}


def write_prelabels(folder, to, images):
    writer = labels.WRITERS[to](folder / "labels", NAMES)
    for image in images:
        (folder / "photos" / image.name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "photos" / image.name).write_bytes(image.content)
        writer.add("", image)
    writer.close()
    written = {p.relative_to(writer.root).as_posix() for p in writer.root.rglob("*") if p.is_file()}
    assert written == set(writer.files_for(image.name for image in images))
    return folder / "labels"


@pytest.mark.parametrize("to", labels.WRITERS)
def test_prelabels_read_back_with_their_ids_and_empty_images(to, tmp_path):
    images = list(scenes())
    folder = write_prelabels(tmp_path, to, images)
    assert exact_rows(annotations.read(folder, tmp_path / "photos")["train"]) == rows(images)
    done = convert(folder, tmp_path / "records", tmp_path / "photos")
    assert label_map.load(done.label_map_path).names == NAMES
    assert bool(done.findings.warnings) == (to == "label_studio")  # That a model labelled them.


@pytest.mark.parametrize("to", labels.WRITERS)
def test_namesakes_in_two_folders_keep_their_own_labels(to, tmp_path):
    images = [
        dataclasses.replace(next(scenes(seed=seed)), name=f"{folder}/0.jpg")
        for seed, folder in enumerate(("cam1", "cam2"))
    ]
    read = annotations.read(write_prelabels(tmp_path, to, images), tmp_path / "photos")["train"]
    read = [dataclasses.replace(i, name=f"{i.content.parent.name}/0.jpg") for i in read]
    assert exact_rows(read) == rows(images)


@pytest.mark.parametrize("to", labels.WRITERS)
def test_prelabels_of_a_photo_that_is_stored_upside_down_are_upright(to, tmp_path):
    scene, exif, turned = next(scenes()), Image.Exif(), io.BytesIO()
    exif[0x0112] = 3
    Image.open(io.BytesIO(scene.content)).rotate(180).save(turned, "JPEG", exif=exif)
    image = dataclasses.replace(scene, content=turned.getvalue(), upright=True)
    folder = write_prelabels(tmp_path, to, [image])
    assert annotations.read(folder, tmp_path / "photos")["train"][0].upright


@pytest.mark.parametrize("to", ["coco", "yolo", "voc"])
def test_supervision_reads_the_prelabels(to, tmp_path):
    dataset = pytest.importorskip("supervision").DetectionDataset
    images = list(scenes())
    folder, photos = write_prelabels(tmp_path, to, images), str(tmp_path / "photos")
    read = {
        "coco": lambda: dataset.from_coco(photos, str(folder / "annotations.json")),
        "yolo": lambda: dataset.from_yolo(photos, str(folder), str(folder / "data.yaml")),
        "voc": lambda: dataset.from_pascal_voc(photos, str(folder)),
    }[to]()
    assert len(read) == len(images)
    for image in images:
        found = read.annotations[f"{photos}/{image.name}"]
        assert [read.classes[id_] for id_ in found.class_id] == [o.name for o in image.objects]
        corners = np.reshape([o.box for o in image.objects], (-1, 4))[:, [1, 0, 3, 2]]
        # It takes VOC's pixels to count from 1, where labelImg and CVAT count from 0.
        shift = [1, 1, 0, 0] if to == "voc" else 0
        np.testing.assert_allclose(found.xyxy + shift, corners * [90, 60, 90, 60], atol=0.01)


def test_label_studios_sdk_takes_the_tasks_and_converts_them_alike(tmp_path, command):
    interface = pytest.importorskip("label_studio_sdk.label_interface")
    converter = pytest.importorskip("label_studio_sdk.converter")
    images = list(scenes())
    folder = write_prelabels(tmp_path, "label_studio", images)
    config = (folder / "label_config.xml").read_text("utf-8")
    project = interface.LabelInterface(config)
    project.validate()
    tasks = json.loads((folder / "tasks.json").read_text())
    assert all(project.validate_prediction(task["predictions"][0]) for task in tasks)
    accepted = [
        {"id": n, "data": t["data"], "annotations": t["predictions"]} for n, t in enumerate(tasks)
    ]
    (tmp_path / "accepted.json").write_text(json.dumps(accepted))
    theirs = converter.Converter(config, str(tmp_path), download_resources=False)
    theirs.convert_to_coco(str(tmp_path / "accepted.json"), str(tmp_path / "coco"), is_dir=False)
    coco = json.loads((tmp_path / "coco/result.json").read_text("utf-8"))
    names = {each["id"]: each["name"] for each in coco["categories"]}
    assert [(names[each["category_id"]], each["bbox"][:2]) for each in coco["annotations"]] == [
        (o.name, pytest.approx([90 * o.box[1], 60 * o.box[0]], abs=0.01))
        for image in images
        for o in image.objects
    ]


@pytest.mark.parametrize(("to", "names"), [("voc", ["a.jpg", "A.png"]), ("yolo", ["classes.jpg"])])
def test_two_owners_of_one_file_are_refused(to, names):
    with pytest.raises(InputError, match="the same file"):
        labels.WRITERS[to].files_for(names)


@pytest.fixture
def source(tmp_path):
    """A COCO set with three splits."""
    writer = labels.WRITERS["coco"](tmp_path / "source", NAMES)
    for seed, split in enumerate(("train", "val", "test")):
        (tmp_path / "source/images" / split).mkdir(parents=True)
        for image in scenes(3, seed):
            (tmp_path / "source/images" / split / image.name).write_bytes(image.content)
            writer.add(split, image)
    writer.close()
    return tmp_path / "source"


@pytest.mark.parametrize("to", labels.WRITERS)
@pytest.mark.parametrize("as_records", [False, True])
def test_a_converted_set_has_the_same_splits_labels_and_bytes(
    source, to, as_records, tmp_path, command
):
    if as_records:
        source = convert(source, tmp_path / "records").label_map_path.rpartition("/")[0]
    line = command("convert", source, "--out", tmp_path / "out", "--to", to)
    findings = Findings()
    read = annotations.read(tmp_path / "out", findings=findings)
    assert (findings.errors, findings.warnings, line["warnings"]) == ([], [], [])
    for seed, split in enumerate(("train", "val", "test")):
        assert exact_rows(read[split]) == rows(scenes(3, seed))
        assert [i.content.read_bytes() for i in read[split]] == [i.content for i in scenes(3, seed)]
    assert (
        label_map.load(convert(tmp_path / "out", tmp_path / "again").label_map_path).names == NAMES
    )


def test_masks_and_keypoints_go_from_records_to_coco_and_losses_are_named(tmp_path, command):
    write_drawn_records(tmp_path / "records", 3, 1, masks=True, keypoints=True)
    command("convert", tmp_path / "records", "--out", tmp_path / "coco", "--to", "coco")
    read = annotations.read(tmp_path / "coco")["train"]
    for image, scene in zip(read, drawn.images(3), strict=True):
        for found, wanted in zip(image.objects, scene.objects, strict=True):
            np.testing.assert_array_equal(found.mask.draw(128, 128), wanted.mask)
            assert found.keypoints == tuple(
                (pytest.approx(p.y, abs=1e-4), pytest.approx(p.x, abs=1e-4), 2, p.name)
                for p in wanted.keypoints
            )
    command("convert", tmp_path / "coco", "--out", tmp_path / "yolo", "--to", "yolo")
    assert annotations.survey(tmp_path / "yolo").num_keypoints == 3


def test_another_format_takes_the_place_of_ours_and_of_nothing_else(
    source, tmp_path, command, refusal, caplog
):
    out = tmp_path / "out"
    command("convert", source, "--out", out, "--to", "voc")
    (out / "notes.md").write_text("mine")
    command("convert", source, "--out", out, "--to", "yolo")
    assert not list(out.rglob("*.xml")) and (out / "notes.md").exists()
    next(out.glob("labels/val/*.txt")).write_text("0 0.5 0.5 0.2 0.2\n")
    assert "has changed" in refusal("convert", source, "--out", out, "--to", "coco")
    for inside in (source, source / "new", tmp_path):
        assert "mixed" in refusal("convert", source, "--out", inside, "--to", "voc", "--overwrite")


@pytest.mark.parametrize("upright", [False, True])
def test_a_copied_image_shows_the_labelled_view_to_every_program(upright):
    pixels, exif, stored = np.arange(6, dtype=np.uint8).reshape(2, 3), Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.fromarray(pixels).save(stored, "PNG", exif=exif)
    image = annotations.AnnotatedImage("a", 0, 0, content=stored.getvalue(), upright=upright)
    content, suffixes = pictures.as_labelled(image)
    copy = Image.open(io.BytesIO(content))
    assert suffixes == [".png"] and not copy.getexif()
    np.testing.assert_array_equal(copy, np.rot90(pixels, -1) if upright else pixels)


def test_a_yolo_file_has_only_outlines_or_only_boxes(tmp_path):
    triangle = Polygons(([0.1, 0.1, 0.5, 0.1, 0.1, 0.3],))
    outlined = annotations.AnnotatedObject("123", triangle.box(), triangle)
    plain = annotations.AnnotatedObject("=1+1", (0.5, 0.6, 0.7, 0.9))
    image = dataclasses.replace(next(scenes()), name="a.jpg", objects=(outlined, plain))
    lines = (write_prelabels(tmp_path, "yolo", [image]) / "a.txt").read_text().splitlines()
    assert lines == ["2 0.1 0.1 0.5 0.1 0.1 0.3", "1 0.6 0.5 0.9 0.5 0.9 0.7 0.6 0.7"]


@pytest.mark.parametrize("name", ["labels.jpg", "cam/train.png"])
def test_an_image_whose_yolo_file_would_pass_for_a_list_is_refused(name):
    with pytest.raises(InputError, match="pass for a list"):
        labels.WRITERS["yolo"].files_for([name])


@pytest.mark.parametrize("to", ["yolo", "voc"])
def test_one_of_two_image_folders_gets_its_own_labels(to, tmp_path):
    images = [dataclasses.replace(next(scenes(seed=n)), name=f"cam{n}/0.jpg") for n in (1, 2)]
    folder = write_prelabels(tmp_path, to, images)
    read = annotations.read(folder, tmp_path / "photos/cam2", skip_bad_images=True)["train"]
    assert list(exact_rows(read).values()) == list(rows(images[1:]).values())


def test_records_without_a_label_map_keep_their_ids(source, tmp_path, command):
    os.remove(convert(source, tmp_path / "records").label_map_path)
    command("convert", tmp_path / "records", "--out", tmp_path / "out", "--to", "voc")
    assert label_map.load(tmp_path / "out/label_map.pbtxt").names == NAMES
