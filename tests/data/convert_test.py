import glob
import io
import json

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from object_detection.cli.main import main
from object_detection.config import label_map
from object_detection.core.errors import InputError
from object_detection.data.convert import convert
from object_detection.data.records import writing
from object_detection.outputs import ledger

HEADER = "filename,class,xmin,ymin,xmax,ymax\n"
USERS_MAP = 'item { id: 1 name: "Dog" } item { id: 4 name: "cat" }'


@pytest.fixture
def source(tmp_path):
    """Ten 20x10 images, with a dog in the even ones and a cat in the odd ones."""
    folder = tmp_path / "pets"
    folder.mkdir()
    for index in range(10):
        Image.new("RGB", (20, 10), (20 * index, 0, 0)).save(folder / f"{index}.jpg")
    write_table(folder / "boxes.csv", range(10))
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "records"


def write_table(path, indices):
    rows = (f"{index}.jpg,{('dog', 'cat')[index % 2]},2,1,10,8\n" for index in indices)
    path.write_text(HEADER + "".join(rows))


def write_coco(source, rows, categories):
    (source / "boxes.csv").unlink()
    images = [{"id": index, "file_name": f"{index}.jpg"} for index in range(2)]
    rows = [{"image_id": 0, "bbox": [2, 1, 8, 7], **row} for row in rows]
    document = {"images": images, "annotations": rows, "categories": categories}
    (source / "set.json").write_text(json.dumps(document))


def records(pattern):
    found = []
    for record in tf.data.TFRecordDataset(sorted(glob.glob(str(pattern)))).as_numpy_iterator():
        features = tf.train.Example.FromString(record).features.feature
        found.append(
            {
                key.removeprefix("image/"): list(getattr(value, value.WhichOneof("kind")).value)
                for key, value in features.items()
            }
        )
    return found


def names(pattern):
    return sorted(record["filename"][0].decode() for record in records(pattern))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_records_hold_the_boxes_and_the_untouched_image(source, out):
    conversion = convert(source, out)
    assert sorted(contents(out)) == [ledger.NAME, "label_map.pbtxt", "train.record", "val.record"]
    assert conversion.survey.splits == {"train": 8, "val": 2}
    assert label_map.load(conversion.label_map_path).names == {1: "cat", 2: "dog"}
    record = next(r for r in records(out / "*.record") if r["filename"] == [b"4.jpg"])
    assert record["encoded"] == [(source / "4.jpg").read_bytes()]
    assert (record["width"], record["height"], record["object/area"]) == ([20], [10], [56])
    assert (record["object/class/text"], record["object/class/label"]) == ([b"dog"], [2])
    box = [record[f"object/bbox/{edge}"][0] for edge in ("ymin", "xmin", "ymax", "xmax")]
    assert box == pytest.approx([0.1, 0.1, 0.8, 0.5])


def test_the_seed_alone_decides_the_split_and_the_ids(source, out):
    convert(source, out, val_fraction=0.5)
    first, validation = contents(out), names(out / "val.record")
    convert(source, out, val_fraction=0.5)
    assert contents(out) == first
    write_table(source / "boxes.csv", reversed(range(10)))
    convert(source, out, val_fraction=0.5)
    assert names(out / "val.record") == validation
    assert contents(out)["label_map.pbtxt"] == first["label_map.pbtxt"]
    convert(source, out, val_fraction=0.5, seed=1)
    assert names(out / "val.record") != validation


def test_copies_of_a_photo_are_drawn_together(source, out):
    for index in range(5):
        (source / f"{index + 5}.jpg").write_bytes((source / f"{index}.jpg").read_bytes())
    for seed in range(3):
        convert(source, out, val_fraction=0.4, seed=seed)
        drawn = [int(name[0]) for name in names(out / "val.record")]
        assert len(drawn) == 4 and drawn[2:] == [index + 5 for index in drawn[:2]]


def test_validation_comes_out_of_training_and_never_out_of_test(source, out):
    (source / "boxes.csv").unlink()
    write_table(source / "train.csv", range(7))
    write_table(source / "test.csv", range(6, 10))
    conversion = convert(source, out, val_fraction=0.5)
    assert conversion.survey.splits == {"train": 3, "val": 3, "test": 4}
    assert names(conversion.records["test"]) == ["6.jpg", "7.jpg", "8.jpg", "9.jpg"]


def test_shards_of_an_earlier_conversion_never_mix_in(source, out):
    sharded = convert(source, out, shard_megabytes=0.002)
    assert len(glob.glob(sharded.records["train"])) > 2
    assert len(records(sharded.records["train"])) == 8
    (out / "notes.txt").write_text("mine")
    (out / ".unfinished-killed").mkdir()
    convert(source, out, val_fraction=0)
    assert sorted(contents(out)) == [ledger.NAME, "label_map.pbtxt", "notes.txt", "train.record"]


