"""Writes the .cfg file by which Darknet and OpenCV read a .weights file."""

from __future__ import annotations

from typing import Any

from object_detection.checkpoints.darknet import network as networks
from object_detection.core import files

_USUAL_SIZE = (416, 416)


def write_cfg(model: Any, path: files.PathLike) -> None:
    """Describes the network and its anchors, but not how to train it.

    The input size is the resizer's, padded as the model pads it, or 416 if it has none.
    """
    network = networks.of_model(model)
    size = network.detector.resizer.static_size or _USUAL_SIZE
    height, width = (side + -side % network.detector.extractor.pad_multiple for side in size)
    channels = network.convolutions[0].conv.kernel.shape[2]
    net = {"batch": 1, "subdivisions": 1, "width": width, "height": height, "channels": channels}
    sections = [
        f"[{kind}]\n" + "".join(f"{key}={value}\n" for key, value in options.items())
        for kind, options in [("net", net), *network.sections]
    ]
    files.write_text(path, "\n".join(sections))
