"""Internal: the tensors that flow from records to metrics.

Everywhere here, a box is `[ymin, xmin, ymax, xmax]`, a point is `(y, x)`, both run from 0 to 1,
and classes count from 0. Tensors are float32 unless stated. B is the batch size, N the padded
number of objects, C the number of classes, K of keypoints and D of detections.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf


class Instances(NamedTuple):
    """The n objects of one image, relative to that image. Every field has one row an object."""

    boxes: tf.Tensor  # [n, 4]
    classes: tf.Tensor  # int32 [n]
    weights: tf.Tensor  # [n]
    is_crowd: tf.Tensor  # bool [n]
    difficult: tf.Tensor  # bool [n]
    group_of: tf.Tensor  # bool [n]
    area: tf.Tensor  # [n], in pixels as recorded, or 0
    class_scores: tf.Tensor | None = None  # [n, C], soft labels
    masks: tf.Tensor | None = None  # uint8 [n, height, width], 0 or 1
    mask_weights: tf.Tensor | None = None  # [n]
    keypoints: tf.Tensor | None = None  # [n, K, 2], NaN where unlabelled
    keypoint_visibilities: tf.Tensor | None = None  # bool [n, K]
    keypoint_depths: tf.Tensor | None = None  # [n, K]
    keypoint_depth_weights: tf.Tensor | None = None  # [n, K]

    def select(self, keep: tf.Tensor) -> Instances:
        """The objects where `keep` (bool [n]) holds."""
        return self.gather(tf.where(keep)[:, 0])

    def gather(self, rows: tf.Tensor) -> Instances:
        """The objects numbered `rows`, in that order."""
        return Instances(*(None if field is None else tf.gather(field, rows) for field in self))

    def mapped(self, **changes: Callable[[tf.Tensor], tf.Tensor]) -> Instances:
        """With each function applied to the field of its name, if the objects have that field."""
        present = [name for name in changes if getattr(self, name) is not None]
        return self._replace(**{name: changes[name](getattr(self, name)) for name in present})


class ImageLabels(NamedTuple):
    """What a record says of its whole image. Each field is multi-hot: [C], or [B, C] in a batch."""

    present: tf.Tensor
    absent: tf.Tensor  # Checked, and not in the image.
    not_exhaustive: tf.Tensor  # In the image, but not every object has a box.


class Sample(NamedTuple):
    """One decoded record."""

    image: tf.Tensor  # [height, width, channels], RGB in 0..255, uint8 or float32
    instances: Instances
    source_id: tf.Tensor  # string []
    filename: tf.Tensor | None = None  # string []
    image_labels: ImageLabels | None = None


class GroundTruth(NamedTuple):
    """The objects of a batch, relative to the padded model input.

    Rows past `count` are zeros, and N is at least 1.
    """

    boxes: tf.Tensor  # [B, N, 4]
    classes: tf.Tensor  # [B, N, C], one-hot or soft, with no background column
    weights: tf.Tensor  # [B, N]
    count: tf.Tensor  # int32 [B]
    confidences: tf.Tensor | None = None  # [B, N, C]
    masks: tf.Tensor | None = None  # [B, N, H, W], 0 or 1, uint8 or float32
    mask_weights: tf.Tensor | None = None  # [B, N]
    keypoints: tf.Tensor | None = None  # [B, N, K, 2], NaN where unlabelled
    keypoint_visibilities: tf.Tensor | None = None  # bool [B, N, K]
    keypoint_weights: tf.Tensor | None = None  # [B, N, K]
    is_crowd: tf.Tensor | None = None  # bool [B, N]
    difficult: tf.Tensor | None = None  # bool [B, N]
    group_of: tf.Tensor | None = None  # bool [B, N]
    area: tf.Tensor | None = None  # [B, N], in pixels as recorded, or 0
    labeled_classes: tf.Tensor | None = None  # [B, C], 1 where a class was annotated
    keypoint_depths: tf.Tensor | None = None  # [B, N, K]
    keypoint_depth_weights: tf.Tensor | None = None  # [B, N, K]

    @property
    def valid(self) -> tf.Tensor:
        """bool [B, N]: the rows that are not padding."""
        return tf.range(tf.shape(self.boxes)[1]) < self.count[:, None]

    def trimmed(self) -> GroundTruth:
        """Without the rows that are padding in every image. Faster, but N is no longer static."""
        rows = tf.maximum(tf.reduce_max(self.count), 1)
        per_object = {
            name: value[:, :rows]
            for name, value in self._asdict().items()
            if value is not None and name != "count" and not name.endswith("_classes")
        }
        return self._replace(**per_object)


class Inputs(NamedTuple):
    """Images as a network takes them."""

    images: tf.Tensor  # [B, H, W, channels], resized, normalised and padded
    true_shapes: tf.Tensor  # int32 [B, 3], the size of each before padding


class Batch(NamedTuple):
    """What one step of training or evaluation reads."""

    inputs: Inputs
    groundtruth: GroundTruth
    original_sizes: tf.Tensor  # int32 [B, 2], height and width as decoded
    source_ids: tf.Tensor | None = None  # string [B]
    original_images: tf.Tensor | None = None  # uint8 [B, H, W, 3], resized but not normalised
    filenames: tf.Tensor | None = None  # string [B]
    original_masks: tf.Tensor | None = None  # uint8 [B, N, h, w] as decoded, padded to the largest
    original_additional_channels: tf.Tensor | None = None  # uint8 [B, H, W, channels - 3]
    image_labels: ImageLabels | None = None


class Detections(NamedTuple):
    """What a detector found, best first, relative to the unpadded image, then rows of zeros."""

    boxes: tf.Tensor  # [B, D, 4]
    scores: tf.Tensor  # [B, D]
    classes: tf.Tensor  # int32 [B, D]
    count: tf.Tensor  # int32 [B]
    multiclass_scores: tf.Tensor | None = None  # [B, D, C], or C + 1 with a background column
    anchor_indices: tf.Tensor | None = None  # int32 [B, D], into `raw_boxes`
    raw_boxes: tf.Tensor | None = None  # [B, A, 4], before suppression
    raw_scores: tf.Tensor | None = None  # [B, A, C] or [B, A, C + 1]
    masks: tf.Tensor | None = None  # [B, D, mh, mw], probabilities inside each box
    keypoints: tf.Tensor | None = None  # [B, D, K, 2]
    keypoint_scores: tf.Tensor | None = None  # [B, D, K]
    keypoint_depths: tf.Tensor | None = None  # [B, D, K]
    strided_boxes: tf.Tensor | None = None  # [B, D, 4], in cells of the output grid
