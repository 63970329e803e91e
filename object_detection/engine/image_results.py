"""Takes a batch and its detections apart, into each image's results in its own pixels."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
import tensorflow as tf

from object_detection.core.types import Batch, Detections, GroundTruth
from object_detection.scoring import masks
from object_detection.scoring.types import Found, ImageResult, Objects

_Tensors = TypeVar("_Tensors", GroundTruth, Detections)


def unbatch(batch: Batch, detections: Detections, *, with_masks: bool) -> Iterator[ImageResult]:
    """Masks are costly, so they are left out unless `with_masks`."""
    groundtruth = batch.groundtruth
    if not with_masks:
        groundtruth, detections = groundtruth._replace(masks=None), detections._replace(masks=None)
    groundtruth, detections = _as_arrays(groundtruth), _as_arrays(detections)
    padded_size = np.array(batch.inputs.images.shape[1:3])
    true_sizes = batch.inputs.true_shapes.numpy()[:, :2]
    for index, (height, width) in enumerate(batch.original_sizes.numpy().tolist()):
        truth, labeled = _of_image(groundtruth, index), groundtruth.labeled_classes
        yield ImageResult(
            truth=_objects(truth, (height, width), true_sizes[index], padded_size),
            found=to_found(_of_image(detections, index), (height, width)),
            size=(height, width),
            name=_name(batch, index),
            labeled_classes=None if labeled is None else np.flatnonzero(labeled[index]) + 1,
            pixels=_unpadded_pixels(batch, index, true_sizes[index]),
        )


def to_found(detections: Detections, size: tuple[int, int]) -> Found:
    """One image's `detections`, as arrays without padding, in an image of `size` pixels."""
    # Broken weights give NaN, which can be neither ranked nor drawn.
    rows = np.isfinite(detections.boxes).all(axis=1) & np.isfinite(detections.scores)
    boxes, box_masks, points = detections.boxes[rows], detections.masks, detections.keypoints
    point_scores = detections.keypoint_scores
    return Found(
        boxes=boxes * np.tile(size, 2),
        classes=detections.classes[rows].astype(int) + 1,
        scores=detections.scores[rows],
        masks=None if box_masks is None else masks.paste(box_masks[rows], boxes, size),
        keypoints=None if points is None else points[rows] * size,
        keypoint_scores=None if point_scores is None else point_scores[rows],
    )


def _as_arrays(tensors: _Tensors) -> _Tensors:
    return tf.nest.map_structure(lambda field: None if field is None else field.numpy(), tensors)


def _of_image(arrays: _Tensors, index: int) -> _Tensors:
    count = int(arrays.count[index])
    return tf.nest.map_structure(
        lambda field: field if field is None or field.ndim == 1 else field[index, :count], arrays
    )


def _objects(
    truth: GroundTruth, size: tuple[int, int], true_size: np.ndarray, padded_size: np.ndarray
) -> Objects:
    scale = padded_size / true_size * size
    encoded = None
    if truth.masks is not None:
        height, width = np.round(true_size / padded_size * truth.masks.shape[1:]).astype(int)
        encoded = masks.encode(masks.stretch(mask[:height, :width], size) for mask in truth.masks)
    objects = Objects(
        boxes=truth.boxes * np.tile(scale, 2),
        classes=truth.classes.argmax(axis=1) + 1,
        is_crowd=truth.is_crowd,
        difficult=truth.difficult,
        group_of=truth.group_of,
        area=truth.area,
        masks=encoded,
        keypoints=_labelled_points(truth) * scale if truth.keypoints is not None else None,
    )
    return objects.take(np.flatnonzero(truth.classes.any(axis=1)))


def _labelled_points(truth: GroundTruth) -> Any:
    if truth.keypoint_visibilities is None:
        return truth.keypoints
    return np.where(truth.keypoint_visibilities[..., None], truth.keypoints, np.nan)


def _name(batch: Batch, index: int) -> str:
    if batch.source_ids is None:
        return ""
    return batch.source_ids.numpy()[index].decode(errors="replace")


def _unpadded_pixels(batch: Batch, index: int, true_size: np.ndarray) -> Any:
    images = batch.original_images
    if images is None:
        return None
    height, width = true_size
    return lambda: images[index].numpy()[:height, :width, :3]
