import tensorflow as tf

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
