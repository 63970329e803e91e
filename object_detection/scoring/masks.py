"""Masks as run lengths, about a thousandth of their size as pixels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from pycocotools import mask as coco_mask

from object_detection.scoring.types import Objects, Rle

_FOREGROUND = 0.5


def encode(masks: Iterable[np.ndarray]) -> list[Rle]:
    """Encodes [height, width] masks. Above 0 is foreground."""
    return [coco_mask.encode(np.asfortranarray(mask > 0, np.uint8)) for mask in masks]


def decode(mask: Rle) -> np.ndarray:
    """uint8 [height, width]."""
    return coco_mask.decode(mask)


def union(masks: Sequence[Rle]) -> Rle:
    return masks[0] if len(masks) == 1 else coco_mask.merge(list(masks))


def placed(mask: Rle, corner: np.ndarray, size: tuple[int, int]) -> Rle:
    """`mask` at `corner` of an empty one of `size`, which is never held as pixels."""
    pixels = decode(mask)[: size[0] - corner[0], : size[1] - corner[1]]
    # Runs go down each column in turn.
    columns, rows = np.nonzero(np.diff(pixels.T, axis=1, prepend=0, append=0))
    changes = (columns + corner[1]) * size[0] + rows + corner[0]
    # A run that ends at the foot of a column may go on at the head of the next.
    changes, uses = np.unique(changes, return_counts=True)
    counts = np.trim_zeros(np.diff(changes[uses == 1], prepend=0, append=size[0] * size[1]), "b")
    return coco_mask.frPyObjects({"size": list(size), "counts": counts.tolist()}, *size)


def areas(masks: Sequence[Rle]) -> np.ndarray:
    return np.array([coco_mask.area(mask) for mask in masks], float)


def boxes(masks: Sequence[Rle]) -> np.ndarray:
    """[n, 4]: the tightest box around each mask."""
    left, top, width, height = np.reshape([coco_mask.toBbox(mask) for mask in masks], (-1, 4)).T
    return np.stack([top, left, top + height, left + width], axis=1)


def or_boxes(truth: Objects) -> list[Rle]:
    """The objects' masks, with the whole box for each that lacks one."""
    filled = list(truth.masks or ())
    for row in np.flatnonzero(truth.flag("lacks_mask")):
        top, left, bottom, right = truth.boxes[row]
        box = np.array([[left, top, right - left, bottom - top]], float)
        (filled[row],) = coco_mask.frPyObjects(box, *filled[row]["size"])
    return filled


def iou(found: Sequence[Rle], truth: Sequence[Rle], is_region: np.ndarray) -> np.ndarray:
    """[d, n]. Where `is_region` [n] holds, the share of the found mask that lies inside."""
    if not found or not truth:
        return np.zeros((len(found), len(truth)))
    return coco_mask.iou(list(found), list(truth), is_region.astype(np.uint8))


def stretch(mask: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resizes [h, w] to `size` by nearest neighbour, corner on corner."""
    if mask.shape == size:
        return mask
    rows, columns = (
        np.floor(np.linspace(0, old - 1, new) + 0.5).astype(int)
        for old, new in zip(mask.shape, size, strict=True)
    )
    return mask[rows][:, columns]


def paste(box_masks: np.ndarray, boxes: np.ndarray, size: tuple[int, int]) -> list[Rle]:
    """Places probabilities [d, mh, mw] in their `boxes` ([d, 4], 0..1) and cuts them at 0.5.

    This is `ops.masks.paste`, but it computes only the pixels inside each box.
    """
    encoded = []
    canvas = np.zeros(size, np.uint8, order="F")
    for mask, (top, left, bottom, right) in zip(box_masks, boxes, strict=True):
        rows, row_weights = _interpolation(top, bottom, mask.shape[0], size[0])
        columns, column_weights = _interpolation(left, right, mask.shape[1], size[1])
        canvas[rows, columns] = row_weights @ mask @ column_weights.T > _FOREGROUND
        encoded.append(coco_mask.encode(canvas))
        canvas[rows, columns] = 0
    return encoded


def _interpolation(start: float, end: float, cells: int, pixels: int) -> tuple[slice, np.ndarray]:
    """The pixels of one axis that a box covers, and each one's weights [covered, cells]."""
    along = (np.arange(pixels) / max(pixels - 1, 1) - start) / max(end - start, 1e-4)
    covered = slice(np.searchsorted(along, 0, "left"), np.searchsorted(along, 1, "right"))
    distances = np.abs(along[covered, None] * (cells - 1) - np.arange(cells))
    return covered, np.maximum(1 - distances, 0).astype(np.float32)
