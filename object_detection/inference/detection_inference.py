"""Adds the detections of a frozen graph to records, in a `tf.compat.v1.Session`.

For a run folder or an export, use `inference.load`.
"""

from __future__ import annotations

from collections.abc import Sequence

import tensorflow as tf
from google.protobuf.message import DecodeError

from object_detection.core import files
from object_detection.core.errors import InputError, InputRuntimeError
from object_detection.core.standard_fields import TfExampleFields as Keys
from object_detection.data import images

__all__ = ["build_inference_graph", "build_input", "infer_detections_and_add_to_example"]

_INPUT = "image_tensor"
_OUTPUTS = ("num_detections", "detection_boxes", "detection_scores", "detection_classes")
_CORNERS = ("ymin", "xmin", "ymax", "xmax")
_OTHERWISE = "For a run folder or an export, call `inference.load(path).detect(image)`."


def build_input(tfrecord_paths: Sequence[str]) -> tuple[tf.Tensor, tf.Tensor]:
    """The next record, and its image as uint8 [1, H, W, 3]. Past the last: `OutOfRangeError`."""
    _require_graph("build_input")
    records = tf.data.TFRecordDataset(list(map(files.native, tfrecord_paths)))
    record = tf.compat.v1.data.make_one_shot_iterator(records).get_next()
    wanted = {Keys.image_encoded: tf.io.FixedLenFeature([], tf.string)}
    encoded = tf.io.parse_single_example(record, wanted)[Keys.image_encoded]
    return record, images.decode_image(encoded)[None]


def build_inference_graph(
    image_tensor: tf.Tensor, inference_graph_path: files.PathLike
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The boxes [n, 4], scores [n] and int64 class ids [n] that the graph finds in one image."""
    _require_graph("build_inference_graph")
    try:
        graph = tf.compat.v1.GraphDef.FromString(files.read_bytes(inference_graph_path))
    except DecodeError:
        graph = tf.compat.v1.GraphDef()
    if not {_INPUT, *_OUTPUTS} <= {node.name for node in graph.node}:
        raise InputError(
            f"This is not a frozen graph from `{_INPUT}` to {', '.join(_OUTPUTS)}.",
            place=str(inference_graph_path),
            fix=f"Pass a frozen_inference_graph.pb. {_OTHERWISE}",
        )
    count, *found = tf.graph_util.import_graph_def(
        graph, {_INPUT: image_tensor}, [f"{name}:0" for name in _OUTPUTS], name=""
    )
    boxes, scores, classes = (batch[0, : tf.cast(count[0], tf.int32)] for batch in found)
    return boxes, scores, tf.cast(classes, tf.int64)


def infer_detections_and_add_to_example(
    serialized_example_tensor: tf.Tensor,
    detected_boxes_tensor: tf.Tensor,
    detected_scores_tensor: tf.Tensor,
    detected_labels_tensor: tf.Tensor,
    discard_image_pixels: bool,
) -> tf.train.Example:
    """Runs the default session once. `TfExampleDetectionAndGTParser` reads the result."""
    found = (detected_boxes_tensor, detected_scores_tensor, detected_labels_tensor)
    session = tf.compat.v1.get_default_session()
    record, (boxes, scores, classes) = session.run((serialized_example_tensor, found))
    example = tf.train.Example.FromString(record)
    features = example.features.feature
    floats = {f"image/detection/bbox/{side}": boxes[:, i] for i, side in enumerate(_CORNERS)}
    for key, values in {Keys.detection_score: scores, **floats}.items():
        features[key].CopyFrom(tf.train.Feature(float_list={"value": values}))
    features[Keys.detection_class_label].CopyFrom(tf.train.Feature(int64_list={"value": classes}))
    if discard_image_pixels:
        del features[Keys.image_encoded]
    return example


def _require_graph(function: str) -> None:
    if tf.executing_eagerly():
        raise InputRuntimeError(
            "This builds a graph for a session, but TensorFlow is running eagerly.",
            place=function,
            fix=f"Call it inside `with tf.compat.v1.Session():`. {_OTHERWISE}",
        )
