"""Draws boxes, labels, masks and keypoints, in place.

Boxes are `[ymin, xmin, ymax, xmax]` and points `(y, x)`. Functions whose name ends in `_array`
take a uint8 [H, W, 3] array, and most others a PIL image. Those for tensors return new ones.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from object_detection.core import files
from object_detection.core.arguments import require_path
from object_detection.drawing import arguments, detections, shapes
from object_detection.drawing.colors import STANDARD_COLORS, Color

if TYPE_CHECKING:
    import tensorflow as tf

__all__ = [
    "STANDARD_COLORS",
    "draw_bounding_box_on_image",
    "draw_bounding_box_on_image_array",
    "draw_bounding_boxes_on_image",
    "draw_bounding_boxes_on_image_array",
    "draw_bounding_boxes_on_image_tensors",
    "draw_keypoints_on_image",
    "draw_keypoints_on_image_array",
    "draw_mask_on_image_array",
    "draw_side_by_side_evaluation_image",
    "encode_image_array_as_png_str",
    "save_image_array_as_png",
    "visualize_boxes_and_labels_on_image_array",
]

_TRACK_COLOR_STRIDE = 13  # Neighbouring colours are alike, and so are neighbouring track ids.


def visualize_boxes_and_labels_on_image_array(
    image: np.ndarray,
    boxes: np.ndarray,
    classes: Sequence[int] | np.ndarray,
    scores: np.ndarray | None,
    category_index: Mapping[int, Mapping[str, object]],
    instance_masks: np.ndarray | None = None,
    instance_boundaries: np.ndarray | None = None,
    keypoints: np.ndarray | None = None,
    keypoint_scores: np.ndarray | None = None,
    keypoint_edges: shapes.Edges | None = None,
    track_ids: np.ndarray | None = None,
    use_normalized_coordinates: bool = False,
    max_boxes_to_draw: int | None = 20,
    min_score_thresh: float = 0.5,
    agnostic_mode: bool = False,
    line_thickness: int = 4,
    mask_alpha: float = 0.4,
    groundtruth_box_visualization_color: Color = "black",
    skip_boxes: bool = False,
    skip_scores: bool = False,
    skip_labels: bool = False,
    skip_track_ids: bool = False,
) -> np.ndarray:
    """Draws the detections that score above `min_score_thresh`, and returns `image`.

    Without `scores` the boxes are ground truth: all are drawn, in one colour and unlabelled.
    Identical boxes share a frame. Masks and boundaries are [n, H, W], 0 or 1.
    """
    boxes = arguments.rows(boxes, "boxes", 4)
    names = {}
    if scores is not None:
        scores, classes = arguments.rows(scores, "scores"), arguments.class_ids(classes)
        names = {} if skip_labels or agnostic_mode else arguments.class_names(category_index)

    def label(row: int, score: float) -> str:
        parts = [
            "" if skip_labels or agnostic_mode else names.get(int(classes[row]), "N/A"),
            "" if skip_scores else f"{score:.0%}",
            "" if skip_track_ids or track_ids is None else f"ID {track_ids[row]}",
        ]
        return ": ".join(filter(None, parts))

    def color(row: int) -> Color:
        if scores is None:
            return groundtruth_box_visualization_color
        number = classes[row] if track_ids is None else _TRACK_COLOR_STRIDE * track_ids[row]
        return (
            "DarkOrange" if agnostic_mode else STANDARD_COLORS[int(number) % len(STANDARD_COLORS)]
        )

    arguments.require_canvas(image)
    scale = np.array(image.shape[:2] if use_normalized_coordinates else (1, 1))
    boxes = boxes * np.tile(scale, 2)
    if keypoints is not None:
        keypoints = shapes.confident(keypoints, keypoint_scores, min_score_thresh) * scale
    marks: dict[tuple[float, ...], detections.Mark] = {}
    boundaries = []
    for row in detections.rows_to_draw(len(boxes), scores, min_score_thresh, None):
        if max_boxes_to_draw and len(marks) == max_boxes_to_draw:
            break
        arguments.require_row(row, boxes=boxes, instance_masks=instance_masks, keypoints=keypoints)
        arguments.require_row(row, classes=None if scores is None else classes, track_ids=track_ids)
        mask = None if instance_masks is None else np.asarray(instance_masks[row])
        points = None if keypoints is None else keypoints[row]
        mark = detections.Mark(boxes[row], color(row), [], mask, points)
        mark = marks.setdefault(tuple(boxes[row]), mark)
        if scores is not None:
            mark.labels.append(label(row, float(scores[row])))
        if instance_boundaries is not None:
            boundaries.append(np.asarray(instance_boundaries[row]))
    with shapes.editing(image) as picture:
        detections.draw_marks(
            picture,
            list(marks.values()),
            line_thickness,
            keypoint_edges=[] if keypoint_edges is None else list(keypoint_edges),
            mask_alpha=mask_alpha,
            frames=not skip_boxes,
        )
        for boundary in boundaries:
            shapes.blend_mask(picture, boundary, "red", 1.0)
    return image


def draw_bounding_boxes_on_image_tensors(
    images: tf.Tensor,
    boxes: tf.Tensor,
    classes: tf.Tensor,
    scores: tf.Tensor,
    category_index: Mapping[int, Mapping[str, object]],
    original_image_spatial_shape: tf.Tensor | None = None,
    true_image_shape: tf.Tensor | None = None,
    instance_masks: tf.Tensor | None = None,
    keypoints: tf.Tensor | None = None,
    keypoint_scores: tf.Tensor | None = None,
    keypoint_edges: shapes.Edges | None = None,
    track_ids: tf.Tensor | None = None,
    max_boxes_to_draw: int | None = 20,
    min_score_thresh: float = 0.2,
    use_normalized_coordinates: bool = True,
) -> tf.Tensor:
    """`visualize_boxes_and_labels_on_image_array` for a batch: gives uint8 [B, H, W, 3].

    With `original_image_spatial_shape` [B, 2], which must be the same for all, the images lose
    the padding beyond `true_image_shape` [B, 3] and are resized to it.
    """
    from object_detection.compat import pictures  # The rest of this module needs no TensorFlow.

    paint = functools.partial(
        visualize_boxes_and_labels_on_image_array,
        category_index=category_index,
        keypoint_edges=keypoint_edges,
        max_boxes_to_draw=max_boxes_to_draw,
        min_score_thresh=min_score_thresh,
        use_normalized_coordinates=use_normalized_coordinates,
    )
    arrays = {
        "boxes": boxes,
        "classes": classes,
        "scores": scores,
        "instance_masks": instance_masks,
        "keypoints": keypoints,
        "keypoint_scores": keypoint_scores,
        "track_ids": track_ids,
    }
    return pictures.draw_batch(
        paint, images, arrays, original_image_spatial_shape, true_image_shape
    )


def draw_side_by_side_evaluation_image(
    eval_dict: Mapping[str, tf.Tensor],
    category_index: Mapping[int, Mapping[str, object]],
    max_boxes_to_draw: int | None = 20,
    min_score_thresh: float = 0.2,
    use_normalized_coordinates: bool = True,
    keypoint_edges: shapes.Edges | None = None,
) -> list[tf.Tensor]:
    """For each image, uint8 [1, H, 2W, 3]: its detections on the left, its objects on the right.

    The dict of `model_lib_v2.prepare_eval_dict` needs `use_normalized_coordinates=False`.
    """
    from object_detection.compat import pictures

    draw = functools.partial(
        draw_bounding_boxes_on_image_tensors,
        category_index=category_index,
        keypoint_edges=keypoint_edges,
        use_normalized_coordinates=use_normalized_coordinates,
    )
    limits = {"max_boxes_to_draw": max_boxes_to_draw, "min_score_thresh": min_score_thresh}
    return pictures.side_by_side(draw, eval_dict, limits)


def draw_bounding_box_on_image(
    image: Image.Image,
    ymin: float,
    xmin: float,
    ymax: float,
    xmax: float,
    color: Color = "red",
    thickness: int = 4,
    display_str_list: Sequence[str] = (),
    use_normalized_coordinates: bool = True,
) -> None:
    """Draws one frame, with a line of text for each of `display_str_list`."""
    arguments.require_picture(image)
    scale = np.tile(_scale(image, use_normalized_coordinates), 2)
    box = np.array([ymin, xmin, ymax, xmax], float) * scale
    shapes.draw_frame(image, box, color, thickness)
    shapes.draw_labels(image, box, color, arguments.lines(display_str_list))


def draw_bounding_boxes_on_image(
    image: Image.Image,
    boxes: np.ndarray,
    color: Color = "red",
    thickness: int = 4,
    display_str_list_list: Sequence[Sequence[str]] = (),
) -> None:
    """Draws `boxes` ([n, 4], 0..1), each with its own lines of text."""
    for row, (ymin, xmin, ymax, xmax) in enumerate(arguments.rows(boxes, "boxes", 4)):
        labels = display_str_list_list[row] if len(display_str_list_list) else ()
        draw_bounding_box_on_image(image, ymin, xmin, ymax, xmax, color, thickness, labels)


def draw_keypoints_on_image(
    image: Image.Image,
    keypoints: np.ndarray,
    keypoint_scores: np.ndarray | None = None,
    min_score_thresh: float = 0.5,
    color: Color = "red",
    radius: float = 2,
    use_normalized_coordinates: bool = True,
    keypoint_edges: shapes.Edges | None = None,
    keypoint_edge_color: Color = "green",
    keypoint_edge_width: int = 2,
) -> None:
    """Draws the `keypoints` [K, 2] that score above the threshold, and the edges between them."""
    arguments.require_picture(image)
    points = shapes.confident(np.reshape(keypoints, (-1, 2)), keypoint_scores, min_score_thresh)
    shapes.draw_keypoints(
        image,
        points * _scale(image, use_normalized_coordinates),
        color,
        radius,
        edges=() if keypoint_edges is None else keypoint_edges,
        edge_color=keypoint_edge_color,
        edge_width=keypoint_edge_width,
    )


def _for_arrays(draw: Callable[..., None]) -> Callable[..., None]:
    """The twin of `draw` that takes an array in place of the PIL image."""

    @functools.wraps(draw)
    def on_array(image: np.ndarray, *args: object, **keywords: object) -> None:
        arguments.require_canvas(image)
        with shapes.editing(image) as picture:
            draw(picture, *args, **keywords)

    on_array.__name__ = on_array.__qualname__ = f"{draw.__name__}_array"
    return on_array


draw_bounding_box_on_image_array = _for_arrays(draw_bounding_box_on_image)
draw_bounding_boxes_on_image_array = _for_arrays(draw_bounding_boxes_on_image)
draw_keypoints_on_image_array = _for_arrays(draw_keypoints_on_image)


def draw_mask_on_image_array(
    image: np.ndarray, mask: np.ndarray, color: Color = "red", alpha: float = 0.4
) -> None:
    """Tints `image` where `mask` [H, W] is 1."""
    arguments.require_canvas(image)
    with shapes.editing(image) as picture:
        shapes.blend_mask(picture, np.asarray(mask), color, alpha)


def encode_image_array_as_png_str(image: np.ndarray) -> bytes:
    return shapes.encode(image, "PNG")


def save_image_array_as_png(image: np.ndarray, output_path: str | os.PathLike[str]) -> None:
    require_path(output_path, "output_path")
    files.write_bytes(output_path, encode_image_array_as_png_str(image))


def _scale(image: Image.Image, normalized: bool) -> tuple[int, int]:
    return (image.height, image.width) if normalized else (1, 1)
