"""Draws the detections or the ground truth of one image."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image

from object_detection.drawing import colors, shapes


@dataclasses.dataclass
class Mark:
    """One object as it is drawn, in pixels."""

    box: np.ndarray
    color: colors.Color
    labels: list[str]
    mask: np.ndarray | None = None
    keypoints: np.ndarray | None = None


def draw_marks(
    picture: Image.Image,
    marks: Sequence[Mark],
    thickness: int,
    *,
    keypoint_edges: shapes.Edges = (),
    mask_alpha: float = 0.4,
    frames: bool = True,
) -> None:
    """Draws in layers, so that no mask or frame hides a label. The first mark ends on top."""
    for mark in reversed(marks):
        if mark.mask is not None:
            shapes.blend_mask(picture, mark.mask, mark.color, mask_alpha)
    for mark in reversed(marks):
        shapes.draw_frame(picture, mark.box, mark.color, thickness if frames else 0)
        if mark.keypoints is not None:
            shapes.draw_keypoints(
                picture,
                mark.keypoints,
                mark.color,
                radius=max(thickness / 2, 2),
                edges=keypoint_edges,
                edge_color=mark.color,
                edge_width=max(thickness // 2, 1),
            )
    for mark in reversed(marks):
        shapes.draw_labels(picture, mark.box, mark.color, mark.labels)


def draw_detections(
    image: np.ndarray,
    boxes: np.ndarray,
    classes: np.ndarray,
    scores: np.ndarray | None,
    names: Mapping[int, str],
    *,
    masks: Sequence[np.ndarray] | np.ndarray | None = None,
    keypoints: np.ndarray | None = None,
    keypoint_scores: np.ndarray | None = None,
    keypoint_edges: shapes.Edges = (),
    min_score: float = 0.5,
    max_boxes: int | None = None,
    track_ids: np.ndarray | None = None,
) -> np.ndarray:
    """Returns a copy of `image` (uint8 [H, W, 3]) with the detections above `min_score` on it.

    `boxes` [n, 4] and `keypoints` [n, K, 2] run from 0 to 1, `masks` are [n, H, W], and `classes`
    are keys of `names`. Without `scores` every box is drawn, as for ground truth.
    """
    picture = shapes.to_picture(image)
    size = np.array([picture.height, picture.width])
    if keypoints is not None:
        keypoints = shapes.confident(keypoints, keypoint_scores, min_score) * size
    marks = []
    for row in rows_to_draw(len(boxes), scores, min_score, max_boxes):
        class_id = int(classes[row])
        name = names.get(class_id, f"class {class_id}")
        name = name if track_ids is None else f"#{track_ids[row]} {name}"
        marks.append(
            Mark(
                box=np.asarray(boxes[row]) * np.tile(size, 2),
                color=colors.class_color(class_id),
                labels=[name if scores is None else f"{name}: {float(scores[row]):.0%}"],
                mask=None if masks is None else np.asarray(masks[row]),
                keypoints=None if keypoints is None else keypoints[row],
            )
        )
    # Frames must not fill the boxes of small objects in a large image.
    sides = [min(mark.box[2:] - mark.box[:2]) for mark in marks if np.isfinite(mark.box).all()]
    thickness = max(2, round(min(size.max() / 300, np.median(sides or [0]) / 10)))
    draw_marks(picture, marks, thickness, keypoint_edges=keypoint_edges)
    return np.array(picture)


def rows_to_draw(
    count: int, scores: np.ndarray | None, min_score: float, max_boxes: int | None
) -> np.ndarray:
    """The rows that score above `min_score`, best first."""
    if scores is None:
        return np.arange(count)[:max_boxes]
    scores = np.asarray(scores)
    order = np.argsort(-scores, kind="stable")
    return order[scores[order] > min_score][:max_boxes]
