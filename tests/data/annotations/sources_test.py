import csv
import io
import json
import subprocess
import sys
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from object_detection.data import annotations
from object_detection.data.annotations import splits

CSV = "filename,class,xmin,ymin,xmax,ymax\n{}.jpg,dog,2,2,9,9\n"


def test_a_format_with_a_split_is_preferred(folder):
    for name, split in (("a", "train"), ("b", "test")):
        folder.image(f"images/{name}.jpg")
        folder.voc(f"annotations/{name}.xml")
        folder.write(f"{split}_labels.csv", CSV.format(name))
    folder.write("train.record", b"\1\2")
    survey = annotations.survey(folder.path)
    assert (survey.kind, survey.splits) == ("csv", {"train": 1, "test": 1})
    assert annotations.survey(folder.path, format="voc").classes == {"cat": 2}


def test_the_folders_of_the_images_can_give_the_split(folder):
    for name, split in (("a", "training"), ("b", "Validation")):
        folder.image(f"images/{split}/{name}.jpg")
        folder.voc(f"annotations/{name}.xml")
    assert folder.names() == {"train": ["a.jpg"], "val": ["b.jpg"]}


def test_a_class_folder_named_train_is_no_split(folder):
    for name in ("bus", "train"):
        folder.voc(f"{name}/{name}.xml")
    assert folder.names() == {"train": ["bus", "train"]}


def test_a_class_folder_named_train_inside_the_test_split_is_reported(folder):
    for name in ("train/bus/a", "test/bus/b", "test/train/c"):
        folder.image(f"{name}.jpg")
        folder.voc(f"{name}.xml")
    folder.read()
    assert "inside another's: 1" in folder.warnings and "c.jpg" in folder.warnings


def test_hidden_files_and_links_in_a_circle_do_no_harm(folder):
    folder.voc("a.xml")
    folder.write("._a.xml", b"\0\5\x16")
    folder.write(".ipynb_checkpoints/a.xml", "<annotation>")
    try:
        (folder.path / "up").symlink_to(folder.path.parent, target_is_directory=True)
    except OSError:
        pytest.skip("This system does not allow links.")
    assert folder.names() == {"train": ["a"]}


def test_a_set_without_images_is_counted(folder):
    folder.write("boxes.csv", CSV.format("a"))
    survey = annotations.survey(folder.path)
    assert (survey.images, survey.classes, survey.findings.ok) == (1, {"dog": 1}, True)
    assert "not found" in survey.findings.warnings[0]


def test_what_is_no_annotation_set(folder):
    folder.write("results.csv", "epoch,loss\n1,0.5\n")
    folder.write("notes.json", '{"categories": []}')
    assert not annotations.recognises(folder.path)
    assert "No Pascal VOC, COCO, YOLO, Label Studio or CSV" in folder.errors()
    assert "no such file" in folder.errors("absent")


def test_reading_does_not_import_tensorflow(folder):
    folder.image("a.jpg")
    folder.voc("a.xml")
    code = (
        "import sys; from object_detection.data import annotations;"
        "print(annotations.survey(sys.argv[1]).objects, 'tensorflow' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, folder.path]).split() == [
        b"1",
        b"False",
    ]


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("instances_val2017.json", "val"),
        ("TrainImages", "train"),
        ("train_val", "train"),
        ("testset", "test"),
        ("image_info_test-dev2017", "test"),
        ("train_test_split", ""),
        ("latest_interval_constraint", ""),
    ],
)
def test_split_names(name, split):
    assert splits.named_by([name]) == split


@given(st.integers(2, 60), st.floats(0.01, 0.99), st.integers())
def test_the_draw_has_the_asked_size_in_any_order(count, fraction, seed):
    def drawn(names):
        lottery = splits.Lottery(seed)
        for name in names:
            lottery.enter("", name, ["cat"])
        taken = lottery.draw([""], fraction)
        assert taken == min(max(round(fraction * count), 1), count - 1)
        return taken, set(filter(lottery.is_drawn, names))

    names = [f"{index}.jpg" for index in range(count)]
    taken, chosen = drawn(names)
    assert len(chosen) == taken and drawn(names[::-1])[1] == chosen


