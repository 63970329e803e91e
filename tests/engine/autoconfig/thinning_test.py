"""Thinning is judged by what the real reader then yields."""

import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from object_detection.data.records import stream
from object_detection.engine.autoconfig import facts, thinning
from object_detection.engine.autoconfig.records import Records


def example(class_id):
    picture = io.BytesIO()
    Image.new("L", (8, 8)).save(picture, "PNG")
    made = tf.train.Example()
    feature = made.features.feature
    feature["image/encoded"].bytes_list.value.append(picture.getvalue())
    feature["image/object/class/label"].int64_list.value.append(class_id)
    for side, value in {"xmin": 0, "ymin": 0, "xmax": 1, "ymax": 1}.items():
        feature[f"image/object/bbox/{side}"].float_list.value.append(value)
    return made.SerializeToString()


def thinned(folder, files, stride):
    """`files` lists each image's class. Returns the stride, and the classes that are read."""
    paths = [str(folder / f"val{number}.record") for number in range(len(files))]
    for path, classes in zip(paths, files, strict=True):
        with tf.io.TFRecordWriter(path) as writer:
            for class_id in classes:
                writer.write(example(class_id))
    names = folder / "map.pbtxt"
    names.write_text("".join(f'item {{ id: {n} name: "c{n}" }}\n' for n in range(1, 10)))
    found = facts.of_data(Records(str(names), paths, paths))
    stride = thinning.keeping_classes(stride, found)
    thinning.report(stride, found)
    records = stream.Source(paths, stream.Order(every_nth=stride)).read().as_numpy_iterator()
    features = (tf.train.Example.FromString(record).features.feature for record in records)
    return stride, {each["image/object/class/label"].int64_list.value[0] for each in features}


def test_classes_that_alternate_both_stay(tmp_path, caplog):
    assert thinned(tmp_path, [[1, 2] * 12], 6) == (5, {1, 2})
    assert "one image in 5" in caplog.text and "leaves" not in caplog.text


def test_a_class_that_cannot_stay_is_warned_of(tmp_path, caplog):
    assert thinned(tmp_path, [[1, 2] + [1] * 22], 6) == (6, {1})
    assert "leaves 1 class out of validation, by id: 2." in caplog.text


@pytest.mark.parametrize("unknown", [99, 2**63 - 1])
def test_an_id_outside_the_label_map_is_no_class_to_keep(tmp_path, caplog, unknown):
    assert thinned(tmp_path, [[1, unknown] * 12], 6) == (6, {1})
    assert "leaves" not in caplog.text


@pytest.mark.parametrize("seed", range(6))
def test_the_warning_lists_the_classes_that_the_reader_passes_over(tmp_path, caplog, seed):
    random = np.random.default_rng(seed)
    files = [random.integers(1, 10, count).tolist() for count in (7, 0, 11, 5)]
    _, read = thinned(tmp_path, files, 8)
    lost = sorted({class_id for classes in files for class_id in classes} - read)
    assert f"by id: {', '.join(map(str, lost))}." in caplog.text
