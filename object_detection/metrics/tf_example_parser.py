"""Reads records that hold an image's detections beside its ground truth."""

from __future__ import annotations

from typing import Any

import numpy as np

__all__ = ["TfExampleDetectionAndGTParser"]

_CORNERS = ("ymin", "xmin", "ymax", "xmax")
_BOXES = {"groundtruth_boxes": "image/object/bbox", "detection_boxes": "image/detection/bbox"}
_REQUIRED = {
    "groundtruth_classes": ("image/object/class/label", "int64_list"),
    "detection_classes": ("image/detection/label", "int64_list"),
    "detection_scores": ("image/detection/score", "float_list"),
}
_OPTIONAL = {
    "groundtruth_difficult": ("image/object/difficult", "int64_list"),
    "groundtruth_group_of": ("image/object/group_of", "int64_list"),
    "groundtruth_image_classes": ("image/class/label", "int64_list"),
}


class TfExampleDetectionAndGTParser:
    def parse(self, tf_example: Any) -> dict[str, Any] | None:
        """A `tf.train.Example` as arrays, or None if it lacks its id, boxes, classes or scores.

        `key` is the source id, as bytes. The optional arrays are None where they are absent.
        """
        features = tf_example.features.feature

        def values(key: str, kind: str) -> list[Any] | None:
            present = key in features and features[key].HasField(kind)
            return list(getattr(features[key], kind).value) if present else None

        def array(key: str, kind: str) -> np.ndarray | None:
            listed = values(key, kind)
            dtype = np.int64 if kind == "int64_list" else np.float64
            return None if listed is None else np.array(listed, dtype)

        source_id = values("image/source_id", "bytes_list")
        required: dict[str, Any] = {"key": None if source_id is None else b"".join(source_id)}
        for name, prefix in _BOXES.items():
            corners = [values(f"{prefix}/{corner}", "float_list") for corner in _CORNERS]
            required[name] = None if None in corners else np.array(corners, float).T
        required.update({name: array(*source) for name, source in _REQUIRED.items()})
        if any(value is None for value in required.values()):
            return None
        return required | {name: array(*source) for name, source in _OPTIONAL.items()}
