"""The page that detects in a picture or the camera, for `serve` and for the web export.

The two differ in one script, which defines `openDetector`: on_server.js or in_browser.js.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from importlib import resources

from object_detection.drawing.colors import class_color


def files(detector: str, class_names: Mapping[int, str], threshold: float) -> dict[str, bytes]:
    """The page's files, by their paths from its folder."""
    classes = {
        id_: {"name": name, "color": "#{:02x}{:02x}{:02x}".format(*class_color(id_))}
        for id_, name in class_names.items()
    }
    return {
        "index.html": read("index.html"),
        "web/page.css": read("page.css"),
        "web/page.js": read("page.js"),
        "web/detector.js": read(detector),
        "web/settings.json": json.dumps({"threshold": threshold, "classes": classes}).encode(),
    }


def read(name: str) -> bytes:
    return resources.files(__name__).joinpath(name).read_bytes()
