"""Lets a Colab user draw boxes on images. It imports anywhere, but runs only in Colab."""

from __future__ import annotations

import importlib
import uuid
from collections.abc import Sequence

import numpy as np

from object_detection.drawing import box_editor

__all__ = ["annotate"]


def annotate(
    imgs: Sequence[str | np.ndarray],
    box_storage_pointer: list[np.ndarray | None],
    callbackId: str | None = None,
) -> None:
    """Shows `imgs` (uint8 arrays or file paths) one by one, for the user to drag boxes on.

    When the user submits, `box_storage_pointer` is refilled with one entry an image: its boxes
    as [n, 4] `[ymin, xmin, ymax, xmax]` in 0..1, or None if it has none.
    """
    try:
        colab_output = importlib.import_module("google.colab.output")
    except ImportError as error:
        raise RuntimeError(
            "colab_utils.annotate works only in Google Colab. Elsewhere, label the images with "
            "any tool that writes VOC, COCO or YOLO files, and run `object-detection convert`."
        ) from error
    display = importlib.import_module("IPython.display")

    def store(boxes_by_image: Sequence[Sequence[Sequence[float]]]) -> None:
        box_storage_pointer[:] = [
            np.array(boxes, float) if boxes else None for boxes in boxes_by_image
        ]

    name = callbackId or uuid.uuid4().hex
    colab_output.register_callback(name, store)
    display.display(display.HTML(box_editor.page(imgs, name)))
