"""Records as the dicts of `TfExampleDecoder`: nothing is mended, dropped or resized."""

from __future__ import annotations

import dataclasses

import tensorflow as tf

from object_detection.compat.batches import LABEL_KEYS, Tensors
from object_detection.core.standard_fields import InputDataFields as Keys
from object_detection.data.records.decoding import Decoder

# These keep their recorded length, so a list that the record lacks is empty.
_AS_RECORDED = {
    Keys.source_id: "image/source_id",
    Keys.filename: "image/filename",
    Keys.key: "image/key/sha256",
    Keys.groundtruth_area: "image/object/area",
    Keys.groundtruth_is_crowd: "image/object/is_crowd",
    Keys.groundtruth_difficult: "image/object/difficult",
    Keys.groundtruth_group_of: "image/object/group_of",
    Keys.multiclass_scores: "image/object/class/multiclass_scores",
    Keys.groundtruth_image_confidences: "image/class/confidence",
    Keys.groundtruth_verified_neg_classes: "image/neg_category_ids",
    Keys.groundtruth_not_exhaustive_classes: "image/not_exhaustive_category_ids",
}
_DTYPES = {
    Keys.groundtruth_classes: tf.int64,
    Keys.groundtruth_image_classes: tf.int64,
    Keys.groundtruth_instance_masks: tf.float32,
    Keys.groundtruth_is_crowd: tf.bool,
    Keys.groundtruth_group_of: tf.bool,
}


def to_dict(decoder: Decoder, record: tf.Tensor) -> Tensors:
    """One serialised example under `InputDataFields` keys. Class ids count from 1."""
    decoder = dataclasses.replace(decoder, image_labels=True, num_classes=0)
    features = decoder.parse(tf.reshape(record, []))
    image = decoder.image(features)
    size = tf.shape(image)[:2]
    found = decoder.instances(features, size)
    found = found._replace(classes=found.classes + 1)
    tensors = {
        LABEL_KEYS[name]: field for name, field in found._asdict().items() if field is not None
    }
    tensors |= {key: features[name] for key, name in _AS_RECORDED.items() if name in features}
    tensors |= {
        Keys.image: image[..., :3],
        Keys.original_image_spatial_shape: size,
        Keys.groundtruth_image_classes: decoder.class_ids(features, "image/class"),
    }
    if decoder.additional_channels:
        tensors[Keys.image_additional_channels] = image[..., 3:]
    return {key: tf.cast(value, _DTYPES.get(key, value.dtype)) for key, value in tensors.items()}
