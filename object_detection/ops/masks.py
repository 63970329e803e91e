"""Instance masks, between the frame of their box and that of the image."""

from __future__ import annotations

import tensorflow as tf

_SMALLEST_SIDE = 1e-4


def paste(
    box_masks: tf.Tensor,
    boxes: tf.Tensor,
    height: int | tf.Tensor,
    width: int | tf.Tensor,
    method: str = "bilinear",
) -> tf.Tensor:
    """Places `box_masks` [n, mh, mw] in their `boxes` ([n, 4], 0..1), giving [n, height, width].

    The result has the type of `box_masks` and is 0 outside each box. uint8 masks are not blended.
    """
    box_masks, boxes = tf.convert_to_tensor(box_masks), tf.cast(boxes, tf.float32)
    corners = boxes[:, :2]
    sides = tf.maximum(boxes[:, 2:] - corners, _SMALLEST_SIDE)
    image_in_box_frame = tf.concat([-corners / sides, (1 - corners) / sides], axis=1)
    # The op refuses an empty batch, so one blank mask always comes along.
    sources = tf.pad(tf.cast(box_masks, tf.float32), [[0, 1], [0, 0], [0, 0]])
    pasted = tf.image.crop_and_resize(
        sources[..., None],
        image_in_box_frame,
        box_indices=tf.range(tf.shape(boxes)[0]),
        crop_size=tf.stack([tf.cast(height, tf.int32), tf.cast(width, tf.int32)]),
        method="nearest" if box_masks.dtype == tf.uint8 else method,
    )
    return tf.cast(pasted[..., 0], box_masks.dtype)
