"""Reads records that hold an image's detections beside its ground truth.

Each `parse` takes a `tf.train.Example`. It gives None for a feature that is absent or of another
type.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from object_detection.core.data_parser import DataToNumpyParser

if TYPE_CHECKING:
    import tensorflow as tf

__all__ = [
    "BoundingBoxParser",
    "FloatParser",
    "Int64Parser",
    "StringParser",
    "TfExampleDetectionAndGTParser",
]


def _values(tf_example: tf.train.Example, key: str, kind: str) -> list[Any] | None:
    feature = tf_example.features.feature.get(key)
    return list(getattr(feature, kind).value) if feature and feature.HasField(kind) else None


class _FeatureParser(DataToNumpyParser):
    def __init__(self, field_name: str) -> None:
        self.field_name = field_name


class FloatParser(_FeatureParser):
    def parse(self, tf_example: tf.train.Example) -> np.ndarray | None:
        values = _values(tf_example, self.field_name, "float_list")
        return None if values is None else np.array(values, np.float64)


class Int64Parser(_FeatureParser):
    def parse(self, tf_example: tf.train.Example) -> np.ndarray | None:
        values = _values(tf_example, self.field_name, "int64_list")
        return None if values is None else np.array(values, np.int64)


class StringParser(_FeatureParser):
    def parse(self, tf_example: tf.train.Example) -> bytes | None:
        """The feature's values, joined."""
        values = _values(tf_example, self.field_name, "bytes_list")
        return None if values is None else b"".join(values)


class BoundingBoxParser(DataToNumpyParser):
    def __init__(
        self, xmin_field_name: str, ymin_field_name: str, xmax_field_name: str, ymax_field_name: str
    ) -> None:
        self.field_names = [ymin_field_name, xmin_field_name, ymax_field_name, xmax_field_name]

    def parse(self, tf_example: tf.train.Example) -> np.ndarray | None:
        """[n, 4], as ymin, xmin, ymax, xmax."""
        corners = [_values(tf_example, key, "float_list") for key in self.field_names]
        return None if None in corners else np.array(corners, np.float64).T


def _boxes_under(prefix: str) -> BoundingBoxParser:
    return BoundingBoxParser(*(f"{prefix}/{side}" for side in ("xmin", "ymin", "xmax", "ymax")))


class TfExampleDetectionAndGTParser(DataToNumpyParser):
    """A subclass may add parsers to the two dicts."""

    def __init__(self) -> None:
        self.items_to_handlers: dict[str, DataToNumpyParser] = {
            "key": StringParser("image/source_id"),
            "groundtruth_boxes": _boxes_under("image/object/bbox"),
            "detection_boxes": _boxes_under("image/detection/bbox"),
            "groundtruth_classes": Int64Parser("image/object/class/label"),
            "detection_classes": Int64Parser("image/detection/label"),
            "detection_scores": FloatParser("image/detection/score"),
        }
        self.optional_items_to_handlers: dict[str, DataToNumpyParser] = {
            "groundtruth_difficult": Int64Parser("image/object/difficult"),
            "groundtruth_group_of": Int64Parser("image/object/group_of"),
            "groundtruth_image_classes": Int64Parser("image/class/label"),
        }

    def parse(self, tf_example: tf.train.Example) -> dict[str, np.ndarray | bytes | None] | None:
        """The record as arrays, or None if it lacks its id, boxes, classes or scores.

        `key` is the source id, as bytes. The optional arrays are None where they are absent.
        """
        parsers = self.items_to_handlers | self.optional_items_to_handlers
        parsed = {name: parser.parse(tf_example) for name, parser in parsers.items()}
        return None if any(parsed[name] is None for name in self.items_to_handlers) else parsed
