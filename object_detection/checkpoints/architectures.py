"""Names for what a checkpoint or a model is, told from its variables' paths and shapes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from object_detection.config.families import FAMILIES
from object_detection.config.families.checkpoint_keys import CheckpointKeys, Shapes

# The parts that all families name alike.
_COMMON_PARTS = {
    "backbone": r"^feature_extractor/|/classification_backbone/",
    "neck": r"/_feature_extractor",
}
_NECKS = {
    "FPNLite": r"fpn_features_generator/.*depthwise",
    "FPN": r"fpn_features_generator/",
}
# Blocks are counted by their one spatial convolution. B1 and B2 are equally deep.
_EFFICIENTNETS = {16: "B0", 23: "B1", 26: "B3", 32: "B4", 39: "B5", 45: "B6", 55: "B7"}
_MOBILENET_STEM = 32
_BOTTLENECK_RESNETS = {16: "ResNet-50", 33: "ResNet-101", 50: "ResNet-152"}
_BASIC_RESNETS = {16: "ResNet-18", 32: "ResNet-34"}
_DARKNETS = {(29, 23): "Darknet-53", (7, 0): "tiny Darknet"}  # By 3x3 and 1x1 convolutions.

_NEAREST_TO_TF1 = {
    r"FirstStage.*InceptionResnet": "faster_rcnn_inception_resnet_v2_keras",
    r"FirstStage.*resnet_v1_101": "faster_rcnn_resnet101_keras",
    r"FirstStage.*resnet_v1_152": "faster_rcnn_resnet152_keras",
    r"FirstStage": "faster_rcnn_resnet50_keras",
    r"resnet_v1_101": "ssd_resnet101_v1_fpn_keras",
    r"resnet_v1_152": "ssd_resnet152_v1_fpn_keras",
    r"resnet": "ssd_resnet50_v1_fpn_keras",
    r"MobilenetV1": "ssd_mobilenet_v1_fpn_keras",
    r"Mobilenet.*/fpn/": "ssd_mobilenet_v2_fpn_keras",
}


def describe(shapes: Shapes) -> str | None:
    """Such as "SSD with MobileNet v2 and FPNLite". None if the layout is not one of ours."""
    keys, backbone = _keys_of(shapes), _backbone(shapes)
    if keys is None:
        return backbone and f"a {backbone} backbone alone"
    family = _first(keys.architectures, shapes)
    pieces = " and ".join(filter(None, [backbone, _first(_NECKS, shapes)]))
    return f"{family} with {pieces}" if pieces else family


def part_of(path: str) -> str:
    """The part of a model that a variable is in. In users' own models, its top attribute."""
    for parts in (*(family.checkpoint_keys.parts for family in FAMILIES.values()), _COMMON_PARTS):
        if name := _first(parts, [path]):
            return name
    return path.split("/")[:2][-1]


def class_count(shapes: Shapes) -> int | None:
    """The number of classes, if the background column is as in the published configs."""
    keys = _keys_of(shapes)
    return keys.class_count(shapes) if keys else None


def nearest_to_tf1(variable_names: Iterable[str]) -> str:
    """The supported feature extractor that is most like the model of a TF1 checkpoint."""
    names = "\n".join(variable_names)
    found = (model for pattern, model in _NEAREST_TO_TF1.items() if re.search(pattern, names))
    return next(found, "ssd_mobilenet_v2_keras")


def _keys_of(shapes: Shapes) -> CheckpointKeys | None:
    candidates = (family.checkpoint_keys for family in FAMILIES.values())
    return next((keys for keys in candidates if _first(keys.architectures, shapes)), None)


def _first(patterns: Mapping[str, str], paths: Iterable[str]) -> str | None:
    lines = "\n".join(paths)
    found = (name for name, pattern in patterns.items() if re.search(pattern, lines, re.MULTILINE))
    return next(found, None)


def _backbone(shapes: Shapes) -> str | None:
    kernels = {
        path: shape
        for path, shape in shapes.items()
        if len(shape) == 4 and part_of(path) == "backbone"
    }
    depthwise = [shape for path, shape in kernels.items() if path.endswith("depthwise_kernel")]
    sizes = [shape[:2] for shape in kernels.values()]
    if any("/downsample_input/" in path for path in kernels):
        return "Hourglass"
    if (1, 7) in sizes:
        return "Inception-ResNet v2"
    if depthwise and (5, 5) in sizes:
        is_b2 = len(depthwise) == 23 and max(shape[2] for shape in depthwise) == 2112
        depth = "B2" if is_b2 else _EFFICIENTNETS.get(len(depthwise))
        return f"EfficientNet-{depth}" if depth else "EfficientNet"
    if depthwise:
        # Only v2 has pointwise convolutions that narrow.
        narrows = any(shape[:2] == (1, 1) and shape[2] > shape[3] for shape in kernels.values())
        stem = min(shape[2] for shape in depthwise)
        width = "" if stem == _MOBILENET_STEM else f" (first layer {stem} wide)"
        return f"MobileNet v{2 if narrows else 1}{width}"
    if (7, 7) in sizes:
        depths = _BOTTLENECK_RESNETS if sizes.count((1, 1)) > 8 else _BASIC_RESNETS
        return depths.get(sizes.count((3, 3)), "ResNet")
    return _DARKNETS.get((sizes.count((3, 3)), sizes.count((1, 1))))
