"""`Detections`, and the dict that `DetectionModel.postprocess` returns."""

from __future__ import annotations

from collections.abc import Mapping

import tensorflow as tf

from object_detection.core.types import Detections

_KEYS = {
    "boxes": "detection_boxes",
    "scores": "detection_scores",
    "classes": "detection_classes",
    "count": "num_detections",
    "multiclass_scores": "detection_multiclass_scores",
    "anchor_indices": "detection_anchor_indices",
    "raw_boxes": "raw_detection_boxes",
    "raw_scores": "raw_detection_scores",
    "masks": "detection_masks",
    "keypoints": "detection_keypoints",
    "keypoint_scores": "detection_keypoint_scores",
    "keypoint_depths": "detection_keypoint_depths",
    "strided_boxes": "detection_boxes_strided",
}


def to_dict(found: Detections, whole_numbers: tf.DType = tf.float32) -> dict[str, tf.Tensor]:
    """`whole_numbers` is the type of the classes and of the count."""
    found = found._replace(
        classes=tf.cast(found.classes, whole_numbers), count=tf.cast(found.count, whole_numbers)
    )
    return {_KEYS[name]: value for name, value in found._asdict().items() if value is not None}


def from_dict(outputs: Mapping[str, tf.Tensor]) -> Detections:
    fields = {name: outputs[key] for name, key in _KEYS.items() if key in outputs}
    missing = [_KEYS[name] for name in ("boxes", "scores") if name not in fields]
    if missing:
        raise ValueError(f"The model's postprocess returned no {' or '.join(missing)}.")
    zeros = tf.zeros_like(fields["scores"], tf.int32)
    fields["classes"] = tf.cast(fields.get("classes", zeros), tf.int32)
    fields["count"] = tf.cast(fields.get("count", tf.reduce_sum(zeros + 1, axis=1)), tf.int32)
    return Detections(**fields)
