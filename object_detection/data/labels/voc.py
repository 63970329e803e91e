"""Pascal VOC: an XML file for each image."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from xml.etree import ElementTree

from object_detection.core import files
from object_detection.data.annotations.types import AnnotatedImage
from object_detection.data.labels.writer import LABEL_MAP, Writer, pixel_box, short

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class VocWriter(Writer):
    title = "Pascal VOC"
    sidecar_suffix = ".xml"
    holds = ("is_crowd", "difficult", "truncated", "group_of", "pose")

    @classmethod
    def shared_files(cls) -> list[str]:
        return [LABEL_MAP]

    def _add(self, split: str, image: AnnotatedImage) -> None:
        root = ElementTree.Element("annotation")
        folder, name = posixpath.split(posixpath.join(split, image.name))
        size = {"width": image.width, "height": image.height, "depth": 3}
        _fill(root, {"folder": folder, "filename": name, "size": size})
        _fill(root, {"upright": 1} if image.upright else {})
        for item in image.objects:
            edges = zip(("xmin", "ymin", "xmax", "ymax"), pixel_box(item, image), strict=True)
            fields: dict[str, object] = {"name": item.name, "pose": item.pose or "Unspecified"}
            fields |= {"truncated": int(item.truncated), "difficult": int(item.difficult)}
            fields |= {flag: 1 for flag in ("is_crowd", "group_of") if getattr(item, flag)}
            fields["bndbox"] = {edge: short(value) for edge, value in edges}
            _fill(root, {"object": fields})
        ElementTree.indent(root)
        self.paths[split] = f"annotations/{split}" if split else ""
        path = self.root / self.paths[split] / self.sidecar_of(image.name)
        files.write_bytes(path, ElementTree.tostring(root, "utf-8") + b"\n")

    def _finish(self) -> None:
        self._write_label_map()


def _fill(parent: ElementTree.Element, fields: Mapping[str, object]) -> None:
    for name, value in fields.items():
        child = ElementTree.SubElement(parent, name)
        if isinstance(value, Mapping):
            _fill(child, value)
        else:
            child.text = _NOT_IN_XML.sub("?", str(value))
