"""Writes the .cfg file by which Darknet and OpenCV read a .weights file."""

from __future__ import annotations

from object_detection.checkpoints.darknet import network as networks
from object_detection.core import files
from object_detection.core.model import DetectionModel


def write_cfg(model: DetectionModel, path: files.PathLike) -> None:
    """Describes the network and its anchors, but not how to train it.

    The input size is the resizer's, padded as the model pads it, or 416 if it has none.
    """
    network = networks.of_model(model)
    net: dict[str, object] = {"batch": 1, "subdivisions": 1, **network.inputs}
    sections = [
        f"[{kind}]\n" + "".join(f"{key}={value}\n" for key, value in options.items())
        for kind, options in [("net", net), *network.sections]
    ]
    files.write_text(path, "\n".join(sections))
