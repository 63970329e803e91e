import contextlib
import json

import pytest
import tensorflow as tf
from absl.testing import flagsaver
from PIL import Image

from object_detection.dataset_tools import create_coco_tf_record, tf_record_creation_util

PERSON = {"id": 1, "image_id": 7, "category_id": 1, "bbox": [4, 2, 8, 4]}
DOG = {"id": 2, "image_id": 7, "category_id": 18, "bbox": [1, 1, 3, 3]}
EXTRAS = {"keypoints": [5, 5, 2], "dp_x": [128], "dp_y": [64], "dp_I": [3], "dp_U": [0.5]}


@pytest.fixture
def run(tmp_path):
    images = [{"id": id_, "file_name": f"{id_}.jpg", "width": 20, "height": 10} for id_ in (7, 8)]
    for image in images:
        Image.new("RGB", (20, 10)).save(tmp_path / image["file_name"])
    categories = [{"id": 1, "name": "person", "keypoints": ["nose"]}, {"id": 18, "name": "dog"}]
    for name, rows in (("objects", [PERSON, DOG]), ("people", [{**PERSON, **EXTRAS, "dp_V": [1]}])):
        document = {"images": images, "annotations": rows, "categories": categories}
        (tmp_path / f"{name}.json").write_text(json.dumps(document))
    (tmp_path / "info.json").write_text(json.dumps({"images": images}))

    def run(**flags):
        values = {
            key: str(tmp_path / value) if isinstance(value, str) else value
            for key, value in {"output_dir": "out", **flags}.items()
        }
        create_coco_tf_record.FLAGS.mark_as_parsed()
        with flagsaver.flagsaver(**values):
            create_coco_tf_record.main([])

    return run


def examples(folder, pattern):
    dataset = tf.data.TFRecordDataset(sorted(map(str, folder.glob(pattern))))
    return [tf.train.Example.FromString(r).features.feature for r in dataset.as_numpy_iterator()]


def test_names_shards_and_merged_files(run, tmp_path):
    run(
        train_annotations_file="objects.json",
        train_keypoint_annotations_file="people.json",
        train_densepose_annotations_file="people.json",
        train_image_dir=".",
        testdev_annotations_file="info.json",
        include_masks=True,
    )
    out = tmp_path / "out"
    assert len(list(out.glob("[!.]*"))) == 150
    assert len(examples(out, "coco_testdev.record-?????-of-00050")) == 2
    (first,) = examples(out, "coco_train.record-00000-of-00100")
    assert first["image/source_id"].bytes_list.value == [b"7"]
    assert first["image/object/class/label"].int64_list.value == [1, 18]
    assert first["image/object/keypoint/x"].float_list.value == [0.25, 0]
    assert first["image/object/densepose/num"].int64_list.value == [1, 0]
    assert first["image/object/densepose/part_index"].int64_list.value == [2]
    assert list(first["image/object/densepose/x"].float_list.value) == pytest.approx([0.4])
    assert len(first["image/object/mask"].bytes_list.value) == 2


def test_people_only(run, tmp_path):
    run(
        val_annotations_file="objects.json",
        remove_non_person_annotations=True,
        remove_non_person_images=True,
    )
    (only,) = examples(tmp_path / "out", "coco_val.record-*")
    assert only["image/object/class/text"].bytes_list.value == [b"person"]


def test_a_missing_image_stops_and_leaves_nothing(run, tmp_path, capsys):
    (tmp_path / "8.jpg").unlink()
    with pytest.raises(SystemExit, match="2"):
        run(train_annotations_file="objects.json")
    assert "8.jpg" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_open_sharded_output_tfrecords(tmp_path):
    with contextlib.ExitStack() as stack:
        writers = tf_record_creation_util.open_sharded_output_tfrecords(stack, f"{tmp_path}/a", 3)
        writers[2].write(b"last")
    assert len(list(tmp_path.iterdir())) == 3
    last = tf.data.TFRecordDataset(str(tmp_path / "a-00002-of-00003"))
    assert list(last.as_numpy_iterator()) == [b"last"]
