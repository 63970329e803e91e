"""COCO metrics for detections that you already have."""

from __future__ import annotations

import json
from collections.abc import Hashable, Mapping, Sequence

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.scoring import coco_matching
from object_detection.scoring.coco import Breakdown, CocoScorer
from object_detection.scoring.dict_evaluator import Arrays, Categories, DictEvaluator, Repeat

__all__ = ["CocoDetectionEvaluator", "CocoKeypointEvaluator", "CocoMaskEvaluator"]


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

    def dump_detections_to_json_file(self, json_output_path: files.PathLike | None) -> None:
        """Writes the detections in COCO's results format. Without a path, it does nothing."""
        if not json_output_path:
            return
        entries: list[dict[str, object]] = []
        for image_id, found in self._found.items():
            key = image_id.key if isinstance(image_id, Repeat) else image_id
            entries += self._shape.result_entries(key, found.of_classes(self._names))
        files.write_text(json_output_path, json.dumps(entries, indent=2))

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


class CocoKeypointEvaluator(CocoDetectionEvaluator):
    """The `Keypoints_` tags of one class.

    Both dicts of an image also need its `_keypoints` [n, K, 2], as (y, x) in pixels. A true point
    has no label where it is NaN, or where `groundtruth_keypoint_visibilities` [n, K] is 0.
    """

    _uses_keypoints = True

    def __init__(
        self,
        category_id: int,
        category_keypoints: Categories | Mapping[str, int],
        class_text: str,
        oks_sigmas: Mapping[str, float] | None = None,
    ) -> None:
        """`category_keypoints` are `{"id": index, "name": label}` each, or a category's own dict.

        `oks_sigmas` go by label, and are 0.05 each by default.
        """
        super().__init__([{"id": category_id, "name": class_text}])
        if not isinstance(category_keypoints, Mapping):
            category_keypoints = {point["name"]: point["id"] for point in category_keypoints}
        self._shape = coco_matching.Keypoints.named(
            category_keypoints, oks_sigmas or {}, "oks_sigmas"
        )
