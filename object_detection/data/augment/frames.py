"""The three ways to reframe a sample, of which all crops, pads and scalings are made.

Corners and sizes are int32 [2] in pixels, y first.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

import tensorflow as tf

from object_detection.core.types import Instances, Sample
from object_detection.data.augment.draws import only_if
from object_detection.ops.resize import RESIZE_OPS


def size_of(sample: Sample) -> tf.Tensor:
    return tf.shape(sample.image)[:2]


def to_float(pixels: tf.Tensor) -> tf.Tensor:
    return tf.cast(pixels, tf.float32)


def to_size(pixels: tf.Tensor) -> tf.Tensor:
    """Rounds a size down, but to no less than 1."""
    return tf.maximum(tf.cast(pixels, tf.int32), 1)


def crop(
    sample: Sample,
    corner: tf.Tensor,
    size: tf.Tensor,
    *,
    min_overlap: float | tf.Tensor = 0.0,
    clip: bool | tf.Tensor = True,
) -> Sample:
    """Cuts out a window that lies inside the image.

    It keeps the objects that reach into the window with at least `min_overlap` of their area.
    With `clip`, boxes end at its border, and keypoints beyond that become unlabelled.
    """
    part = window(sample, corner, size)
    return part._replace(instances=in_view(part.instances, min_overlap, clip))


def window(sample: Sample, corner: tf.Tensor, size: tf.Tensor) -> Sample:
    """Like `crop`, but every object stays whole, however far outside it lies."""
    found = moved(sample.instances, to_float(size_of(sample)), -to_float(corner), to_float(size))
    image = tf.slice(sample.image, tf.pad(corner, [[0, 1]]), tf.concat([size, [-1]], 0))
    found = found.mapped(
        masks=lambda masks: tf.slice(masks, tf.pad(corner, [[1, 0]]), tf.concat([[-1], size], 0))
    )
    image = tf.ensure_shape(image, [None, None, sample.image.shape[2]])
    return sample._replace(image=image, instances=found)


def pad(
    sample: Sample,
    corner: tf.Tensor,
    size: tf.Tensor,
    colour: Sequence[float] | tf.Tensor | int | None,
) -> Sample:
    """Puts the image at `corner` of a canvas of `size`, which has `colour`, or is black.

    One number is a grey, in every channel.
    """
    found = padded_objects(sample, corner, size)
    image, channels = sample.image, sample.image.shape[2]
    margins = tf.pad(_margins(sample, corner, size), [[0, 1], [0, 0]])
    if colour is None or isinstance(colour, int):
        image = tf.pad(image, margins, constant_values=colour or 0)
    else:
        fill = tf.concat([colour, tf.zeros(channels)], 0)[:channels]
        fill = tf.saturate_cast(tf.round(fill), tf.uint8) if image.dtype == tf.uint8 else fill
        image = tf.pad(image - fill, margins) + fill  # In uint8 this wraps around, and back.
    return sample._replace(image=tf.ensure_shape(image, [None, None, channels]), instances=found)


def padded_objects(sample: Sample, corner: tf.Tensor, size: tf.Tensor) -> Instances:
    """The objects of `pad`'s result."""
    found = moved(sample.instances, to_float(size_of(sample)), to_float(corner), to_float(size))
    margins = tf.pad(_margins(sample, corner, size), [[1, 0], [0, 0]])
    return found.mapped(masks=lambda masks: tf.pad(masks, margins))


def _margins(sample: Sample, corner: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    return tf.stack([corner, size - size_of(sample) - corner], axis=1)


def rescale(
    sample: Sample, size: tf.Tensor, method: str = "bilinear", align_corners: bool = True
) -> Sample:
    """Resizes the image, which becomes float32, and the masks."""
    resized = _resized(sample, size, method, align_corners=align_corners)
    return resized._replace(image=to_float(resized.image))


def resampled(sample: Sample, size: tf.Tensor) -> Sample:
    """Resizes so that the image's edges stay its edges. It keeps its dtype."""

    def changed() -> Sample:
        resized = _resized(sample, size, "bilinear", half_pixel_centers=True)
        return resized._replace(image=in_dtype_of(resized.image, sample.image))

    return only_if(tf.reduce_any(size != size_of(sample)), changed, sample)


def _resized(sample: Sample, size: tf.Tensor, method: str, **alignment: bool) -> Sample:
    image = RESIZE_OPS[method](images=sample.image[None], size=size, **alignment)[0]
    nearest = functools.partial(RESIZE_OPS["nearest"], size=size, **alignment)
    found = sample.instances.mapped(masks=lambda masks: nearest(images=masks[..., None])[..., 0])
    return sample._replace(image=image, instances=found)


def in_dtype_of(values: tf.Tensor, image: tf.Tensor) -> tf.Tensor:
    """Float `values` within the range of `image`, in its dtype."""
    return tf.cast(values + 0.5, tf.uint8) if image.dtype == tf.uint8 else values


def joined(parts: Sequence[Instances]) -> Instances:
    """The objects of all `parts`, whose masks have one size."""
    return tf.nest.map_structure(
        lambda *fields: None if fields[0] is None else tf.concat(fields, 0), *parts
    )


def in_view(
    found: Instances, min_overlap: float | tf.Tensor = 0.0, clip: bool | tf.Tensor = True
) -> Instances:
    """The objects that reach into 0..1, as `crop` describes."""
    clipped = tf.clip_by_value(found.boxes, 0.0, 1.0)
    inside = _areas(clipped)
    keep = (inside > 0) & (inside >= min_overlap * _areas(found.boxes))
    found = found._replace(boxes=tf.where(clip, clipped, found.boxes))
    return without_outer_keypoints(found, clip).select(keep)


def without_outer_keypoints(found: Instances, enabled: bool | tf.Tensor = True) -> Instances:
    """Makes the keypoints outside 0..1 unlabelled."""
    if found.keypoints is None:
        return found
    lost = tf.reduce_any((found.keypoints < 0) | (found.keypoints > 1), axis=2) & enabled
    return found._replace(
        keypoints=tf.where(lost[..., None], float("nan"), found.keypoints),
        keypoint_visibilities=found.keypoint_visibilities & ~lost,
    )


def _areas(boxes: tf.Tensor) -> tf.Tensor:
    return tf.reduce_prod(boxes[:, 2:] - boxes[:, :2], axis=1)


def moved(found: Instances, before: tf.Tensor, shift: tf.Tensor, after: tf.Tensor) -> Instances:
    """Coordinates in an image of size `before` that is moved by `shift` in one of size `after`."""

    def move(points: tf.Tensor) -> tf.Tensor:
        return (points * before + shift) / after

    found = found._replace(boxes=tf.reshape(move(tf.reshape(found.boxes, [-1, 2])), [-1, 4]))
    return found.mapped(keypoints=move)
