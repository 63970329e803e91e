"""Draws on batches of image tensors, eagerly or in a `tf.function`."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
import tensorflow as tf

from object_detection.compat.family_model import no_autograph
from object_detection.core.errors import InputError

# Takes a uint8 [H, W, 3] array and that image's arrays as keywords, and returns the drawing.
Painter = Callable[..., np.ndarray]

_OF_DETECTIONS = ("boxes", "classes", "scores", "keypoints", "keypoint_scores")


@no_autograph
def draw_batch(
    paint: Painter,
    images: tf.Tensor,
    arrays: Mapping[str, tf.Tensor | None],
    sizes: tf.Tensor | None,
    true_shapes: tf.Tensor | None,
) -> tf.Tensor:
    """uint8 [B, H, W, 3]. With `sizes` [B, 2], the unpadded images are resized to them first."""
    images = tf.convert_to_tensor(images)
    if images.dtype != tf.uint8 or images.shape.rank != 4:
        raise InputError(
            f"The images are {images.dtype.name} {images.shape}, not uint8 [B, H, W, channels].",
            fix="Pass pixels from 0 to 255, such as `features['original_image']`.",
        )
    given = {name: tf.convert_to_tensor(x) for name, x in arrays.items() if x is not None}
    if sizes is not None:
        given["size"] = tf.cast(sizes, tf.int32)
        if true_shapes is not None:
            given["true_shape"] = tf.cast(true_shapes, tf.int32)

    def painted(image: np.ndarray, *values: np.ndarray, names: list[str]) -> np.ndarray:
        rgb = image[..., :3] if image.shape[-1] >= 3 else np.repeat(image[..., :1], 3, axis=-1)
        return paint(rgb.copy(), **dict(zip(names, values, strict=True)))

    def one(rows: tuple[tf.Tensor, Mapping[str, tf.Tensor]]) -> tf.Tensor:
        image, own = rows[0], dict(rows[1])
        if (shape := own.pop("true_shape", None)) is not None:
            image = image[: shape[0], : shape[1]]
        if (size := own.pop("size", None)) is not None:
            image = tf.compat.v1.image.resize(image, size, "nearest", align_corners=True)
            if (masks := own.get("instance_masks")) is not None:
                own["instance_masks"] = masks[:, : size[0], : size[1]]
        drawn = tf.numpy_function(
            lambda *values: painted(*values, names=list(own)), [image, *own.values()], tf.uint8
        )
        return tf.ensure_shape(drawn, [None, None, 3])

    return tf.map_fn(one, (images, given), fn_output_signature=tf.uint8)


@no_autograph
def side_by_side(
    draw: Callable[..., tf.Tensor], eval_dict: Mapping[str, tf.Tensor], limits: Mapping[str, object]
) -> list[tf.Tensor]:
    """`draw` is `draw_bounding_boxes_on_image_tensors`. `limits` apply to the detections."""
    pictures = []
    for index in range(eval_dict["original_image"].shape[0]):
        image = {key: value[index : index + 1] for key, value in eval_dict.items()}
        frame = {
            "images": image["original_image"],
            "original_image_spatial_shape": image.get("original_image_spatial_shape"),
            "true_image_shape": image.get("true_image_shape"),
        }
        found = draw(
            **frame,
            **limits,
            **{name: image.get(f"detection_{name}") for name in _OF_DETECTIONS},
            instance_masks=image.get("detection_masks"),
        )
        classes = image["groundtruth_classes"]
        count = image.get("num_groundtruth_boxes", tf.shape(classes)[1:])
        points = image.get("groundtruth_keypoints")
        visible = image.get("groundtruth_keypoint_visibilities")
        truth = draw(
            **frame,
            boxes=image["groundtruth_boxes"],
            classes=classes,
            scores=tf.sequence_mask(count, tf.shape(classes)[1], tf.float32),
            instance_masks=image.get("groundtruth_instance_masks"),
            keypoints=points,
            keypoint_scores=None if visible is None else tf.cast(visible, tf.float32),
            max_boxes_to_draw=None,
            min_score_thresh=0.0,
        )
        pictures.append(tf.concat([found, truth], axis=2))
    return pictures
