"""Ground truth as padded batches, and as the lists of `DetectionModel.provide_groundtruth`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import tensorflow as tf

from object_detection.compat.batches import IMAGE_LABEL_KEYS, LABEL_KEYS
from object_detection.core.errors import InputError
from object_detection.core.model import DetectionModel
from object_detection.core.standard_fields import InputDataFields as Keys
from object_detection.core.types import GroundTruth

# The fields of `GroundTruth` with one row an object that a `DetectionModel` can hold.
_OPTIONAL_FIELDS = (
    "confidences",
    "masks",
    "mask_weights",
    "keypoints",
    "keypoint_visibilities",
    "keypoint_depths",
    "keypoint_depth_weights",
)
_EVALUATION_FIELDS = ("is_crowd", "group_of", "area")

# The keys of a public batch's `labels` with one row an object.
_ONE_ROW_AN_OBJECT = {
    *(key for name, key in LABEL_KEYS.items() if name not in ("count", "labeled_classes")),
    Keys.groundtruth_dp_num_points,
    Keys.groundtruth_dp_part_ids,
    Keys.groundtruth_dp_surface_coords,
    Keys.groundtruth_track_ids,
}
_NOT_PROVIDED = {Keys.groundtruth_difficult, Keys.groundtruth_keypoint_weights}
# The argument of `DetectionModel.provide_groundtruth` for each key.
_ARGUMENTS = {
    key: f"{key.replace('instance_', '')}_list"
    for key in sorted(_ONE_ROW_AN_OBJECT - _NOT_PROVIDED)
} | {key: key for key in (Keys.groundtruth_labeled_classes, *IMAGE_LABEL_KEYS)}


def from_model(model: DetectionModel) -> GroundTruth:
    """Pads and stacks what the model was last given."""
    boxes = [tf.reshape(tf.cast(b, tf.float32), [-1, 4]) for b in model.groundtruth_lists("boxes")]
    count = tf.stack([tf.shape(image)[0] for image in boxes])
    rows = tf.maximum(tf.reduce_max(count), 1)

    def stacked(images: Sequence[tf.Tensor], dtype: tf.DType = tf.float32) -> tf.Tensor:
        padded = []
        for image in images:
            image = tf.cast(image, dtype)
            padding = [[0, rows - tf.shape(image)[0]]] + [[0, 0]] * (image.shape.rank - 1)
            padded.append(tf.ensure_shape(tf.pad(image, padding), [None, *image.shape[1:]]))
        return tf.stack(padded)

    def given(field: str) -> Sequence[tf.Tensor] | None:
        lists = model.groundtruth_lists(field) if model.groundtruth_has_field(field) else None
        return None if lists is None or any(item is None for item in lists) else lists

    optional = {
        field: stacked(lists, tf.bool if field == "keypoint_visibilities" else tf.float32)
        for field in _OPTIONAL_FIELDS
        if (lists := given(field)) is not None
    }
    if (labeled := given("groundtruth_labeled_classes")) is not None:
        optional["labeled_classes"] = tf.cast(tf.stack(list(labeled)), tf.float32)
    classes = [tf.reshape(c, [-1, model.num_classes]) for c in model.groundtruth_lists("classes")]
    weights = given("weights")
    if weights is None:
        weights = [tf.ones_like(image[:, 0]) for image in boxes]
    return GroundTruth(stacked(boxes), stacked(classes), stacked(weights), count, **optional)


def provide(model: DetectionModel, truth: GroundTruth, step: tf.Tensor | None = None) -> None:
    """Gives `truth`, whose batch size is static, to the model without its padding."""
    counts = tf.unstack(truth.count)

    def unpadded(values: tf.Tensor) -> list[tf.Tensor]:
        if values.dtype == tf.uint8:
            values = tf.cast(values, tf.float32)
        return [rows[:count] for rows, count in zip(tf.unstack(values), counts, strict=True)]

    extras: dict[str, tf.Tensor | list[tf.Tensor]] = {
        f"groundtruth_{field}_list": unpadded(getattr(truth, field))
        for field in ("weights", *_OPTIONAL_FIELDS, *_EVALUATION_FIELDS)
        if getattr(truth, field) is not None
    }
    if truth.labeled_classes is not None:
        extras["groundtruth_labeled_classes"] = tf.unstack(truth.labeled_classes)
    if step is not None:
        extras["training_step"] = step
    model.provide_groundtruth(unpadded(truth.boxes), unpadded(truth.classes), **extras)


def unstack_batch(
    tensor_dict: Mapping[str, tf.Tensor], unpad_groundtruth_tensors: bool = True
) -> dict[str, list[tf.Tensor]]:
    """Turns each [B, ...] into a list of B tensors, without the rows that are padding."""
    lists = {key: tf.unstack(tensor) for key, tensor in tensor_dict.items()}
    if not unpad_groundtruth_tensors:
        return lists
    if Keys.num_groundtruth_boxes not in lists:
        raise InputError(
            f"The padding cannot be removed without `{Keys.num_groundtruth_boxes}`.",
            place="unstack_batch",
            fix="Pass the labels of a batch, or set `unpad_groundtruth_tensors=False`.",
        )
    counts = lists[Keys.num_groundtruth_boxes]
    return lists | {
        key: [rows[:count] for rows, count in zip(lists[key], counts, strict=True)]
        for key in lists
        if key in _ONE_ROW_AN_OBJECT
    }


def provide_groundtruth(
    model: DetectionModel,
    labels: Mapping[str, Sequence[tf.Tensor]],
    training_step: tf.Tensor | int | None = None,
) -> None:
    """Hands `labels`, as `unstack_batch` gives them, to `model.provide_groundtruth`."""
    given = {argument: labels[key] for key, argument in _ARGUMENTS.items() if key in labels}
    model.provide_groundtruth(**given, training_step=training_step)
