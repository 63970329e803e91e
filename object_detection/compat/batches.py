"""`Batch`es as the `(features, labels)` dicts of public calls, and back. Records as dicts."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping

import tensorflow as tf

from object_detection.core.standard_fields import InputDataFields as Keys
from object_detection.core.types import Batch, GroundTruth, ImageLabels, Inputs
from object_detection.data.records.decoding import Decoder

HASH_KEY = "hash"
_HASH_BINS = 1 << 31

Tensors = dict[str, tf.Tensor]

# By the field of `Batch`.
_FEATURE_KEYS = {
    "original_sizes": Keys.original_image_spatial_shape,
    "source_ids": Keys.source_id,
    "original_images": Keys.original_image,
    "original_additional_channels": Keys.image_additional_channels,
}
# By the field of `GroundTruth`.
LABEL_KEYS = {name: f"groundtruth_{name}" for name in GroundTruth._fields} | {
    "count": Keys.num_groundtruth_boxes,
    "masks": Keys.groundtruth_instance_masks,
    "mask_weights": Keys.groundtruth_instance_mask_weights,
}
IMAGE_LABEL_KEYS = (
    Keys.groundtruth_image_classes,
    Keys.groundtruth_verified_neg_classes,
    Keys.groundtruth_not_exhaustive_classes,
)
_PUBLIC_DTYPES = {"masks": tf.float32, "difficult": tf.int32}
_FLAGS = ("is_crowd", "difficult", "group_of", "keypoint_visibilities")


def to_dicts(batch: Batch, include_source_id: bool = True) -> tuple[Tensors, Tensors]:
    """The features and labels that `inputs` gives. Fields that are None have no key."""
    features = {Keys.image: batch.inputs.images, Keys.true_image_shape: batch.inputs.true_shapes}
    features |= {key: getattr(batch, name) for name, key in _FEATURE_KEYS.items()}
    if batch.source_ids is not None:
        features[HASH_KEY] = _hashes(batch.source_ids)
    if not include_source_id:
        del features[Keys.source_id]
    truth = batch.groundtruth
    if truth.confidences is None:
        truth = truth._replace(confidences=truth.classes)
    labels = {
        LABEL_KEYS[name]: tf.cast(field, _PUBLIC_DTYPES.get(name, field.dtype))
        for name, field in truth._asdict().items()
        if field is not None
    }
    if batch.image_labels is not None:
        labels |= dict(zip(IMAGE_LABEL_KEYS, batch.image_labels, strict=True))
    return {key: value for key, value in features.items() if value is not None}, labels


def from_dicts(features: Mapping[str, tf.Tensor], labels: Mapping[str, tf.Tensor]) -> Batch:
    """The inverse of `to_dicts`. Only the image, the boxes and the classes must be there."""
    images = tf.convert_to_tensor(features[Keys.image])
    true_shapes = features.get(Keys.true_image_shape)
    if true_shapes is None:
        true_shapes = tf.tile(tf.shape(images)[None, 1:], [tf.shape(images)[0], 1])
    others = {name: features.get(key) for name, key in _FEATURE_KEYS.items()}
    if others["original_sizes"] is None:
        others["original_sizes"] = true_shapes[:, :2]
    if all(key in labels for key in IMAGE_LABEL_KEYS):
        others["image_labels"] = ImageLabels(*(labels[key] for key in IMAGE_LABEL_KEYS))
    return Batch(Inputs(images, true_shapes), _groundtruth(labels), **others)


def _groundtruth(labels: Mapping[str, tf.Tensor]) -> GroundTruth:
    fields = {
        name: tf.cast(labels[key], tf.bool) if name in _FLAGS else tf.convert_to_tensor(labels[key])
        for name, key in LABEL_KEYS.items()
        if labels.get(key) is not None
    }
    shape = tf.shape(labels[Keys.groundtruth_boxes])
    if "count" not in fields:
        fields["count"] = tf.fill(shape[:1], shape[1])
    if "weights" not in fields:
        fields["weights"] = tf.sequence_mask(fields["count"], shape[1], tf.float32)
    return GroundTruth(**fields)


def _hashes(source_ids: tf.Tensor) -> tf.Tensor:
    hashes = tf.strings.to_hash_bucket_fast(source_ids, _HASH_BINS)
    random = tf.random.uniform(tf.shape(hashes), maxval=_HASH_BINS, dtype=tf.int64)
    return tf.cast(tf.where(source_ids == "", random, hashes), tf.int32)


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
_RECORD_DTYPES = {
    Keys.groundtruth_classes: tf.int64,
    Keys.groundtruth_image_classes: tf.int64,
    Keys.groundtruth_instance_masks: tf.float32,
    Keys.groundtruth_is_crowd: tf.bool,
    Keys.groundtruth_group_of: tf.bool,
}


def decode_record(decoder: Decoder, record: tf.Tensor) -> Tensors:
    """The dict of `TfExampleDecoder`, with ids from 1. Nothing is mended, dropped or resized."""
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
    return {
        key: tf.cast(value, _RECORD_DTYPES.get(key, value.dtype)) for key, value in tensors.items()
    }