@given(st.integers())
def test_the_draw_keeps_copies_together_and_rare_classes_in_training(seed):
    lottery = splits.Lottery(seed)
    for photo in range(10):
        for copy in ("0a", "1b"):
            lottery.enter("", f"{photo}_jpg.rf.{copy}.jpg", ["rare" if photo == 0 else "cat"])
    assert lottery.draw([""], 0.5) == 10
    drawn = [[lottery.is_drawn(f"{p}_jpg.rf.{c}.jpg") for p in range(10)] for c in ("0a", "1b")]
    assert drawn[0] == drawn[1] and not drawn[0][0]


def write_voc(folder, boxes, encoding):
    return folder.voc("a.xml", [(escape(name), *box) for name, *box in boxes], encoding=encoding)


def write_coco(folder, boxes, encoding):
    rows = [
        {"category_id": id_, "bbox": [x0, y0, x1 - x0, y1 - y0]}
        for id_, (_, x0, y0, x1, y1) in enumerate(boxes)
    ]
    categories = [{"id": id_, "name": box[0]} for id_, box in enumerate(boxes)]
    document = json.loads(folder.coco("a.json", rows, categories=categories).read_text())
    return folder.write("a.json", json.dumps(document, ensure_ascii=False), encoding)


def write_yolo(folder, boxes, encoding):
    names = json.dumps([box[0] for box in boxes], ensure_ascii=False)
    folder.write("data.yaml", f"names: {names}", encoding)
    lines = (
        f"{id_} {(x0 + x1) / 400} {(y0 + y1) / 200} {(x1 - x0) / 200} {(y1 - y0) / 100}\n"
        for id_, (_, x0, y0, x1, y1) in enumerate(boxes)
    )
    return folder.write("a.txt", "".join(lines), encoding)


def write_csv(folder, boxes, encoding):
    text = io.StringIO()
    header = ("class", "xmin", "ymin", "xmax", "ymax", "filename", "width", "height")
    csv.writer(text).writerows([header, *((*box, "a.jpg", 200, 100) for box in boxes)])
    return folder.write("a.csv", text.getvalue(), encoding)


def coordinates(low, high):
    return st.integers(4 * low, 4 * high).map(lambda quarters: quarters / 4)


NAMES = st.text("ab1é猫,;\"'<&#:\\", min_size=1, max_size=8)
BOXES = st.tuples(
    NAMES, coordinates(0, 90), coordinates(0, 40), coordinates(91, 200), coordinates(41, 100)
)
WRITERS = [write_voc, write_coco, write_yolo, write_csv]


@pytest.mark.parametrize("write", WRITERS)
@given(
    boxes=st.lists(BOXES, min_size=1, max_size=4),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_boxes_come_back_from_every_format(new_folder, write, boxes, encoding):
    folder = new_folder()
    write(folder, boxes, encoding)
    found = folder.boxes()
    assert [box[0] for box in found] == [box[0] for box in boxes]
    for (_, *got), (_, x0, y0, x1, y1) in zip(found, boxes, strict=True):
        assert got == pytest.approx([y0 / 100, x0 / 200, y1 / 100, x1 / 200], abs=1e-6)


@pytest.mark.parametrize("write", WRITERS)
@given(damage=st.lists(st.tuples(st.integers(0, 999), st.binary(max_size=3)), max_size=4))
def test_damaged_files_give_findings_or_sound_boxes(new_folder, write, damage):
    folder = new_folder()
    folder.image("a.jpg")
    write(folder, [("cat", 20, 10, 100, 80)] * 2, "utf-8")
    for path in set(folder.path.iterdir()) - {folder.path / "a.jpg"}:
        data = bytearray(path.read_bytes())
        for position, replacement in damage:
            data[position % len(data) : position % len(data) + 1] = replacement
        path.write_bytes(data)
    if annotations.survey(folder.path).findings.ok:
        for _, ymin, xmin, ymax, xmax in folder.boxes():
            assert ymin < ymax and xmin < xmax
