"""A YOLO detector as the sections of Darknet's files."""

from __future__ import annotations

from collections.abc import Sequence

from object_detection.checkpoints.darknet.network import Convolution, Network
from object_detection.detectors.yolo.detector import Yolo
from object_detection.nn.backbones.darknet import Darknet, MaxPool
from object_detection.nn.blocks import Block, Residual, Sequential
from object_detection.nn.layers import BatchNorm, Conv

_USUAL_SIZE = (416, 416)


def describe(detector: Yolo) -> Network | None:
    """None if its backbone is not one of Darknet's."""
    extractor = detector.extractor
    if not isinstance(extractor.backbone, Darknet):
        return None
    network = Network(detector.num_classes, [len(shapes) for shapes in detector.anchors][::-1])
    ends = {}
    for stage in extractor.backbone.stages:
        _add_module(network, stage.module, "backbone")
        ends[stage.name] = network.last
    trunk_end = 0
    for index, scale in reversed(list(enumerate(extractor.neck.scales))):
        if scale.entry is not None:
            network.add("route", {"layers": trunk_end - len(network.sections)})
            _add_module(network, scale.entry, "neck")
            network.add("upsample", {"stride": 2})
            network.add("route", {"layers": f"-1,{ends[extractor.backbone.outputs[index]]}"})
        _add_module(network, scale.trunk, "neck")
        trunk_end = network.last
        _add_module(network, scale.exit, "neck")
        _add_convolution(network, detector.outputs[index], None, "output head")
        network.add("yolo", _yolo_options(detector, index))
    size = detector.resizer.static_size or _USUAL_SIZE
    height, width = (side + -side % extractor.pad_multiple for side in size)
    channels = network.convolutions[0].conv.kernel.shape[2]
    network.inputs = {"width": width, "height": height, "channels": channels}
    return network


def _add_module(network: Network, module: object, part: str) -> None:
    if isinstance(module, Sequential):
        for step in module.steps:
            _add_module(network, step, part)
    elif isinstance(module, Residual):
        start = network.last
        _add_module(network, module.branch, part)
        network.add("shortcut", {"from": start - len(network.sections), "activation": "linear"})
    elif isinstance(module, MaxPool):
        network.add("maxpool", {"size": 2, "stride": module.stride})
    else:
        assert isinstance(module, Block) and isinstance(module.conv, Conv)
        _add_convolution(network, module.conv, module.norm, part)


def _add_convolution(network: Network, conv: Conv, norm: BatchNorm | None, part: str) -> None:
    options: dict[str, object] = {
        "batch_normalize": int(norm is not None),
        "filters": conv.out_channels,
        "size": conv.size[0],
        "stride": conv.stride,
        "pad": 1,
        "activation": "linear" if norm is None else "leaky",
    }
    network.add("convolutional", options)
    network.convolutions.append(Convolution(network.last, conv, norm, part))


def _yolo_options(detector: Yolo, scale: int) -> dict[str, object]:
    shapes = [shape for own in detector.anchors for shape in own]
    first = sum(map(len, detector.anchors[:scale]))
    return {
        "mask": _listed(range(first, first + len(detector.anchors[scale]))),
        "anchors": _listed([side for height, width in shapes for side in (width, height)]),
        "classes": detector.num_classes,
        "num": len(shapes),
        "ignore_thresh": f"{detector.loss.ignore_threshold:g}",
        # OpenCV sets lower scores to 0, and takes 0.2 unless it is told.
        "thresh": f"{detector.postprocessor.suppress.score_threshold:g}",
    }


def _listed(numbers: Sequence[float]) -> str:
    return ",".join(f"{number:g}" for number in numbers)
