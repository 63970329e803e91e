"""A model as Darknet sees it: numbered sections, in the order of its files, and their .cfg text."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple, Protocol, runtime_checkable

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.model import DetectionModel
from object_detection.nn.layers import BatchNorm, Conv


class Convolution(NamedTuple):
    section: int
    conv: Conv
    norm: BatchNorm | None  # None in the layers that predict.
    part: str  # "backbone", "neck" or "output head".


@dataclasses.dataclass
class Network:
    num_classes: int
    anchors: list[int]  # How many each of the layers that predict has, in their order.
    inputs: dict[str, int] = dataclasses.field(default_factory=dict)  # Width, height and channels.
    sections: list[tuple[str, dict[str, object]]] = dataclasses.field(default_factory=list)
    convolutions: list[Convolution] = dataclasses.field(default_factory=list)

    def add(self, kind: str, options: dict[str, object]) -> None:
        self.sections.append((kind, options))

    @property
    def last(self) -> int:
        return len(self.sections) - 1

    def of_part(self, part: str) -> list[Convolution]:
        return [layer for layer in self.convolutions if layer.part == part]


@runtime_checkable
class _Describable(Protocol):
    def _darknet_network(self) -> Network | None: ...


def of_model(model: DetectionModel, place: str = "") -> Network:
    network = model._darknet_network() if isinstance(model, _Describable) else None
    if network is None:
        raise InputError(
            "Darknet's files go only with YOLO on a Darknet backbone, which this model is not.",
            place=place,
            fix="Use a `yolo` model of the type yolo_darknet53 or yolo_darknet_tiny.",
        )
    return network


def write_cfg(model: DetectionModel, path: files.PathLike) -> None:
    """Describes the network and its anchors, but not how to train it.

    The input size is the resizer's, padded as the model pads it, or 416 if it has none.
    """
    network = of_model(model)
    net: dict[str, object] = {"batch": 1, "subdivisions": 1, **network.inputs}
    sections = [
        f"[{kind}]\n" + "".join(f"{key}={value}\n" for key, value in options.items())
        for kind, options in [("net", net), *network.sections]
    ]
    files.write_text(path, "\n".join(sections))
