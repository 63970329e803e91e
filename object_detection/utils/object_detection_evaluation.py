"""Pascal VOC metrics for detections that you already have."""

from __future__ import annotations

from object_detection.scoring.dict_evaluator import Categories, DictEvaluator
from object_detection.scoring.pascal import PascalScorer

__all__ = [
    "PascalDetectionEvaluator",
    "PascalInstanceSegmentationEvaluator",
    "WeightedPascalDetectionEvaluator",
    "WeightedPascalInstanceSegmentationEvaluator",
]


class PascalDetectionEvaluator(DictEvaluator):
    """The `PascalBoxes_` tags: each class's AP, and their mean."""

    _pooled = False

    def __init__(self, categories: Categories, matching_iou_threshold: float = 0.5) -> None:
        super().__init__(categories)
        self._threshold = matching_iou_threshold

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
