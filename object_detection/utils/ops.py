"""Tensor operations for a model's outputs."""

from __future__ import annotations

# Scripts replace this module's `tf` with `tf.compat.v1`, so only annotations may use it.
import tensorflow as tf

from object_detection.compat.users_code import bfloat16_to_float32_nested
from object_detection.ops import masks

__all__ = ["bfloat16_to_float32_nested", "reframe_box_masks_to_image_masks"]


def reframe_box_masks_to_image_masks(
    box_masks: tf.Tensor,
    boxes: tf.Tensor,
    image_height: int | tf.Tensor,
    image_width: int | tf.Tensor,
    resize_method: str = "bilinear",
) -> tf.Tensor:
    """Places `box_masks` [n, mh, mw] in their `boxes` ([n, 4], 0..1), giving [n, height, width].

    The result keeps the type of `box_masks`, is 0 outside each box, and is not thresholded.
    """
    return masks.paste(box_masks, boxes, image_height, image_width, resize_method)
