"""The `labels` of a public batch as lists with one tensor an image, for users' own loops."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import tensorflow as tf

from object_detection.compat.batches import LABEL_KEYS
from object_detection.core.errors import InputError
from object_detection.core.model import DetectionModel
from object_detection.core.standard_fields import InputDataFields as Keys

_OF_OTHER_READERS = (
    Keys.groundtruth_dp_num_points,
    Keys.groundtruth_dp_part_ids,
    Keys.groundtruth_dp_surface_coords,
    Keys.groundtruth_track_ids,
)
_ONE_ROW_AN_OBJECT = {
    *(key for name, key in LABEL_KEYS.items() if name not in ("count", "labeled_classes")),
    *_OF_OTHER_READERS,
}
_NOT_PROVIDED = (Keys.groundtruth_difficult, Keys.groundtruth_keypoint_weights)
# The argument of `DetectionModel.provide_groundtruth` for each key.
_ARGUMENTS = {
    **{
        key: f"{key.replace('instance_', '')}_list"
        for key in sorted(_ONE_ROW_AN_OBJECT.difference(_NOT_PROVIDED))
    },
    **{
        key: key
        for key in (
            Keys.groundtruth_labeled_classes,
            Keys.groundtruth_image_classes,
            Keys.groundtruth_verified_neg_classes,
            Keys.groundtruth_not_exhaustive_classes,
        )
    },
}


def unstack(batch: Mapping[str, tf.Tensor], unpad: bool) -> dict[str, list[tf.Tensor]]:
    lists = {key: tf.unstack(tensor) for key, tensor in batch.items()}
    if not unpad:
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


def provide(
    model: DetectionModel, labels: Mapping[str, Sequence[tf.Tensor]], step: tf.Tensor | int | None
) -> None:
    given = {argument: labels[key] for key, argument in _ARGUMENTS.items() if key in labels}
    model.provide_groundtruth(**given, training_step=step)
