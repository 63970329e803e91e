"""Pascal VOC metrics for detections that you already have."""

from __future__ import annotations

import numpy as np

from object_detection.core.errors import InputError
from object_detection.scoring.dict_evaluator import Categories, DictEvaluator
from object_detection.scoring.pascal import PascalScorer, suppress
from object_detection.scoring.types import Found

__all__ = [
    "OpenImagesDetectionEvaluator",
    "PascalDetectionEvaluator",
    "PascalInstanceSegmentationEvaluator",
    "WeightedPascalDetectionEvaluator",
    "WeightedPascalInstanceSegmentationEvaluator",
]


class PascalDetectionEvaluator(DictEvaluator):
    """The `PascalBoxes_` tags: each class's AP, and their mean."""

    _pooled = False

    def __init__(
        self,
        categories: Categories,
        matching_iou_threshold: float = 0.5,
        nms_iou_threshold: float = 1.0,
        nms_max_output_boxes: int = 10000,
    ) -> None:
        """The `nms_` arguments thin out each class's detections in each image first."""
        super().__init__(categories)
        if not 0 <= nms_iou_threshold <= 1 or nms_max_output_boxes < 0:
            raise InputError(
                f"nms_iou_threshold is {nms_iou_threshold}, "
                f"and nms_max_output_boxes is {nms_max_output_boxes}.",
                fix="Give a threshold from 0 to 1, and a number of boxes that is not negative.",
            )
        self._threshold = matching_iou_threshold
        self._suppression = (nms_iou_threshold, nms_max_output_boxes)

    def _kept(self, found: Found) -> Found:
        has_area = (found.boxes[:, 2:] > found.boxes[:, :2]).all(axis=1)
        return suppress(found.take(np.flatnonzero(has_area)), *self._suppression)

    def _scorer(self) -> PascalScorer:
        return PascalScorer(
            self._names, use_masks=self._uses_masks, pooled=self._pooled, threshold=self._threshold
        )


class WeightedPascalDetectionEvaluator(PascalDetectionEvaluator):
    """The `WeightedPascalBoxes_` tags, whose mAP ranks all classes in one list."""

    _pooled = True


class PascalInstanceSegmentationEvaluator(PascalDetectionEvaluator):
    """The `PascalMasks_` tags."""

    _uses_masks = True


class WeightedPascalInstanceSegmentationEvaluator(PascalInstanceSegmentationEvaluator):
    """The `WeightedPascalMasks_` tags."""

    _pooled = True


class OpenImagesDetectionEvaluator(DictEvaluator):
    """The `OpenImagesV2_` tags. A detection inside a `group_of` box is neither right nor wrong."""

    def __init__(self, categories: Categories, matching_iou_threshold: float = 0.5) -> None:
        super().__init__(categories)
        self._threshold = matching_iou_threshold

    def _scorer(self) -> PascalScorer:
        return PascalScorer(self._names, open_images=True, threshold=self._threshold)