@pytest.mark.parametrize("fault", [KeyboardInterrupt, OSError(28, "No space left on device")])
def test_a_failure_midway_leaves_things_as_they_were(source, out, monkeypatch, fault):
    convert(source, out)
    before, to_example = contents(out), writing.to_example

    def failing(image, *args, **kwargs):
        if image.name == "7.jpg":
            raise fault
        return to_example(image, *args, **kwargs)

    monkeypatch.setattr(writing, "to_example", failing)
    for folder in (out, out / "new" / "deeper"):
        with pytest.raises((KeyboardInterrupt, InputError)):
            convert(source, folder, seed=1)
        assert contents(out) == before


def test_a_users_label_map_gives_the_ids(source, out):
    (source / "label_map.pbtxt").write_text(USERS_MAP)
    convert(source, out)
    found = {(*r["object/class/text"], *r["object/class/label"]) for r in records(out / "*.record")}
    assert found == {(b"Dog", 1), (b"cat", 4)}


def test_a_given_label_map_selects_classes(source, out, tmp_path, caplog):
    (tmp_path / "cats.pbtxt").write_text('item { id: 1 name: "cat" }')
    survey = convert(source, out, label_map=tmp_path / "cats.pbtxt").survey
    assert (survey.images, survey.classes) == (10, {"cat": 5})
    assert "'dog' (5" in caplog.text


@pytest.mark.parametrize("name", ["train.record", "test.record-00000-of-00002"])
def test_records_that_came_with_the_source_are_never_overwritten(source, name):
    (source / name).write_text("mine")
    before = contents(source)
    with pytest.raises(InputError, match="would be overwritten"):
        convert(source, source)
    assert contents(source) == before


def test_a_users_label_map_is_never_overwritten(source, out):
    out.mkdir()
    (out / "label_map.pbtxt").write_text(USERS_MAP)
    with pytest.raises(InputError, match="--label_map"):
        convert(source, out)
    convert(source, out, label_map=out / "label_map.pbtxt")
    assert (out / "label_map.pbtxt").read_text() == USERS_MAP


def test_converting_into_the_source_can_be_repeated(source):
    convert(source, source)
    first = contents(source)
    convert(source, source)
    assert contents(source) == first


def test_missing_and_cut_images_stop_together_or_are_skipped(source, out):
    (source / "1.jpg").unlink()
    (source / "2.jpg").write_bytes((source / "2.jpg").read_bytes()[:300])
    with pytest.raises(InputError, match=r"(?s)2\.jpg.*1\.jpg"):
        convert(source, out)
    assert not out.exists()
    assert convert(source, out, skip_bad_images=True).survey.images == 8


def test_images_without_objects_convert_but_a_set_without_classes_stops(source, out):
    (source / "boxes.csv").write_text(HEADER + "0.jpg,,,,,\n1.jpg,cat,2,1,10,8\n")
    convert(source, out)
    assert [r["object/bbox/xmin"] for r in records(out / "val.record")] == [[]]
    (source / "boxes.csv").write_text(HEADER + "0.jpg,,,,,\n")
    with pytest.raises(InputError, match="no object"):
        convert(source, out)


@pytest.mark.parametrize(
    ("ids", "used", "expected"),
    [
        ([1, 2, 4], 4, {1: "c1", 2: "c2", 4: "c4"}),
        ([0, 1], 1, {1: "c0", 2: "c1"}),
        ([900, 7], 7, {1: "c7", 2: "c900"}),
    ],
)
def test_the_sources_class_numbers_are_kept_where_a_model_can(source, out, ids, used, expected):
    write_coco(source, [{"category_id": used}], [{"id": i, "name": f"c{i}"} for i in ids])
    assert label_map.load(convert(source, out).label_map_path).names == expected


def test_roboflows_parent_category_is_no_class(source, out):
    categories = [{"id": 0, "name": "pets"}, {"id": 1, "name": "cat", "supercategory": "pets"}]
    write_coco(source, [{"category_id": 1}], categories)
    assert label_map.load(convert(source, out).label_map_path).names == {1: "cat"}


def test_every_object_gets_a_mask_and_all_keypoint_slots(source, out):
    categories = [
        {"id": 1, "name": "cat", "keypoints": ["nose", "tail"]},
        {"id": 2, "name": "bird", "keypoints": ["beak", "tail"]},
    ]
    runs = {"size": [10, 20], "counts": [31, 2, 167]}
    rows = [
        {"category_id": 1, "keypoints": [4, 5, 2, 0, 0, 0], "segmentation": runs, "iscrowd": 1},
        {"category_id": 2, "keypoints": [10, 5, 1, 5, 5, 2]},
    ]
    write_coco(source, rows, categories)
    conversion = convert(source, out, val_fraction=0)
    record, background = records(out / "train.record")
    assert label_map.load(conversion.label_map_path).keypoints("bird") == {"tail": 1, "beak": 2}
    assert record["object/keypoint/x"] == pytest.approx([0.2, 0, 0, 0, 0.25, 0.5])
    assert record["object/keypoint/visibility"] == [2, 0, 0, 0, 2, 1]
    drawn, boxed = (np.asarray(Image.open(io.BytesIO(png))) for png in record["object/mask"])
    assert np.argwhere(drawn).tolist() == [[1, 3], [2, 3]]
    assert boxed.sum() == boxed[1:8, 2:10].sum() == 56
    assert (record["object/mask/weight"], record["object/is_crowd"]) == ([1, 0], [1, 0])
    assert background["object/mask"] == []
    convert(source, out, val_fraction=0, masks=False)
    assert "object/mask" not in records(out / "train.record")[0]


