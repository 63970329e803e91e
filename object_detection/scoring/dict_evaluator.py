"""The base of the public evaluator classes, which take images as dicts of arrays."""

from __future__ import annotations

import abc
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from object_detection.core import arguments
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.scoring import masks
from object_detection.scoring.types import Found, ImageResult, Objects, Rle, Scorer

Categories = Iterable[Mapping[str, Any]]
Arrays = Mapping[str, Any]
_Columns = dict[str, np.ndarray]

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


class Repeat(NamedTuple):
    """The id of an image of a batch whose key an earlier image had."""

    key: Hashable
    number: int


class DictEvaluator(abc.ABC):
    """Boxes are `[ymin, xmin, ymax, xmax]` in pixels, and classes are the ids of `categories`."""

    _uses_masks = False
    _uses_keypoints = False

    def __init__(self, categories: Categories) -> None:
        categories = arguments.categories(categories)
        self._names = {int(category["id"]): category["name"] for category in categories}
        self._truths: dict[Hashable, tuple[Objects, np.ndarray | None]] = {}
        self._found: dict[Hashable, Found] = {}

    @abc.abstractmethod
    def _scorer(self) -> Scorer: ...

    def add_single_ground_truth_image_info(
        self, image_id: Hashable, groundtruth_dict: Arrays
    ) -> None:
        """Needs `groundtruth_boxes` and `_classes`, and for masks `groundtruth_instance_masks`.

        It also reads `groundtruth_is_crowd`, `_difficult`, `_group_of`, `_area` and
        `_labeled_classes` (multi-hot, by id).
        """
        if image_id in self._truths:
            logger.warning("Image %r already has its ground truth. The first is kept.", image_id)
            return
        fields = _Fields(groundtruth_dict, "groundtruth", image_id)
        mask_weights = fields.optional("instance_mask_weights")
        truth = Objects(
            boxes=fields.boxes(),
            classes=fields.classes,
            is_crowd=fields.optional("is_crowd"),
            difficult=fields.optional("difficult"),
            group_of=fields.optional("group_of"),
            area=fields.optional("area"),
            masks=fields.masks("instance_masks") if self._uses_masks else None,
            keypoints=fields.keypoints() if self._uses_keypoints else None,
            lacks_mask=None if mask_weights is None else mask_weights == 0,
        )
        labeled = groundtruth_dict.get("groundtruth_labeled_classes")
        self._truths[image_id] = truth, None if labeled is None else np.flatnonzero(labeled)

    def add_single_detected_image_info(self, image_id: Hashable, detections_dict: Arrays) -> None:
        """Needs `detection_scores`, `_classes`, and `_boxes` or full-size `detection_masks`."""
        if image_id in self._found:
            logger.warning("Image %r already has its detections. The first are kept.", image_id)
            return
        fields = _Fields(detections_dict, "detection", image_id)
        encoded = fields.masks("masks") if self._uses_masks else None
        needs_boxes = encoded is None or "detection_boxes" in detections_dict
        boxes = fields.boxes() if needs_boxes else masks.boxes(encoded or ())
        points = fields.keypoints() if self._uses_keypoints else None
        found = Found(boxes, fields.classes, fields.required("scores"), encoded, points)
        # Broken weights give NaN, which cannot be ranked.
        is_finite = np.isfinite(found.scores) & np.isfinite(boxes).all(axis=1)
        self._found[image_id] = self._kept(found.take(np.flatnonzero(is_finite)))

    def add_eval_dict(self, eval_dict: Arrays) -> None:
        """Adds the images of a batch, as `model_lib_v2.prepare_eval_dict` gives it.

        They are scored as by `eval_continuously`: images that share a key all count, and an
        object's size is that of its box, except for keypoints. Only the true masks differ: a
        batch has them at the size of the model's input, not at the record's.
        """
        for key, truth, found in _images_of(eval_dict, self._uses_masks):
            if not self._uses_keypoints:
                truth.pop("groundtruth_area", None)
            image_id = Repeat(key, len(self._truths)) if key in self._truths else key
            self.add_single_ground_truth_image_info(image_id, truth)
            self.add_single_detected_image_info(image_id, found)

    def _kept(self, found: Found) -> Found:
        return found

    def evaluate(self) -> dict[str, float]:
        """The metrics by tag. An image's missing ground truth or detections count as empty."""
        scorer = self._scorer()
        boxes, classes = np.zeros((0, 4)), np.zeros(0, int)
        for image_id in {**self._truths, **self._found}:
            truth, labeled = self._truths.get(image_id, (Objects(boxes, classes), None))
            found = self._found.get(image_id, Found(boxes, classes, np.zeros(0)))
            scorer.add(ImageResult(truth, found, labeled_classes=labeled))
        scores = scorer.scores()
        if scores.table:
            print(scores.table)
        return scores.tags

    def clear(self) -> None:
        self._truths.clear()
        self._found.clear()


