"""Label Studio: a JSON list of tasks for each split, and the project's labelling interface."""

from __future__ import annotations

import collections
import json
import posixpath
import urllib.parse
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from object_detection.core import files
from object_detection.data.annotations.types import AnnotatedImage, AnnotatedObject
from object_detection.data.labels.writer import LABEL_MAP, Writer, short

_TASKS, _INTERFACE = "tasks.json", "label_config.xml"
_LOCAL_FILES = "/data/local-files/?d="  # Where Label Studio serves its document root.


class LabelStudioWriter(Writer):
    title = "Label Studio's list of rectangles"

    def __init__(self, root: Path, names: Mapping[int, str]) -> None:
        super().__init__(root, names)
        self.image_folder = ""  # Of pre-labels, from the document root.
        self._tasks: dict[str, list[str]] = collections.defaultdict(list)

    @classmethod
    def shared_files(cls) -> list[str]:
        return [_TASKS, _INTERFACE, LABEL_MAP]

    def _add(self, split: str, image: AnnotatedImage) -> None:
        path = posixpath.join(f"images/{split}" if split else self.image_folder, image.name)
        address = _LOCAL_FILES + urllib.parse.quote(path, errors="surrogateescape")
        labels: dict[str, object] = {"result": regions(image)}
        if not split:
            scores = [item.score or 0 for item in image.objects] or [0]
            labels |= {"model_version": "object-detection", "score": short(min(scores), 5)}
        task = {"data": {"image": address}, "annotations" if split else "predictions": [labels]}
        self._tasks[split].append(json.dumps(task))

    def _finish(self) -> None:
        for split, tasks in self._tasks.items():
            self.paths[split] = f"annotations/{split}.json" if split else _TASKS
            files.write_text(self.root / self.paths[split], "[\n{}\n]\n".format(",\n".join(tasks)))
        view = ElementTree.Element("View")
        ElementTree.SubElement(view, "Image", name="image", value="$image", zoomControl="true")
        labels = ElementTree.SubElement(view, "RectangleLabels", name="label", toName="image")
        for name in dict.fromkeys(self.names.values()):
            ElementTree.SubElement(labels, "Label", value=name)
        ElementTree.indent(view)
        files.write_text(self.root / _INTERFACE, ElementTree.tostring(view, "unicode") + "\n")
        self._write_label_map()


def regions(image: AnnotatedImage) -> list[dict[str, object]]:
    """A task's `result`."""
    shared = {"type": "rectanglelabels", "from_name": "label", "to_name": "image"}
    size = {"original_width": image.width, "original_height": image.height, "image_rotation": 0}
    return [
        {"id": f"box{number}", **shared, **size, "value": _rectangle(item)}
        | ({} if item.score is None else {"score": short(item.score, 5)})
        for number, item in enumerate(image.objects, 1)
    ]


def _rectangle(item: AnnotatedObject) -> dict[str, object]:
    """In per cent of the image."""
    ymin, xmin, ymax, xmax = item.box
    sides = {"x": xmin, "y": ymin, "width": xmax - xmin, "height": ymax - ymin, "rotation": 0}
    return {key: short(100 * share, 5) for key, share in sides.items()} | {
        "rectanglelabels": [item.name]
    }
