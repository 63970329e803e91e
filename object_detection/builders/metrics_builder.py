"""Internal: turns an `EvalConfig` into the scorers of its metric sets."""

from __future__ import annotations

import collections
import functools
from collections.abc import Callable, Mapping

from object_detection.config import support
from object_detection.config.label_map import LabelMap, from_names
from object_detection.core.errors import InputError
from object_detection.protos import eval_pb2
from object_detection.scoring import coco_matching
from object_detection.scoring.coco import Breakdown, CocoScorer
from object_detection.scoring.pascal import PascalScorer
from object_detection.scoring.scoreboard import Scoreboard
from object_detection.scoring.types import Scorer

_COCO_SETS = {
    "coco_detection_metrics": coco_matching.Boxes(),
    "coco_mask_metrics": coco_matching.Masks(),
}
_PASCAL_SETS: dict[str, Callable[[Mapping[int, str]], Scorer]] = {
    "pascal_voc_detection_metrics": PascalScorer,
    "weighted_pascal_voc_detection_metrics": functools.partial(PascalScorer, pooled=True),
    "pascal_voc_instance_segmentation_metrics": functools.partial(PascalScorer, use_masks=True),
    "weighted_pascal_voc_instance_segmentation_metrics": functools.partial(
        PascalScorer, use_masks=True, pooled=True
    ),
    "oid_V2_detection_metrics": functools.partial(PascalScorer, open_images=True),
}


def build(config: eval_pb2.EvalConfig, label_map: LabelMap | None, num_classes: int) -> Scoreboard:
    """An empty scoreboard for the classes of `label_map`, or for numbered ones without it."""
    label_map = label_map or from_names(f"category_{id_}" for id_ in range(1, num_classes + 1))
    names = _distinct(label_map.names)
    sets = dict.fromkeys(config.metrics_set or ["coco_detection_metrics"])
    scorers = [_scorer(name, config, label_map, names) for name in sets]
    for metric in config.parameterized_metric:
        scorers.append(_keypoint_scorer(metric.coco_keypoint_metrics, label_map, names))
    return Scoreboard(names, scorers)


def mask_sets(config: eval_pb2.EvalConfig) -> list[str]:
    """The metric sets that compare masks."""
    return [name for name in config.metrics_set if "mask" in name or "segmentation" in name]


def _distinct(names: Mapping[int, str]) -> dict[int, str]:
    """Names go into tags, so classes that share one also get their id."""
    uses = collections.Counter(names.values())
    return {id_: f"{name} ({id_})" if uses[name] > 1 else name for id_, name in names.items()}


def _scorer(
    name: str, config: eval_pb2.EvalConfig, label_map: LabelMap, names: Mapping[int, str]
) -> Scorer:
    if name in _PASCAL_SETS:
        return _PASCAL_SETS[name](names)
    if name not in _COCO_SETS:
        raise support.unsupported("metric", name, support.METRICS, place="eval_config.metrics_set")
    groups = {
        key: [_class_id(text, label_map, "eval_config.super_categories") for text in members]
        for key in sorted(config.super_categories)
        if (members := list(filter(str.strip, config.super_categories[key].split(","))))
    }
    breakdown = Breakdown(
        config.include_metrics_per_category, config.all_metrics_per_category, groups
    )
    labeled_only = config.skip_predictions_for_unlabeled_class
    return CocoScorer(names, _COCO_SETS[name], breakdown, labeled_classes_only=labeled_only)


def _keypoint_scorer(
    config: eval_pb2.CocoKeypointMetrics, label_map: LabelMap, names: Mapping[int, str]
) -> Scorer:
    place = "eval_config.parameterized_metric.coco_keypoint_metrics"
    class_id = _class_id(config.class_label, label_map, place)
    indices = label_map.keypoints(config.class_label)
    if not indices:
        raise InputError(
            f"There are no keypoints for {config.class_label!r} in {label_map.place}.",
            place=place,
            fix='Give that item one `keypoints { id: 0 label: "nose" }` for each keypoint.',
        )
    sigmas = config.keypoint_label_to_sigmas
    shape = coco_matching.Keypoints.named(indices, sigmas, f"{place}.keypoint_label_to_sigmas")
    return CocoScorer({class_id: names[class_id]}, shape)


def _class_id(text: str, label_map: LabelMap, place: str) -> int:
    class_id = label_map.match(text)
    if not class_id:
        raise InputError(
            f"There is no class {text.strip()!r} in {label_map.place}.",
            place=place,
            fix=f"Use one of its names. The nearest is {label_map.nearest(text)!r}.",
        )
    return class_id
