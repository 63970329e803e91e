"""RoI pooling by `crop_and_resize`: resamples feature maps and masks inside boxes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import tensorflow as tf

from object_detection.ops import boxes as box_ops

_PRETRAINING_SIDE = 224.0
# Rounding can put the last sample of a box on the border just outside it, where it reads 0.
_ALMOST_ONE = 1 - 1e-6


def crop(
    images: tf.Tensor, boxes: tf.Tensor, sources: tf.Tensor, size: tuple[int, int]
) -> tf.Tensor:
    """Cuts `boxes` [n, 4] from `images[sources]`, of [B, h, w, c]: float32 [n, *size, c].

    0 and 1 are the centres of the first and last cells, and the outer samples lie on a box's edges.
    """
    boxes = tf.minimum(boxes, _ALMOST_ONE)
    return tf.image.crop_and_resize(tf.cast(images, tf.float32), boxes, sources, size)


def pyramid_levels(boxes: tf.Tensor, num_levels: int) -> tf.Tensor:
    """The level, int32 [...], for `boxes` [..., 4] in pixels (arXiv:1612.03144, equation 1).

    A box of 224 pixels gets the last level but one, and each halving the next finer level.
    """
    octaves = tf.math.log(tf.sqrt(box_ops.area(boxes)) / _PRETRAINING_SIDE) / tf.math.log(2.0)
    levels = tf.clip_by_value(tf.floor(octaves) + (num_levels - 2), 0, num_levels - 1)
    return tf.cast(tf.where(tf.math.is_nan(levels), 0.0, levels), tf.int32)


def crop_regions(
    maps: Sequence[tf.Tensor],
    boxes: tf.Tensor,
    image_size: tf.Tensor,
    side: int,
    pool: Callable[[tf.Tensor], tf.Tensor] = lambda crops: crops,
) -> tf.Tensor:
    """Crops each of `boxes` [B, P, 4], in 0..1, from the level that suits it: [B·P, side, side, c].

    `maps` run from fine to coarse, and `image_size` [2] is in pixels. The result has their type.
    `pool` shrinks the crops before they are put in order, which copies them.
    """
    sources = tf.range(tf.shape(boxes)[0] * tf.shape(boxes)[1]) // tf.shape(boxes)[1]
    boxes = tf.reshape(boxes, [-1, 4])

    def pooled(x: tf.Tensor, boxes: tf.Tensor, sources: tf.Tensor) -> tf.Tensor:
        return pool(tf.cast(crop(x, boxes, sources, (side, side)), x.dtype))

    if len(maps) == 1:
        return pooled(maps[0], boxes, sources)
    levels = pyramid_levels(box_ops.scale(boxes, image_size), len(maps))
    # TensorFlow.js has no `dynamic_partition`. Every level crops the first box, so none is empty.
    count = tf.size(levels)
    is_taken = tf.equal(tf.range(len(maps))[:, None], levels) | tf.equal(tf.range(count), 0)
    groups = (tf.where(row)[:, 0] for row in tf.unstack(is_taken, len(maps)))
    crops = [
        pooled(x, tf.gather(boxes, rows), tf.gather(sources, rows))
        for x, rows in zip(maps, groups, strict=True)
    ]
    places = tf.cumsum(tf.reshape(tf.cast(is_taken, tf.int32), [-1])) - 1
    return tf.gather(tf.concat(crops, 0), tf.gather(places, levels * count + tf.range(count)))
