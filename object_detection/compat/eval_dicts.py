"""A batch's detections and ground truth in one dict of tensors, for the evaluator classes."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import tensorflow as tf

from object_detection.compat.batches import HASH_KEY, Tensors
from object_detection.compat.family_model import no_autograph
from object_detection.core.errors import InputError
from object_detection.core.standard_fields import DetectionResultFields as Found
from object_detection.core.standard_fields import InputDataFields as Keys
from object_detection.ops import masks as mask_ops

_MULTI_HOT = (
    Keys.groundtruth_labeled_classes,
    Keys.groundtruth_verified_neg_classes,
    Keys.groundtruth_not_exhaustive_classes,
)


class Frames:
    """The sizes of a batch's images: padded, without the padding, and as decoded."""

    def __init__(
        self, images: tf.Tensor, original_sizes: tf.Tensor | None, true_shapes: tf.Tensor | None
    ) -> None:
        shape = tf.shape(images)
        whole = tf.tile(shape[None, 1:], [shape[0], 1])
        self.images = images
        self.true_shapes = whole if true_shapes is None else tf.cast(true_shapes, tf.int32)
        self.sizes = whole[:, :2] if original_sizes is None else tf.cast(original_sizes, tf.int32)
        # [B, 2]: the share of each padded image that is not padding.
        self.filled = tf.cast(self.true_shapes[:, :2] / whole[:, :2], tf.float32)

    def masks(self, one_image: Callable[..., tf.Tensor], *batches: tf.Tensor) -> tf.Tensor:
        """Stacks `one_image(size, *rows)`, each [n, height, width], as uint8, padded alike."""
        largest = tf.reduce_max(self.sizes, axis=0)

        def padded(rows: tuple[tf.Tensor, ...]) -> tf.Tensor:
            extra = largest - rows[0]
            binary = tf.cast(one_image(*rows) > 0.5, tf.uint8)
            return tf.pad(binary, [[0, 0], [0, extra[0]], [0, extra[1]]])

        return tf.map_fn(padded, (self.sizes, *batches), fn_output_signature=tf.uint8)


@no_autograph
def of_batch(
    detections: Mapping[str, tf.Tensor],
    labels: Mapping[str, tf.Tensor],
    features: Mapping[str, tf.Tensor],
) -> Tensors:
    """From a batch as `inputs` gives it: in pixels of the decoded images, with ids from 1."""
    frames = Frames(
        features.get(Keys.original_image, features[Keys.image]),
        features.get(Keys.original_image_spatial_shape),
        features.get(Keys.true_image_shape),
    )
    truth = {key: tf.convert_to_tensor(value) for key, value in labels.items()}
    truth |= {key: tf.pad(truth[key], [[0, 0], [1, 0]]) for key in _MULTI_HOT if key in truth}
    one_hot, count = truth[Keys.groundtruth_classes], _count(truth, None)
    # An object whose id the model does not have gets 0, which no evaluator scores.
    is_object = tf.sequence_mask(count, tf.shape(one_hot)[1])
    is_unknown = is_object & tf.reduce_all(one_hot == 0, axis=2)
    truth[Keys.groundtruth_classes] = tf.argmax(one_hot, 2) + tf.cast(~is_unknown, tf.int64)
    classless = Found.detection_classes not in detections
    return combine(frames, features[HASH_KEY], detections, truth, classless, in_pixels=True)


@no_autograph
def combine(
    frames: Frames,
    keys: tf.Tensor,
    detections: Mapping[str, tf.Tensor],
    truth: Mapping[str, tf.Tensor] | None,
    classless: bool,
    in_pixels: bool,
    count: tf.Tensor | None = None,
    first_id: int = 1,
) -> Tensors:
    """`truth` has class ids, and is relative to the padded images. The result is not."""
    scale = tf.cast(frames.sizes if in_pixels else tf.ones_like(frames.sizes), tf.float32)
    combined = {
        Keys.original_image: frames.images,
        Keys.key: keys,
        Keys.original_image_spatial_shape: frames.sizes,
        Keys.true_image_shape: frames.true_shapes,
        **_found(detections, frames, scale, None if classless else first_id),
    }
    if not truth:
        return combined
    combined |= {**truth, Keys.num_groundtruth_boxes: _count(truth, count)}
    combined |= _scaled(truth, "groundtruth", scale / frames.filled)
    if classless:
        combined[Keys.groundtruth_classes] = tf.ones_like(truth[Keys.groundtruth_classes], tf.int64)
    if (masks := truth.get(Keys.groundtruth_instance_masks)) is not None:
        combined[Keys.groundtruth_instance_masks] = frames.masks(
            _stretched, tf.convert_to_tensor(masks), frames.true_shapes
        )
    return combined


def _found(
    detections: Mapping[str, tf.Tensor], frames: Frames, scale: tf.Tensor, first_id: int | None
) -> Tensors:
    scores = detections[Found.detection_scores]
    if first_id is None:
        classes = tf.ones_like(scores, tf.int64)
    else:
        classes = tf.cast(detections[Found.detection_classes], tf.int64) + first_id
    found = _scaled(detections, "detection", scale) | {
        Found.detection_classes: classes,
        Found.detection_scores: scores,
        Found.num_detections: tf.cast(detections[Found.num_detections], tf.int32),
    }
    if Found.detection_keypoint_scores in detections:
        found[Found.detection_keypoint_scores] = detections[Found.detection_keypoint_scores]
    elif Found.detection_keypoints in found:
        points = found[Found.detection_keypoints]
        found[Found.detection_keypoint_scores] = tf.ones_like(points[..., 0])
    if Found.detection_masks in detections:
        found[Found.detection_masks] = frames.masks(
            lambda size, masks, boxes: mask_ops.paste(masks, boxes, size[0], size[1]),
            tf.cast(detections[Found.detection_masks], tf.float32),
            tf.convert_to_tensor(detections[Found.detection_boxes]),
        )
    return found


def _scaled(tensors: Mapping[str, tf.Tensor], prefix: str, scale: tf.Tensor) -> Tensors:
    """The boxes and any keypoints, times each image's `scale` [B, 2]."""
    factors = {
        f"{prefix}_boxes": tf.tile(scale, [1, 2])[:, None],
        f"{prefix}_keypoints": scale[:, None, None],
    }
    return {key: factor * tensors[key] for key, factor in factors.items() if key in tensors}


def _stretched(size: tf.Tensor, masks: tf.Tensor, true_shape: tf.Tensor) -> tf.Tensor:
    """The unpadded part of `masks` [n, H, W] at `size`, by nearest neighbour, corner on corner."""
    for axis in (0, 1):
        last = tf.cast(true_shape[axis] - 1, tf.float64)
        cells = tf.linspace(tf.zeros_like(last), last, size[axis])
        masks = tf.gather(masks, tf.cast(cells + 0.5, tf.int32), axis=axis + 1)
    return tf.cast(masks, tf.float32)


def _count(truth: Mapping[str, tf.Tensor], otherwise: tf.Tensor | None) -> tf.Tensor:
    count = truth.get(Keys.num_groundtruth_boxes, otherwise)
    if count is None:
        raise InputError(
            "The ground truth does not say which of its rows are padding.",
            fix=f"Give it `{Keys.num_groundtruth_boxes}`, with one count an image.",
        )
    return count
