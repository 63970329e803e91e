"""COCO metrics for detections that you already have."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

from object_detection.core.errors import InputError
from object_detection.scoring import coco_matching
from object_detection.scoring.coco import Breakdown, CocoScorer
from object_detection.scoring.dict_evaluator import Arrays, Categories, DictEvaluator

__all__ = ["CocoDetectionEvaluator", "CocoMaskEvaluator"]


class CocoDetectionEvaluator(DictEvaluator):
    """The `DetectionBoxes_` tags. Each image's ground truth must come before its detections."""

    _shape: coco_matching.Shape = coco_matching.Boxes(recorded_area=True)

    def __init__(
        self,
        categories: Categories,
        include_metrics_per_category: bool = False,
        all_metrics_per_category: bool = False,
        skip_predictions_for_unlabeled_class: bool = False,
        super_categories: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        super().__init__(categories)
        groups = {
            key: [id_ for id_, name in self._names.items() if name in members]
            for key, members in (super_categories or {}).items()
        }
        self._breakdown = Breakdown(include_metrics_per_category, all_metrics_per_category, groups)
        self._labeled_only = skip_predictions_for_unlabeled_class

    def add_single_detected_image_info(self, image_id: Hashable, detections_dict: Arrays) -> None:
        if image_id not in self._truths:
            fix = "Call add_single_ground_truth_image_info for it first."
            raise InputError(f"Image {image_id!r} has no ground truth.", fix=fix)
        super().add_single_detected_image_info(image_id, detections_dict)

    def _scorer(self) -> CocoScorer:
        return CocoScorer(
            self._names, self._shape, self._breakdown, labeled_classes_only=self._labeled_only
        )


class CocoMaskEvaluator(CocoDetectionEvaluator):
    """The `DetectionMasks_` tags."""

    _shape = coco_matching.Masks(recorded_area=True)
    _uses_masks = True

    def __init__(
        self,
        categories: Categories,
        include_metrics_per_category: bool = False,
        all_metrics_per_category: bool = False,
        super_categories: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        super().__init__(
            categories,
            include_metrics_per_category,
            all_metrics_per_category,
            super_categories=super_categories,
        )