class _Fields:
    """Copies arrays out of a user's dict, and checks that each has one row an object."""

    def __init__(self, arrays: Arrays, prefix: str, image_id: Hashable) -> None:
        self._arrays, self._prefix, self._place = arrays, prefix, f"image {image_id!r}"
        self.classes = self._get("classes").astype(int).reshape(-1)

    def _get(self, name: str) -> np.ndarray:
        key = f"{self._prefix}_{name}"
        if self._arrays.get(key) is None:
            raise InputError(f"`{key}` is missing.", place=self._place)
        return np.array(self._arrays[key])

    def required(self, name: str, row_rank: int = 0) -> np.ndarray:
        values = self._get(name)
        is_blank = not values.size and not self.classes.size
        if not is_blank and (values.ndim != row_rank + 1 or len(values) != len(self.classes)):
            raise InputError(
                f"`{self._prefix}_{name}` has shape {values.shape}, "
                f"but there are {len(self.classes)} classes.",
                place=self._place,
                fix="Give one row an object, without a batch axis.",
            )
        return values

    def optional(self, name: str) -> np.ndarray | None:
        values = self._arrays.get(f"{self._prefix}_{name}")
        return None if values is None or not np.size(values) else self.required(name)

    def boxes(self) -> np.ndarray:
        return self.required("boxes", 1).astype(float).reshape(len(self.classes), 4)

    def keypoints(self) -> np.ndarray:
        """[n, K, 2], NaN where a visibility of 0 says that a point has no label."""
        points = self.required("keypoints", 2).astype(float)
        visibilities = self._arrays.get(f"{self._prefix}_keypoint_visibilities")
        if np.size(visibilities if visibilities is not None else ()):
            points[self.required("keypoint_visibilities", 1) == 0] = np.nan
        return points

    def masks(self, name: str) -> list[Rle]:
        values = self.required(name, 2)
        if values.dtype.kind == "f" and ((values > 0) & (values < 1)).any():
            problem = f"`{self._prefix}_{name}` holds probabilities."
            raise InputError(problem, place=self._place, fix="Give `masks > 0.5`.")
        return masks.encode(values)


def _images_of(
    eval_dict: Arrays, with_masks: bool
) -> Iterator[tuple[Hashable, _Columns, _Columns]]:
    """Each image's key, truth and detections, unpadded. A scalar `key` means no batch axis."""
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

    def batches(prefix: str, names: tuple[str, ...]) -> _Columns:
        keys = (f"{prefix}_{name}" for name in names)
        return {key: values for key in keys if (values := batch(key)) is not None}

    truth, found = batches("groundtruth", _OF_OBJECTS), batches("detection", _OF_DETECTIONS)
    objects, detections = batch("num_groundtruth_boxes"), batch("num_detections")
    labeled, is_annotated = batch(_LABELED), batch("is_annotated")
    for index, key in enumerate(np.reshape(eval_dict["key"], -1).tolist()):
        if is_annotated is not None and not is_annotated[index]:
            continue
        own_truth = _rows(truth, index, objects)
        if labeled is not None:
            own_truth[_LABELED] = labeled[index]
        yield key, own_truth, _rows(found, index, detections)


def _rows(batches: _Columns, index: int, counts: np.ndarray | None) -> _Columns:
    count = None if counts is None else int(counts[index])
    return {key: values[index, :count] for key, values in batches.items()}
