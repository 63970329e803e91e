from xml.etree import ElementTree

import numpy as np

from object_detection.utils import dataset_util


def test_features():
    assert dataset_util.int64_feature(np.int32(7)).int64_list.value == [7]
    assert dataset_util.int64_list_feature([True, 2]).int64_list.value == [1, 2]
    assert dataset_util.float_feature(0.5).float_list.value == [0.5]
    assert dataset_util.float_list_feature(np.array([0.25, 1])).float_list.value == [0.25, 1]
    assert dataset_util.bytes_feature(b"cat").bytes_list.value == [b"cat"]
    assert dataset_util.bytes_list_feature([]).WhichOneof("kind") == "bytes_list"


def test_read_examples_list_takes_first_words(tmp_path):
    (tmp_path / "train.txt").write_bytes(b"\xef\xbb\xbfcat_1 1 2\r\n\r\ndog_2\r\n")
    assert dataset_util.read_examples_list(tmp_path / "train.txt") == ["cat_1", "dog_2"]


def test_only_objects_become_a_list():
    xml = ElementTree.fromstring("<a><n>1</n><n>2</n><e/><object><name>cat</name></object></a>")
    expected = {"a": {"n": "2", "e": None, "object": [{"name": "cat"}]}}
    assert dataset_util.recursive_parse_xml_to_dict(xml) == expected
