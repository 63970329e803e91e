"""Boxes, masks and keypoints in COCO's format, and their matching through pycocotools."""

from __future__ import annotations

import abc
import contextlib
import dataclasses
import io
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval, Params

from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.scoring import curves, masks, overlap
from object_detection.scoring.types import Found, Objects

THRESHOLDS = np.linspace(0.5, 0.95, 10)
SIZES = {"all": (0, 1e10), "small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}
_LOWEST, _HIGHEST = np.array(list(SIZES.values())).T[..., None]
_ROUNDING = 1e-6
_DEFAULT_SIGMA = 0.05
_DIGITS = 4  # In a results file.

Annotation = dict[str, Any]


class Matches(NamedTuple):
    """A is the number of size ranges and T of overlap thresholds."""

    outcomes: np.ndarray  # int8 [A, T, d], as in `curves`
    counted: np.ndarray  # bool [A, n]: the objects that should be found


@dataclasses.dataclass(frozen=True)
class Shape(abc.ABC):
    """What is compared: boxes, masks or keypoints."""

    iou_type: ClassVar[str]
    # Whether an object's size is its recorded area, where it has one, and not its box's.
    recorded_area: bool = False

    @abc.abstractmethod
    def annotations(self, things: Objects | Found) -> list[Annotation]:
        """The keys of COCO's format that describe this shape."""

    @abc.abstractmethod
    def overlaps(self, found: Found, truth: Objects) -> np.ndarray:
        """[d, n]: no less than the similarity that pycocotools will compute."""

    def found_areas(self, found: Found) -> np.ndarray:
        return overlap.area(found.boxes)

    def ignored(self, truth: Objects) -> np.ndarray:
        return truth.flag("is_crowd")

    def configure(self, params: Params) -> None:  # noqa: B027
        """Sets what this shape needs in the parameters of pycocotools."""

    def match(self, truth: Objects, found: Found) -> Matches:
        """`found` is sorted best first."""
        truth_areas = overlap.area(truth.boxes)
        if self.recorded_area and truth.area is not None:
            truth_areas = np.where(truth.area > 0, truth.area, truth_areas)
        found_areas = self.found_areas(found)
        unmatched = np.where(_in_sizes(found_areas), curves.FALSE_ALARM, curves.IGNORED)
        outcomes = np.repeat(unmatched[:, None].astype(np.int8), len(THRESHOLDS), axis=1)

        # pycocotools loops in Python, and most detections are too far from any object to match.
        close = self.overlaps(found, truth) >= THRESHOLDS[0] - _ROUNDING
        close &= found.classes[:, None] == truth.classes
        rows = np.flatnonzero(close.any(axis=1))
        if rows.size:
            wanted = self._index(truth, truth_areas, truth.flag("is_crowd"))
            candidates = self._index(found.take(rows), found_areas[rows], np.zeros(rows.size))
            outcomes[..., rows] = self._outcomes(wanted, candidates, found.classes[rows])
        return Matches(outcomes, _in_sizes(truth_areas) & ~self.ignored(truth))

    def result_entries(self, image_id: Hashable, found: Found) -> Iterator[dict[str, object]]:
        """The detections as in a results file of COCO, in types that JSON has."""
        described = zip(found.classes, found.scores, self.annotations(found), strict=True)
        for class_id, score, annotation in described:
            entry = {"image_id": image_id, "category_id": class_id, **annotation, "score": score}
            yield {name: _plain(value) for name, value in entry.items()}

    def _index(self, things: Objects | Found, areas: np.ndarray, is_crowd: np.ndarray) -> COCO:
        annotations = self.annotations(things)
        for row, annotation in enumerate(annotations):
            annotation.update(
                id=row + 1,  # pycocotools takes id 0 for "unmatched".
                image_id=0,
                category_id=int(things.classes[row]),
                area=float(areas[row]),
                iscrowd=int(is_crowd[row]),
                score=-row,
            )
        index = COCO()
        images = [{"id": 0, "height": 0, "width": 0}]  # The size matters only to polygons.
        index.dataset = {"images": images, "categories": [], "annotations": annotations}
        with contextlib.redirect_stdout(io.StringIO()):
            index.createIndex()
        return index

    def _outcomes(self, truth: COCO, found: COCO, classes: np.ndarray) -> np.ndarray:
        evaluation = COCOeval(truth, found, self.iou_type)
        evaluation.params.catIds = classes.tolist()
        evaluation.params.areaRng = list(SIZES.values())
        # Matching is greedy, so the scorer can apply COCO's limits afterwards.
        evaluation.params.maxDets = [len(classes)]
        self.configure(evaluation.params)
        with contextlib.redirect_stdout(io.StringIO()):
            evaluation.evaluate()
        outcomes = np.empty((len(SIZES), len(THRESHOLDS), len(classes)), np.int8)
        for number, result in enumerate(evaluation.evalImgs):
            outcome = np.where(result["dtIgnore"], curves.IGNORED, result["dtMatches"] > 0)
            outcomes[number % len(SIZES)][:, np.array(result["dtIds"]) - 1] = outcome
        return outcomes


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return round(value, _DIGITS) if isinstance(value, float) else value


def _in_sizes(areas: np.ndarray) -> np.ndarray:
    return (areas >= _LOWEST) & (areas <= _HIGHEST)


def _corner_and_size(boxes: np.ndarray) -> list[list[float]]:
    top, left, bottom, right = boxes.T
    return np.stack([left, top, right - left, bottom - top], axis=1).tolist()


class Boxes(Shape):
    iou_type = "bbox"

    def annotations(self, things: Objects | Found) -> list[Annotation]:
        return [{"bbox": box} for box in _corner_and_size(things.boxes)]

    def overlaps(self, found: Found, truth: Objects) -> np.ndarray:
        inside = overlap.ioa(truth.boxes, found.boxes).T
        return np.where(truth.flag("is_crowd"), inside, overlap.iou(found.boxes, truth.boxes))


class Masks(Shape):
    iou_type = "segm"

    def match(self, truth: Objects, found: Found) -> Matches:
        """An object that has only a box can be neither found nor missed, like a crowd."""
        is_region = truth.flag("is_crowd") | truth.flag("lacks_mask")
        return super().match(truth._replace(masks=masks.or_boxes(truth), is_crowd=is_region), found)

    def annotations(self, things: Objects | Found) -> list[Annotation]:
        return [{"segmentation": mask} for mask in things.masks or ()]

    def overlaps(self, found: Found, truth: Objects) -> np.ndarray:
        return masks.iou(found.masks or (), truth.masks or (), truth.flag("is_crowd"))

    def found_areas(self, found: Found) -> np.ndarray:
        return masks.areas(found.masks or ())


@dataclasses.dataclass(frozen=True)
class Keypoints(Shape):
    """Object keypoint similarity over the points at `indices`, each with its sigma."""

    iou_type = "keypoints"
    recorded_area: bool = True
    indices: Sequence[int] = ()
    sigmas: Sequence[float] = ()

    @classmethod
    def named(
        cls, indices: Mapping[str, int], sigmas: Mapping[str, float], place: str
    ) -> Keypoints:
        """From each point's index and sigma by its label. `sigmas` may be empty."""
        if lacking := [label for label in indices if sigmas and sigmas.get(label, 0) <= 0]:
            raise InputError(
                f"There is no sigma above 0 for {wording.listed(map(repr, lacking))}.",
                place=place,
                fix=f"Give one for each keypoint of the class, or none for {_DEFAULT_SIGMA}.",
            )
        in_order = [sigmas.get(label, _DEFAULT_SIGMA) for label in indices]
        return cls(indices=list(indices.values()), sigmas=in_order)

    def _points(self, things: Objects | Found) -> tuple[np.ndarray, np.ndarray]:
        """[n, k, 2], and which of them are labelled."""
        points = np.zeros((0, len(self.indices), 2))
        if len(things.boxes):
            assert things.keypoints is not None
            points = things.keypoints[:, list(self.indices)]
        return points, np.isfinite(points[..., 0]) & np.isfinite(points[..., 1])

    def annotations(self, things: Objects | Found) -> list[Annotation]:
        points, labelled = self._points(things)
        triples = np.dstack([np.nan_to_num(points[..., ::-1]), 2 * labelled])
        return [
            {"bbox": box, "keypoints": triple.ravel(), "num_keypoints": count}
            for box, triple, count in zip(
                _corner_and_size(things.boxes), triples, labelled.sum(axis=1), strict=True
            )
        ]

    def overlaps(self, found: Found, truth: Objects) -> np.ndarray:
        return np.ones((len(found.boxes), len(truth.boxes)))

    def ignored(self, truth: Objects) -> np.ndarray:
        return truth.flag("is_crowd") | ~self._points(truth)[1].any(axis=1)

    def configure(self, params: Params) -> None:
        params.kpt_oks_sigmas = np.array(self.sigmas)