def test_the_command_prints_one_json_line(source, out, capsys):
    assert main(["convert", str(source), "--out", str(out), "--val_fraction=0.3", "--json"]) == 0
    line = json.loads(capsys.readouterr().out)
    assert (line["file"], line["kind"], line["ok"], line["errors"]) == (
        str(source),
        "csv",
        True,
        [],
    )
    assert (line["images"], line["objects"], line["classes"]) == (10, 10, {"cat": 5, "dog": 5})
    assert line["splits"] == {"train": 7, "val": 3}
    (source / "1.jpg").unlink()
    assert main(["convert", str(source), "--out", str(out), "--json"]) == 2
    line = json.loads(capsys.readouterr().out)
    assert (line["ok"], line["images"]) == (False, 10) and "1.jpg" in line["errors"][0]


def test_the_command_prints_tables_and_refuses_bad_flags(source, out, capsys):
    assert main(["convert", str(source), "--out", str(out)]) == 0
    assert str(out / "val.record") in capsys.readouterr().out
    assert main(["convert", str(source), "--out", str(out), "--val_fraction", "20"]) == 2
    assert main(["convert", str(source), "--out", str(source / "0.jpg" / "x")]) == 2
    errors = capsys.readouterr().err
    assert "--val_fraction is 20" in errors and "cannot be written" in errors


def rename(source, old, new):
    table = source / "boxes.csv"
    table.write_text(table.read_text().replace(old, new))


def ids_in(out):
    return label_map.load(out / "label_map.pbtxt").ids_by_text


def test_converting_again_keeps_the_ids_and_gives_no_old_id_to_a_new_class(source, out, caplog):
    convert(source, out)
    rename(source, "cat", "kitten")
    convert(source, out)
    assert ids_in(out) == {"cat": 1, "dog": 2, "kitten": 3}
    pairs = {
        (r["object/class/text"][0], *r["object/class/label"]) for r in records(out / "*.record")
    }
    assert pairs == {(b"dog", 2), (b"kitten", 3)}
    assert "next ids: kitten" in caplog.text and "no longer used: cat" in caplog.text


def test_unrelated_data_or_a_given_map_renumbers_with_a_warning(source, out, tmp_path, caplog):
    convert(source, out)
    (tmp_path / "mine.pbtxt").write_text('item { id: 1 name: "dog" } item { id: 2 name: "cat" }')
    convert(source, out, label_map=tmp_path / "mine.pbtxt")
    assert ids_in(out) == {"dog": 1, "cat": 2} and "changes the ids" in caplog.text
    rename(source, "cat", "car"), rename(source, "dog", "bus")
    convert(source, out)
    assert ids_in(out) == {"bus": 1, "car": 2} and "start anew" in caplog.text


def test_a_conversion_without_a_ledger_is_replaced_but_not_a_users_records_beside_it(
    source, out, raw_records
):
    convert(source, out)
    (out / ledger.NAME).unlink()
    raw_records.write("records/test.record", [raw_records.example()])
    before = contents(out)
    with pytest.raises(InputError, match=r"test\.record: This file is not known"):
        convert(source, out, val_fraction=0)
    assert contents(out) == before
    (out / "test.record").unlink()
    convert(source, out, val_fraction=0)
    assert len(records(out / "train.record")) == 10 and not (out / "val.record").exists()


def test_an_edited_label_map_is_the_users_and_a_cut_record_file_is_not(source, out):
    convert(source, out)
    whole = (out / "train.record").read_bytes()
    (out / "train.record").write_bytes(whole[:-9])
    convert(source, out)
    assert (out / "train.record").read_bytes() == whole
    with open(out / "label_map.pbtxt", "a") as file:
        file.write("# Mine.\n")
    with pytest.raises(InputError, match=r"(?s)has changed since.*--label_map.*--overwrite"):
        convert(source, out)
    convert(source, out, label_map=out / "label_map.pbtxt", overwrite=True)
    assert "# Mine." in (out / "label_map.pbtxt").read_text()
    convert(source, out, overwrite=True)
    assert "# Mine." not in (out / "label_map.pbtxt").read_text()
