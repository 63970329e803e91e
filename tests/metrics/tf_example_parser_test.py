import tensorflow as tf

from object_detection.core import data_parser
from object_detection.metrics import tf_example_parser as parsers
from object_detection.metrics.tf_example_parser import TfExampleDetectionAndGTParser


def test_a_record_with_detections():
    example = tf.train.Example()
    feature = example.features.feature
    feature["image/source_id"].bytes_list.value.append(b"a.jpg")
    for corner, value in {"ymin": 0.125, "xmin": 0.25, "ymax": 0.5, "xmax": 1}.items():
        feature[f"image/object/bbox/{corner}"].float_list.value.append(value)
        feature[f"image/detection/bbox/{corner}"].float_list.value.extend([value, 0])
    feature["image/object/class/label"].int64_list.value.append(3)
    feature["image/object/difficult"].int64_list.value.append(1)
    feature["image/detection/label"].int64_list.value.extend([3, 1])
    parser = TfExampleDetectionAndGTParser()
    assert parser.parse(example) is None

    feature["image/detection/score"].float_list.value.extend([0.75, 0.5])
    parsed = parser.parse(example)

    assert {
        key: getattr(value, "tolist", lambda v=value: v)() for key, value in parsed.items()
    } == {
        "key": b"a.jpg",
        "groundtruth_boxes": [[0.125, 0.25, 0.5, 1]],
        "groundtruth_classes": [3],
        "groundtruth_difficult": [1],
        "groundtruth_group_of": None,
        "groundtruth_image_classes": None,
        "detection_boxes": [[0.125, 0.25, 0.5, 1], [0, 0, 0, 0]],
        "detection_classes": [3, 1],
        "detection_scores": [0.75, 0.5],
    }


def test_the_small_parsers_read_one_type_each():
    example = tf.train.Example()
    feature = example.features.feature
    feature["x"].float_list.value.extend([0.5, 0.25])
    feature["y"].float_list.value.extend([1, 2])
    feature["ids"].int64_list.value.extend([3, 4])
    feature["text"].bytes_list.value.extend([b"a", b"b"])

    assert parsers.FloatParser("x").parse(example).tolist() == [0.5, 0.25]
    assert parsers.Int64Parser("ids").parse(example).tolist() == [3, 4]
    assert parsers.StringParser("text").parse(example) == b"ab"
    boxes = parsers.BoundingBoxParser("x", "y", "y", "x").parse(example)
    assert boxes.tolist() == [[1, 0.5, 0.5, 1], [2, 0.25, 0.25, 2]]
    for parser in (
        parsers.FloatParser("ids"),
        parsers.Int64Parser("absent"),
        parsers.StringParser("x"),
        parsers.BoundingBoxParser("x", "y", "absent", "y"),
    ):
        assert isinstance(parser, data_parser.DataToNumpyParser)
        assert parser.parse(example) is None
    assert "absent" not in feature
