"""`CenterNet` messages to models."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence

from object_detection.core.errors import InputError
from object_detection.detectors.centernet import build_keypoints, extractors, objects
from object_detection.detectors.centernet import build_parts as parts
from object_detection.detectors.centernet.build_parts import PLACE
from object_detection.detectors.centernet.detector import CenterNet
from object_detection.detectors.centernet.keypoints import KeypointTask
from object_detection.detectors.centernet.legacy import CenterNetMetaArch
from object_detection.detectors.centernet.users_extractor import UsersCenterNetFeatures
from object_detection.detectors.common.builder import Builder, Preprocess, Request
from object_detection.detectors.common.builders import postprocessing
from object_detection.nn.detector import resize_and_normalize
from object_detection.nn.extractor import Extractor
from object_detection.nn.heads.cell_heads import CellHead, HeadShape
from object_detection.ops.nms import NonMaxSuppression
from object_detection.protos.center_net_pb2 import CenterNet as Config

_Heads = dict[str, HeadShape]


def build(config: Config, request: Request) -> CenterNetMetaArch:
    keypoints, keypoint_heads = build_keypoints.build(config)
    centers, center_heads = _centers(config, keypoints)
    boxes, box_heads = _boxes(config)
    masks, mask_heads = _masks(config)
    if boxes is None and not keypoints:
        raise InputError(
            "It predicts neither boxes nor keypoints.",
            place=PLACE,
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
        keypoints=keypoints,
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


def _centers(
    config: Config, keypoints: Sequence[KeypointTask]
) -> tuple[objects.CenterTask, _Heads]:
    given, place = config.object_center_params, f"{PLACE}.object_center_params"
    task = objects.CenterTask(
        loss=parts.class_loss(given, place),
        weight=given.object_center_loss_weight,
        min_overlap=given.min_box_overlap_iou,
        max_detections=given.max_box_predictions,
        peak_window=given.peak_max_pool_kernel_size,
        labeled_classes_only=given.use_labeled_classes,
        from_keypoints=_keypoint_centers(config, keypoints, f"{place}.keypoint_weights_for_center"),
    )
    bias = given.heatmap_bias_init
    head = parts.head(given, "center_head_params", place, config.num_classes, bias)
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
    given, place = config.object_detection_task, f"{PLACE}.object_detection_task"
    task = objects.BoxTask(
        parts.point_loss(given, place),
        scale_weight=given.task_loss_weight * given.scale_loss_weight,
        offset_weight=given.task_loss_weight * given.offset_loss_weight,
    )
    return task, {
        objects.SCALE: parts.head(given, "scale_head_params", place, 2),
        objects.OFFSET: parts.head(given, "offset_head_params", place, 2),
    }


def _masks(config: Config) -> tuple[objects.MaskTask | None, _Heads]:
    if not config.HasField("mask_estimation_task"):
        return None, {}
    given, place = config.mask_estimation_task, f"{PLACE}.mask_estimation_task"
    height, width = given.mask_height, given.mask_width
    loss = parts.class_loss(given, place)
    task = objects.MaskTask(loss, given.task_loss_weight, (height, width), given.score_threshold)
    head = parts.head(given, "mask_head_params", place, config.num_classes, given.heatmap_bias_init)
    return task, {objects.MASK: head}


def _suppression(config: Config) -> NonMaxSuppression | None:
    if not config.HasField("post_processing"):
        return None
    place = f"{PLACE}.post_processing.batch_non_max_suppression"
    return postprocessing.suppression(config.post_processing.batch_non_max_suppression, place)


BUILDER = Builder(build, preprocessor)
