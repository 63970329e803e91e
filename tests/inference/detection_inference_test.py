import pytest
import tensorflow as tf

from object_detection.inference import detection_inference
from object_detection.metrics.tf_example_parser import TfExampleDetectionAndGTParser


@pytest.fixture
def frozen_graph(tmp_path):
    """Finds two of three boxes. The first one's score is the image's width over 64."""
    with tf.Graph().as_default() as graph:
        image = tf.compat.v1.placeholder(tf.uint8, [1, None, None, 3], "image_tensor")
        width = tf.cast(tf.shape(image)[2], tf.float32)
        tf.identity([[width / 64, 0.125, 0]], "detection_scores")
        tf.constant([[[0, 0.25, 0.5, 1], [0, 0, 1, 1], [0, 0, 0, 0]]], name="detection_boxes")
        tf.constant([[2.0, 1, 1]], name="detection_classes")
        tf.constant([2.0], name="num_detections")
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    return str(tmp_path / "graph.pb")


def test_each_record_gains_the_graphs_detections(raw_records, frozen_graph):
    contents = [
        raw_records.example(labels=[1], encoded=[raw_records.picture(width)]) for width in (16, 32)
    ]
    path = str(raw_records.write("a.record", contents))
    with tf.Graph().as_default(), tf.compat.v1.Session():
        record, image = detection_inference.build_input([path])
        found = detection_inference.build_inference_graph(image, frozen_graph)
        kept, bare = (
            detection_inference.infer_detections_and_add_to_example(record, *found, discard)
            for discard in (False, True)
        )
        with pytest.raises(tf.errors.OutOfRangeError):
            detection_inference.infer_detections_and_add_to_example(record, *found, True)

    assert ["image/encoded" in each.features.feature for each in (kept, bare)] == [True, False]
    first, second = map(TfExampleDetectionAndGTParser().parse, (kept, bare))
    assert first["detection_boxes"].tolist() == [[0, 0.25, 0.5, 1], [0, 0, 1, 1]]
    assert first["detection_classes"].tolist() == [2, 1]
    assert first["detection_scores"].tolist() == [0.25, 0.125]
    assert second["detection_scores"].tolist() == [0.5, 0.125]


def test_eager_callers_and_other_files_are_sent_to_the_inference_api(tmp_path):
    with pytest.raises(RuntimeError, match=r"inference\.load"):
        detection_inference.build_input(["a.record"])
    (tmp_path / "saved_model.pb").write_bytes(b"\x08\x01\x12\x00\xff")
    with tf.Graph().as_default(), pytest.raises(ValueError, match="not a frozen graph"):
        detection_inference.build_inference_graph(tf.zeros([]), tmp_path / "saved_model.pb")
