"""Takes a batch and its detections apart, into each image's results in its own pixels."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np
import tensorflow as tf

from object_detection.core.types import Batch, Detections, GroundTruth
from object_detection.engine import tiles
from object_detection.ops.tiles import Tiling
from object_detection.scoring import masks, relative
from object_detection.scoring.types import Found, ImageResult, Objects, Rle

_Tensors = TypeVar("_Tensors", GroundTruth, Detections)


def unbatch(batch: Batch, detections: Detections, *, with_masks: bool) -> Iterator[ImageResult]:
    """Masks are costly, so they are left out unless `with_masks`."""
    each = by_image(detections if with_masks else detections._replace(masks=None))
    found = map(to_found, each, map(tuple, batch.original_sizes.numpy().tolist()))
    return beside_truth(batch, found, with_masks=with_masks)


def unbatch_tiled(
    batch: Batch, by_tile: Iterator[Detections], tiling: Tiling, *, with_masks: bool
) -> Iterator[ImageResult]:
    """The whole images of `batch`. Each takes its tiles' detections from `by_tile`, merged."""

    def merged(size: tuple[int, int]) -> Found:
        own = (next(by_tile) for _ in tiling.windows(size))
        own = (tile if with_masks else tile._replace(masks=None) for tile in own)
        return tiles.merge([to_found(tile, tiling.size) for tile in own], tiling, size)

    found = map(merged, map(tuple, batch.original_sizes.numpy().tolist()))
    return beside_truth(batch, found, with_masks=with_masks)


def by_image(detections: Detections) -> Iterator[Detections]:
    """Each image's own, as arrays without padding."""
    arrays = _as_arrays(detections)
    return (_of_image(arrays, index) for index in range(len(arrays.count)))


def beside_truth(
    batch: Batch, found: Iterator[Found], *, with_masks: bool
) -> Iterator[ImageResult]:
    """Puts each image of `batch` with the next of `found`."""
    groundtruth = _as_arrays(batch.groundtruth._replace(masks=None))
    padded_size = np.array(batch.inputs.images.shape[1:3])
    filled_shares = batch.inputs.true_shapes.numpy()[:, :2] / padded_size
    for index, (height, width) in enumerate(batch.original_sizes.numpy().tolist()):
        size, filled = (height, width), filled_shares[index]
        truth = _of_image(groundtruth, index)
        encoded = _true_masks(batch, index, size, filled) if with_masks else None
        yield ImageResult(
            truth=_objects(truth, encoded, size / filled),
            found=next(found),
            size=size,
            name=_name(batch, index),
            labeled_classes=_labeled_classes(batch, index, truth),
            pixels=_pixels(batch, index, filled),
        )


def to_found(detections: Detections, size: tuple[int, int]) -> Found:
    """One image's `detections`, as arrays without padding, in an image of `size` pixels."""
    further = detections.masks, detections.keypoints, detections.keypoint_scores
    return relative.in_pixels(
        size, detections.boxes, detections.scores, detections.classes, *further
    )


def without_classes(image: ImageResult) -> ImageResult:
    """Puts every object and detection in class 1."""
    truth = image.truth._replace(classes=np.ones_like(image.truth.classes))
    found = image.found._replace(classes=np.ones_like(image.found.classes))
    return image._replace(truth=truth, found=found, labeled_classes=None)


def of_classes(image: ImageResult, ids: Iterable[int]) -> ImageResult:
    """Keeps the detections of these ids."""
    rows = np.flatnonzero(np.isin(image.found.classes, list(ids)))
    return image._replace(found=image.found.take(rows))


def _as_arrays(tensors: _Tensors) -> _Tensors:
    return tf.nest.map_structure(lambda field: None if field is None else field.numpy(), tensors)


def _of_image(arrays: _Tensors, index: int) -> _Tensors:
    count = int(arrays.count[index])
    return tf.nest.map_structure(
        lambda field: field if field is None or field.ndim == 1 else field[index, :count], arrays
    )


def _objects(truth: GroundTruth, encoded: list[Rle] | None, scale: np.ndarray) -> Objects:
    points = truth.keypoints
    if points is not None and truth.keypoint_visibilities is not None:
        points = np.where(truth.keypoint_visibilities[..., None], points, np.nan)
    objects = Objects(
        boxes=truth.boxes * np.tile(scale, 2),
        classes=truth.classes.argmax(axis=1) + 1,
        is_crowd=truth.is_crowd,
        difficult=truth.difficult,
        group_of=truth.group_of,
        area=truth.area,
        masks=encoded,
        keypoints=None if points is None else points * scale,
        lacks_mask=None if truth.mask_weights is None else truth.mask_weights == 0,
    )
    # An id that the model does not have leaves a row of zeros.
    return objects.take(np.flatnonzero(truth.classes.any(axis=1)))


def _labeled_classes(batch: Batch, index: int, truth: GroundTruth) -> np.ndarray | None:
    """The ids of the classes whose objects are all labelled in this image, if that is known."""
    if batch.groundtruth.labeled_classes is not None:
        listed = [batch.groundtruth.labeled_classes]
    elif batch.image_labels is not None:
        listed = [batch.image_labels.present, batch.image_labels.absent]
    else:
        return None
    rows = [*(labels.numpy()[index] for labels in listed), *truth.classes]
    return np.flatnonzero(np.any(rows, axis=0)) + 1


def _true_masks(
    batch: Batch, index: int, size: tuple[int, int], filled: np.ndarray
) -> list[Rle] | None:
    count = batch.groundtruth.count[index]
    if batch.original_masks is not None:
        return masks.encode(batch.original_masks[index, :count, : size[0], : size[1]].numpy())
    if batch.groundtruth.masks is None:
        return None
    resized = batch.groundtruth.masks[index, :count].numpy()
    return masks.encode(masks.stretch(_unpadded(mask, filled), size) for mask in resized)


def _unpadded(image: np.ndarray, filled: np.ndarray) -> np.ndarray:
    height, width = np.round(filled * image.shape[:2]).astype(int)
    return image[:height, :width]


def _name(batch: Batch, index: int) -> str:
    name, source_id = (
        b"" if each is None else each.numpy()[index] for each in (batch.filenames, batch.source_ids)
    )
    # Our source ids have the folders that tell namesakes apart.
    has_folders = source_id.endswith(b"/" + name)
    return (source_id if has_folders else name or source_id).decode(errors="replace")


def _pixels(batch: Batch, index: int, filled: np.ndarray) -> Callable[[], np.ndarray] | None:
    images = batch.original_images
    return None if images is None else lambda: _unpadded(images[index].numpy(), filled)[..., :3]
