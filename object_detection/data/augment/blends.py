"""Steps that make one sample of several. The result has the names of the first."""

from __future__ import annotations

from collections.abc import Sequence

import tensorflow as tf

from object_detection.core.types import ImageLabels, Instances, Sample
from object_detection.data.augment import affine, frames
from object_detection.data.augment.draws import Draws
from object_detection.data.augment.frames import size_of, to_float, to_size

_QUARTERS = ((0, 0), (0, 1), (1, 0), (1, 1))
_SPLITS = (0.25, 0.75)


def mosaic(samples: Sequence[Sample], draws: Draws, *, zoom: affine.Zoom) -> Sample:
    """Splits the result at a random point, and fills each part from one of four `samples`."""
    size = tf.maximum(zoom.result_size(samples[0]), 2)
    split = to_size(to_float(size) * draws.uniform(*_SPLITS, [2]))
    images, objects = [], []
    for sample, quarter in zip(samples, _QUARTERS, strict=True):
        is_far = tf.cast(quarter, tf.bool)
        extent = tf.where(is_far, size - split, split)
        drawn = zoom.drawn_size(sample, size, draws)
        # An image that is too large shows a random part, and one too small lies anywhere inside.
        corner = tf.round((to_float(extent) - drawn) * draws.uniform(shape=[2]))
        part = affine.view(sample, corner, drawn, extent, zoom.min_overlap)
        images.append(part.image)
        objects.append(frames.padded_objects(part, split * quarter, size))
    image = tf.concat([tf.concat(images[:2], axis=1), tf.concat(images[2:], axis=1)], axis=0)
    return _made_of(samples, image, objects)


def mixup(samples: Sequence[Sample], draws: Draws, *, weights: tuple[float, float]) -> Sample:
    """Stretches the second of `samples` over the first. All objects count in full."""
    first, second = samples[0], frames.resampled(samples[1], size_of(samples[0]))
    weight = draws.uniform(*weights)
    image = weight * to_float(first.image) + (1 - weight) * to_float(second.image)
    return _made_of(
        samples, frames.in_dtype_of(image, first.image), [first.instances, second.instances]
    )


def _made_of(samples: Sequence[Sample], image: tf.Tensor, objects: Sequence[Instances]) -> Sample:
    labels = None
    if samples[0].image_labels is not None:
        present, absent, partly = zip(
            *(sample.image_labels or () for sample in samples), strict=True
        )
        # A class is fully annotated only if it is so in every part.
        labels = ImageLabels(
            tf.reduce_min(present, 0), tf.reduce_min(absent, 0), tf.reduce_max(partly, 0)
        )
    return samples[0]._replace(image=image, instances=frames.joined(objects), image_labels=labels)
