"""The page on which a Colab user drags boxes."""

from __future__ import annotations

import html
import json
from collections.abc import Sequence
from importlib import resources

import numpy as np
from PIL import Image

from object_detection.drawing import shapes


def page(images: Sequence[str | np.ndarray], callback: str) -> str:
    """HTML that passes each image's list of boxes to the kernel's `callback`."""
    settings = {"callback": callback, "images": [shapes.data_url(_pixels(i)) for i in images]}
    template = resources.files(__package__).joinpath("box_editor.html").read_text("utf-8")
    return template.replace("SETTINGS", html.escape(json.dumps(settings)))


def _pixels(image: str | np.ndarray) -> np.ndarray:
    if not isinstance(image, str):
        return image
    with Image.open(image) as picture:
        return np.asarray(picture.convert("RGB"))
