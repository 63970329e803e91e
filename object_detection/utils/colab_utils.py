"""Lets a Colab user draw boxes on images. It imports anywhere, but runs only in Colab."""

from __future__ import annotations

import html
import importlib
import json
import uuid
from collections.abc import Sequence
from importlib import resources

import numpy as np
from PIL import Image

from object_detection.drawing import shapes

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
    display.display(display.HTML(_editor_page(imgs, name)))


def _editor_page(images: Sequence[str | np.ndarray], callback: str) -> str:
    """HTML that passes each image's list of boxes to the kernel's `callback`."""
    settings = {"callback": callback, "images": [shapes.data_url(_pixels(i)) for i in images]}
    template = resources.files(__package__).joinpath("box_editor.html").read_text("utf-8")
    return template.replace("SETTINGS", html.escape(json.dumps(settings)))


def _pixels(image: str | np.ndarray) -> np.ndarray:
    if not isinstance(image, str):
        return image
    with Image.open(image) as picture:
        return np.asarray(picture.convert("RGB"))
