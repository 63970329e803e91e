"""`CenterNet` messages to models."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence

from google.protobuf.message import Message

from object_detection.config import label_map
from object_detection.config.support import unsupported
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.detectors.centernet import extractors, keypoints, objects, snapping
from object_detection.detectors.centernet.detector import CenterNet
from object_detection.detectors.centernet.extractors import UsersCenterNetFeatures
from object_detection.detectors.centernet.keypoints import KeypointSet, KeypointTask
from object_detection.detectors.centernet.legacy import CenterNetMetaArch
from object_detection.detectors.common.builder import Builder, Preprocess, Request
from object_detection.detectors.common.builders import losses, postprocessing
from object_detection.nn.detector import resize_and_normalize
from object_detection.nn.extractor import Extractor
from object_detection.nn.heads.cell_heads import CellHead, HeadShape
from object_detection.nn.losses import Loss
from object_detection.ops.nms import NonMaxSuppression
from object_detection.protos.center_net_pb2 import CenterNet as Config
from object_detection.protos.losses_pb2 import Loss as LossConfig

_PLACE = "model.center_net"
_ARGMAX_MODE = "gaussian_weighted_const"
_Heads = dict[str, HeadShape]


def build(config: Config, request: Request) -> CenterNetMetaArch:
    keypoint_tasks, keypoint_heads = _keypoints(config)
    centers, center_heads = _centers(config, keypoint_tasks)
    boxes, box_heads = _boxes(config)
    masks, mask_heads = _masks(config)
    if boxes is None and not keypoint_tasks:
        raise InputError(
            "It predicts neither boxes nor keypoints.",
            place=_PLACE,
            fix="Add an object_detection_task or a keypoint_estimation_task.",
        )
    given = config.feature_extractor
    extractor: Extractor | UsersCenterNetFeatures
    if request.users_extractor:
        own = request.users_extractor(**extractors.users_arguments(given))
        extractor = UsersCenterNetFeatures(own, request.image_shape)
        stride = extractor.stride
    else:
        extractor = extractors.build(given, request.in_channels)
        stride = extractors.STRIDE
    shapes = center_heads | box_heads | keypoint_heads | mask_heads
    detector = CenterNet(
        num_classes=config.num_classes,
        resizer=request.resizer,
        extractor=extractor,
        stride=stride,
        heads=_heads(shapes, extractor.out_channels, config.use_depthwise),
        centers=centers,
        boxes=boxes,
        keypoints=keypoint_tasks,
        masks=masks,
        suppress=_suppression(config),
    )
    return CenterNetMetaArch(detector, request.is_training, config.output_prediction_dict)


def preprocessor(config: Config, request: Request) -> Preprocess:
    if request.users_extractor:
        return build(config, request)._detector.preprocess
    normalize = extractors.normalization(config.feature_extractor)
    return functools.partial(resize_and_normalize, request.resizer, normalize)


def _heads(shapes: _Heads, depths: Sequence[int], separable: bool) -> dict[str, list[CellHead]]:
    """Every output of the backbone has heads of its own."""
    return {
        name: [
            CellHead(
                f"Heads/{_scope(name)}_{n}", depth, dataclasses.replace(shape, separable=separable)
            )
            for n, depth in enumerate(depths)
        ]
        for name, shape in shapes.items()
    }


def _scope(name: str) -> str:
    """A task's name is free text, but a variable's is not."""
    return "".join(letter if letter.isascii() and letter.isalnum() else "_" for letter in name)


def _centers(config: Config, tasks: Sequence[KeypointTask]) -> tuple[objects.CenterTask, _Heads]:
    given, place = config.object_center_params, f"{_PLACE}.object_center_params"
    task = objects.CenterTask(
        loss=_class_loss(given, place),
        weight=given.object_center_loss_weight,
        min_overlap=given.min_box_overlap_iou,
        max_detections=given.max_box_predictions,
        peak_window=given.peak_max_pool_kernel_size,
        labeled_classes_only=given.use_labeled_classes,
        from_keypoints=_keypoint_centers(config, tasks, f"{place}.keypoint_weights_for_center"),
    )
    bias = given.heatmap_bias_init
    head = _head(given, "center_head_params", place, config.num_classes, bias)
    return task, {objects.CENTER: head}


def _keypoint_centers(
    config: Config, tasks: Sequence[KeypointTask], place: str
) -> objects.KeypointCenters | None:
    weights = tuple(config.object_center_params.keypoint_weights_for_center)
    if not weights:
        return None
    if len(tasks) != 1 or config.HasField("object_detection_task"):
        raise InputError(
            "It needs one keypoint_estimation_task, and no object_detection_task.",
            place=place,
            fix="Remove it, or the other tasks.",
        )
    if len(weights) != len(tasks[0].widths) or min(weights) < 0 or not any(weights):
        raise InputError(
            f"{list(weights)} are not weights for {len(tasks[0].widths)} keypoints.",
            place=place,
            fix="Give each keypoint a weight of 0 or more, and some keypoint more than 0.",
        )
    return objects.KeypointCenters(tasks[0].keypoints, weights)


def _boxes(config: Config) -> tuple[objects.BoxTask | None, _Heads]:
    if not config.HasField("object_detection_task"):
        return None, {}
    given, place = config.object_detection_task, f"{_PLACE}.object_detection_task"
    task = objects.BoxTask(
        _point_loss(given, place),
        scale_weight=given.task_loss_weight * given.scale_loss_weight,
        offset_weight=given.task_loss_weight * given.offset_loss_weight,
    )
    return task, {
        objects.SCALE: _head(given, "scale_head_params", place, 2),
        objects.OFFSET: _head(given, "offset_head_params", place, 2),
    }


def _masks(config: Config) -> tuple[objects.MaskTask | None, _Heads]:
    if not config.HasField("mask_estimation_task"):
        return None, {}
    given, place = config.mask_estimation_task, f"{_PLACE}.mask_estimation_task"
    height, width = given.mask_height, given.mask_width
    loss = _class_loss(given, place)
    task = objects.MaskTask(loss, given.task_loss_weight, (height, width), given.score_threshold)
    head = _head(given, "mask_head_params", place, config.num_classes, given.heatmap_bias_init)
    return task, {objects.MASK: head}


def _keypoints(config: Config) -> tuple[list[KeypointTask], _Heads]:
    if not config.keypoint_estimation_task:
        return [], {}
    classes = label_map.load(config.keypoint_label_map_path)
    tasks: list[KeypointTask] = []
    heads: _Heads = {}
    for number, given in enumerate(config.keypoint_estimation_task):
        place = f"{_PLACE}.keypoint_estimation_task[{number}]"
        task = _keypoint_task(config, given, classes, place)
        for other in tasks:
            if task.name == other.name or task.keypoints.class_id == other.keypoints.class_id:
                raise InputError(
                    f"The task {other.name!r} has the same name or class.",
                    place=place,
                    fix="Give each task a task_name and a keypoint_class_name of its own.",
                )
        tasks.append(task)
        heads |= _keypoint_heads(given, len(task.widths), place)
    return tasks, heads


def _keypoint_task(
    config: Config, given: Config.KeypointEstimation, classes: label_map.LabelMap, place: str
) -> KeypointTask:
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
        heatmap_loss=_class_loss(given.loss, f"{place}.loss"),
        point_loss=_point_loss(given.loss, f"{place}.loss"),
        weights={part: weight * given.task_loss_weight for part, weight in weights.items()},
        snap=_snapper(config, given, widths, place),
        radius=given.offset_peak_radius,
        clips=given.clip_out_of_frame_keypoints,
        rescoring_threshold=given.rescoring_threshold if given.rescore_instances else None,
    )


def _keypoint_heads(given: Config.KeypointEstimation, count: int, place: str) -> _Heads:
    offsets = 2 * count if given.per_keypoint_offset else 2
    bias = given.heatmap_bias_init
    shapes = {
        keypoints.HEATMAP: _head(given, "heatmap_head_params", place, count, bias),
        keypoints.REGRESSION: _head(given, "regress_head_params", place, 2 * count),
        keypoints.OFFSET: _head(given, "offset_head_params", place, offsets),
    }
    if given.predict_depth:
        shapes[keypoints.DEPTH] = HeadShape(count if given.per_keypoint_depth else 1)
    return {keypoints.head_name(given.task_name, part): shape for part, shape in shapes.items()}


def _snapper(
    config: Config, given: Config.KeypointEstimation, widths: tuple[float, ...], place: str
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


def _head(task: Message, field: str, place: str, channels: int, bias: float = 0.0) -> HeadShape:
    """The head that the `PredictionHeadParams` in `field` of `task` describes."""
    if not task.HasField(field):
        return HeadShape(channels, bias=bias)
    given = getattr(task, field)
    filters, sizes = list(given.num_filters), list(given.kernel_sizes)
    if len(filters) != len(sizes):
        raise InputError(
            f"num_filters is {filters} and kernel_sizes is {sizes}.",
            place=f"{place}.{field}",
            fix="Give each of them one number, 1 or more, for every hidden layer.",
        )
    return HeadShape(channels, tuple(zip(filters, sizes, strict=True)), bias)


def _class_loss(
    task: Config.ObjectCenterParams | Config.MaskEstimation | LossConfig, place: str
) -> Loss:
    return losses.build(task.classification_loss, f"{place}.classification_loss")


def _point_loss(task: Config.ObjectDetection | LossConfig, place: str) -> Loss:
    given, place = task.localization_loss, f"{place}.localization_loss"
    if given.HasField("weighted_iou") or given.HasField("weighted_giou"):
        raise InputError(
            "An IoU loss compares boxes, but these heads give sizes and offsets.",
            place=place,
            fix="Use `l1_localization_loss {}`.",
        )
    return losses.build(given, place)


def _suppression(config: Config) -> NonMaxSuppression | None:
    if not config.HasField("post_processing"):
        return None
    place = f"{_PLACE}.post_processing.batch_non_max_suppression"
    return postprocessing.suppression(config.post_processing.batch_non_max_suppression, place)


BUILDER = Builder(build, preprocessor)
