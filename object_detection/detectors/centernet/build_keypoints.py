"""`KeypointEstimation` messages to tasks and their heads."""

from __future__ import annotations

from object_detection.config import label_map
from object_detection.config.support import unsupported
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.detectors.centernet import build_parts as parts
from object_detection.detectors.centernet import keypoints, snapping
from object_detection.detectors.centernet.keypoints import KeypointSet, KeypointTask
from object_detection.nn.heads.cell_heads import HeadShape
from object_detection.protos.center_net_pb2 import CenterNet

_Task = CenterNet.KeypointEstimation
_ARGMAX_MODE = "gaussian_weighted_const"


def build(config: CenterNet) -> tuple[list[KeypointTask], dict[str, HeadShape]]:
    if not config.keypoint_estimation_task:
        return [], {}
    classes = label_map.load(config.keypoint_label_map_path)
    tasks: list[KeypointTask] = []
    heads: dict[str, HeadShape] = {}
    for number, given in enumerate(config.keypoint_estimation_task):
        place = f"{parts.PLACE}.keypoint_estimation_task[{number}]"
        task = _task(config, given, classes, place)
        for other in tasks:
            if task.name == other.name or task.keypoints.class_id == other.keypoints.class_id:
                raise InputError(
                    f"The task {other.name!r} has the same name or class.",
                    place=place,
                    fix="Give each task a task_name and a keypoint_class_name of its own.",
                )
        tasks.append(task)
        heads |= _heads(given, len(task.widths), place)
    return tasks, heads


def _task(config: CenterNet, given: _Task, classes: label_map.LabelMap, place: str) -> KeypointTask:
    name = given.keypoint_class_name
    indices, class_id = classes.keypoints(name), classes.match(name) or 0
    if not indices:
        raise InputError(
            f"The class {name!r} has no keypoints.",
            place=classes.place,
            fix='Add `keypoints { id: 0 label: "..." }` to its item for each of them.',
        )
    if not 1 <= class_id <= config.num_classes:
        raise InputError(
            f"{name!r} has the id {class_id}, but num_classes is {config.num_classes}.",
            place=f"{place}.keypoint_class_name",
            fix=f"Use the same ids in {classes.place} as in the label map of the records.",
        )
    if unknown := sorted(given.keypoint_label_to_std.keys() - indices.keys()):
        labels = wording.listed(map(repr, unknown))
        logger.warning("%s.keypoint_label_to_std: %r has no keypoint %s.", place, name, labels)
    widths = tuple(given.keypoint_label_to_std.get(label, 1.0) for label in indices)
    if min(widths) <= 0:
        raise InputError("A width must be above 0.", place=f"{place}.keypoint_label_to_std")
    weights = {
        keypoints.HEATMAP: given.keypoint_heatmap_loss_weight,
        keypoints.OFFSET: given.keypoint_offset_loss_weight,
        keypoints.REGRESSION: given.keypoint_regression_loss_weight,
    }
    if given.predict_depth:
        weights[keypoints.DEPTH] = given.keypoint_depth_loss_weight
    return KeypointTask(
        name=given.task_name,
        keypoints=KeypointSet(class_id - 1, tuple(indices.values())),
        widths=widths,
        heatmap_loss=parts.class_loss(given.loss, f"{place}.loss"),
        point_loss=parts.point_loss(given.loss, f"{place}.loss"),
        weights={part: weight * given.task_loss_weight for part, weight in weights.items()},
        snap=_snapper(config, given, widths, place),
        radius=given.offset_peak_radius,
        clips=given.clip_out_of_frame_keypoints,
        rescoring_threshold=given.rescoring_threshold if given.rescore_instances else None,
    )


def _heads(given: _Task, count: int, place: str) -> dict[str, HeadShape]:
    offsets = 2 * count if given.per_keypoint_offset else 2
    bias = given.heatmap_bias_init
    shapes = {
        keypoints.HEATMAP: parts.head(given, "heatmap_head_params", place, count, bias),
        keypoints.REGRESSION: parts.head(given, "regress_head_params", place, 2 * count),
        keypoints.OFFSET: parts.head(given, "offset_head_params", place, offsets),
    }
    if given.predict_depth:
        shapes[keypoints.DEPTH] = HeadShape(count if given.per_keypoint_depth else 1)
    return {keypoints.head_name(given.task_name, part): shape for part, shape in shapes.items()}


def _snapper(
    config: CenterNet, given: _Task, widths: tuple[float, ...], place: str
) -> snapping.Snapper:
    mode, mode_place = given.candidate_ranking_mode, f"{place}.candidate_ranking_mode"
    gaussian = snapping.GaussianWeighted(tuple(w * given.std_dev_multiplier for w in widths))
    by_size = snapping.ScoreOverDistance(given.score_distance_multiplier, relative=True)
    without_boxes: dict[str, snapping.Ranking] = {
        "min_distance": snapping.nearest,
        "score_distance_ratio": snapping.ScoreOverDistance(given.score_distance_offset),
    }
    rankings: dict[str, snapping.Ranking] = {
        **without_boxes,
        "score_scaled_distance_ratio": by_size,
        "gaussian_weighted": gaussian,
    }
    if mode not in (*rankings, _ARGMAX_MODE):
        raise unsupported("ranking mode", mode, [*rankings, _ARGMAX_MODE], place=mode_place)
    if mode not in without_boxes and not config.HasField("object_detection_task"):
        raise InputError(
            f"{mode} needs boxes.",
            place=mode_place,
            fix=f"Add an object_detection_task, or use {' or '.join(without_boxes)}.",
        )
    if mode == _ARGMAX_MODE:
        if not given.argmax_postprocessing:
            fix = "Set `argmax_postprocessing: true`, or use another mode."
            raise InputError(f"{mode} does not rank peaks.", place=mode_place, fix=fix)
        return snapping.SnapToMaximum(given.gaussian_denom_ratio)
    return snapping.SnapToPeaks(
        rank=rankings[mode],
        threshold=given.keypoint_candidate_score_threshold,
        candidates=given.num_candidates_per_keypoint,
        peak_window=given.peak_max_pool_kernel_size,
        unmatched_score=given.unmatched_keypoint_score,
        box_scale=given.box_scale,
        search_scale=given.candidate_search_scale,
    )
