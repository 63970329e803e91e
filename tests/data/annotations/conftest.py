import io
import json
import tempfile
from pathlib import Path

import pytest
from PIL import Image

from object_detection.core.findings import Findings
from object_detection.data import annotations


class Folder:
    """A data set in the making. Boxes are `(name, xmin, ymin, xmax, ymax)`, as files give them."""

    def __init__(self, path):
        self.path = Path(path)

    def write(self, name, content, encoding="utf-8"):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    def image(self, name, size=(200, 100), colour="teal", orientation=None):
        exif, data = Image.Exif(), io.BytesIO()
        if orientation:
            exif[0x0112] = orientation
        Image.new("RGB", size, colour).save(data, "JPEG", exif=exif)
        return self.write(name, data.getvalue())

    def voc(self, name, boxes=(("cat", 20, 10, 100, 80),), size=(200, 100), filename="", **how):
        objects = "".join(
            f"<object><name>{n}</name><bndbox><xmin>{x0}</xmin><ymin>{y0}</ymin>"
            f"<xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox></object>\r\n"
            for n, x0, y0, x1, y1 in boxes
        )
        sides = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>" if size else ""
        text = f"<annotation>\r\n<filename>{filename}</filename>{sides}{objects}</annotation>"
        return self.write(name, text, **how)

    def coco(self, name, rows, images=("a.jpg",), categories=({"id": 1, "name": "cat"},)):
        document = {
            "images": [
                {"id": id_, "file_name": file, "width": 200, "height": 100}
                for id_, file in enumerate(images, 1)
            ],
            "annotations": [
                {"id": id_, "image_id": 1, "category_id": 1, "bbox": [20, 10, 80, 70], **row}
                for id_, row in enumerate(rows, 1)
            ],
            "categories": categories,
        }
        return self.write(name, json.dumps(document))

    def read(self, source="", **options):
        """Returns the images by split, and keeps what was found in `warnings` and `notes`."""
        findings = Findings()
        found = annotations.read(self.path / source, findings=findings, **options)
        assert not findings.errors
        self.warnings, self.notes = "\n".join(findings.warnings), "\n".join(findings.notes)
        return found

    def names(self, source="", **options):
        found = self.read(source, **options)
        return {split: sorted(image.name for image in found[split]) for split in found}

    def boxes(self, source="", **options):
        """Returns `(name, ymin, xmin, ymax, xmax)` for every object."""
        return [
            (item.name, *(round(value, 6) for value in item.box))
            for images in self.read(source, **options).values()
            for image in images
            for item in image.objects
        ]

    def errors(self, source=""):
        findings = annotations.survey(self.path / source).findings
        assert findings.errors
        return "\n".join(map(str, findings.errors))


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    """For property tests, which need a fresh folder for each example."""
    parent = tmp_path_factory.mktemp("sets")
    return lambda: Folder(Path(tempfile.mkdtemp(dir=parent), "set"))


@pytest.fixture
def folder(new_folder):
    return new_folder()
