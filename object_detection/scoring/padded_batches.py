"""Takes the dict of `prepare_eval_dict` apart, into each image's arrays without padding."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from object_detection.core.errors import InputError

_OF_OBJECTS = (
    "boxes",
    "classes",
    "is_crowd",
    "difficult",
    "group_of",
    "area",
    "instance_masks",
    "instance_mask_weights",
    "keypoints",
    "keypoint_visibilities",
)
_OF_DETECTIONS = ("boxes", "classes", "scores", "masks", "keypoints")
_LABELED = "groundtruth_labeled_classes"


class ImageArrays(NamedTuple):
    key: Hashable
    truth: dict[str, np.ndarray]
    found: dict[str, np.ndarray]


def images_of(eval_dict: Mapping[str, ArrayLike], with_masks: bool) -> Iterator[ImageArrays]:
    """A dict whose `key` is a scalar holds one image, without a batch axis."""
    if not isinstance(eval_dict, Mapping) or "key" not in eval_dict:
        raise InputError(
            "This is not a dict with each image's `key`.",
            place="add_eval_dict",
            fix="Pass the first of the two results of `model_lib_v2.prepare_eval_dict`.",
        )
    is_batch = np.ndim(eval_dict["key"]) > 0

    def batch(key: str) -> np.ndarray | None:
        if eval_dict.get(key) is None or (key.endswith("masks") and not with_masks):
            return None
        return np.asarray(eval_dict[key]) if is_batch else np.asarray(eval_dict[key])[None]

    def batches(prefix: str, names: tuple[str, ...]) -> dict[str, np.ndarray]:
        keys = (f"{prefix}_{name}" for name in names)
        return {key: values for key in keys if (values := batch(key)) is not None}

    truth, found = batches("groundtruth", _OF_OBJECTS), batches("detection", _OF_DETECTIONS)
    objects, detections = batch("num_groundtruth_boxes"), batch("num_detections")
    labeled, is_annotated = batch(_LABELED), batch("is_annotated")
    for index, key in enumerate(np.reshape(eval_dict["key"], -1).tolist()):
        if is_annotated is not None and not is_annotated[index]:
            continue
        image = ImageArrays(key, _rows(truth, index, objects), _rows(found, index, detections))
        if labeled is not None:
            image.truth[_LABELED] = labeled[index]
        yield image


def _rows(
    batches: Mapping[str, np.ndarray], index: int, counts: np.ndarray | None
) -> dict[str, np.ndarray]:
    count = None if counts is None else int(counts[index])
    return {key: values[index, :count] for key, values in batches.items()}
