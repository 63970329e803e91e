"""Thinning is judged by what the real reader then yields."""

import numpy as np
import pytest
import tensorflow as tf

from object_detection.config import label_map
from object_detection.data.records import stream
from object_detection.engine.autoconfig import facts, thinning
from object_detection.engine.autoconfig.records import Records


def thinned(raw_records, files, stride):
    """`files` lists each image's class. Returns the stride, and the classes that are read."""
    paths = []
    for number, classes in enumerate(files):
        examples = [raw_records.example(texts=(), labels=[class_id]) for class_id in classes]
        paths.append(str(raw_records.write(f"val{number}.record", examples)))
    names = raw_records.folder / "map.pbtxt"
    label_map.save(label_map.from_names(list("abcdefghi")), names)
    found = facts.of_data(Records(str(names), paths, paths))
    stride = thinning.keeping_classes(stride, found)
    thinning.report(stride, found)
    records = stream.Source(paths, stream.Order(every_nth=stride)).read().as_numpy_iterator()
    features = (tf.train.Example.FromString(record).features.feature for record in records)
    return stride, {each["image/object/class/label"].int64_list.value[0] for each in features}


def test_classes_that_alternate_both_stay(raw_records, caplog):
    assert thinned(raw_records, [[1, 2] * 12], 6) == (5, {1, 2})
    assert "one image in 5" in caplog.text and "leaves" not in caplog.text


def test_a_class_that_cannot_stay_is_warned_of(raw_records, caplog):
    assert thinned(raw_records, [[1, 2] + [1] * 22], 6) == (6, {1})
    assert "leaves 1 class out of validation, by id: 2." in caplog.text


@pytest.mark.parametrize("unknown", [99, 2**63 - 1])
def test_an_id_outside_the_label_map_is_no_class_to_keep(raw_records, caplog, unknown):
    assert thinned(raw_records, [[1, unknown] * 12], 6) == (6, {1})
    assert "leaves" not in caplog.text


@pytest.mark.parametrize("seed", range(6))
def test_the_warning_lists_the_classes_that_the_reader_passes_over(raw_records, caplog, seed):
    random = np.random.default_rng(seed)
    files = [random.integers(1, 10, count).tolist() for count in (7, 0, 11, 5)]
    _, read = thinned(raw_records, files, 8)
    lost = sorted({class_id for classes in files for class_id in classes} - read)
    assert f"by id: {', '.join(map(str, lost))}." in caplog.text
