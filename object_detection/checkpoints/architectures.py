"""Names for what a checkpoint or a model is, told from its variables' paths and shapes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from object_detection.config.backbones import BACKBONES
from object_detection.config.families import FAMILIES
from object_detection.config.families.checkpoint_keys import CheckpointKeys, Shapes
from object_detection.nn.backbones.backbone import Kernels, backbone_class

# The parts that all families name alike.
_COMMON_PARTS = {
    "backbone": r"^feature_extractor/|/classification_backbone/",
    "neck": r"/_feature_extractor",
}
_NECKS = {
    "FPNLite": r"fpn_features_generator/.*depthwise",
    "FPN": r"fpn_features_generator/",
}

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


def class_count(shapes: Shapes, at_least: int = 0) -> int | None:
    """The number of classes, if the background column is as in the published configs.

    `at_least`, the largest id that it was trained on, shows where that column is missing.
    """
    keys = _keys_of(shapes)
    count = keys.class_count(shapes) if keys else None
    return count and count + (at_least == count + 1)


def separable_switch(shapes: Shapes, path: str) -> str | None:
    """The config field that makes the convolution at `path` separable, if the family names one."""
    keys = _keys_of(shapes)
    return _first(keys.separable_switches, [path]) if keys else None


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
    paths = (path for path, shape in shapes.items() if len(shape) == 4)
    kernels = Kernels({path: shapes[path] for path in paths if part_of(path) == "backbone"})
    # New backbones are asked first, so that older ones need no change to rule them out.
    titles = (backbone_class(row.network).identify(kernels) for row in reversed(BACKBONES.values()))
    return next(filter(None, titles), None)
