"""Names for what a checkpoint or a model is, told from its variables' paths and shapes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

Shapes = Mapping[str, tuple[int, ...]]

_BACKBONE = (
    r"^feature_extractor/|/(classification_backbone|_base_model|_efficientnet|_network)/"
    r"|/_feature_extractor_for_\w+/layer_with_weights"
)
# The first pattern that a path contains names its part.
_PARTS = {
    "backbone": _BACKBONE,
    "neck": r"/_feature_extractor",
    "proposal network": r"/_first_stage_",
    "mask head": r"/_third_stage_heads/",
    "keypoint heads": r"/_prediction_head_dict/.*keypoint",
    "class head": r"/_class_predictor_layers/|/_prediction_head_dict/object_center/",
    "output head": r"/_yolo_outputs/",
    "box head": r"/_box_encoder_layers/|/_prediction_head_dict/box",
    "head towers": r"/_box_predictor/",
}
_FAMILIES = {
    "Mask R-CNN": r"/_third_stage_heads/",
    "Faster R-CNN": r"/_feature_extractor_for_proposal_features/",
    "CenterNet": r"/_prediction_head_dict/",
    "YOLOv3": r"/_yolo_outputs/",
    "EfficientDet": r"/_bifpn_stage/",
    "SSD": r"/_box_predictor/",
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
    family, backbone = _first(_FAMILIES, shapes), _backbone(shapes)
    if family is None:
        return backbone and f"a {backbone} backbone alone"
    pieces = " and ".join(filter(None, [backbone, _first(_NECKS, shapes)]))
    return f"{family} with {pieces}" if pieces else family


def part_of(path: str) -> str:
    """The part of a model that a variable is in. In users' own models, its top attribute."""
    return _first(_PARTS, [path]) or path.split("/")[:2][-1]


def _class_columns(shapes: Shapes) -> int | None:
    """The scores that the model gives each box: its classes, and the background if it has one."""

    def width(pattern: str) -> int | None:
        # The output layer of a head is its last, and has a bias.
        biases = sorted(path for path in shapes if re.search(pattern + r".*/bias$", path))
        return shapes[biases[-1]][0] if biases else None

    scores, codes = (
        width(f"/_box_predictor/(.*/)?{layers}/")
        for layers in ("_class_predictor_layers", "_box_encoder_layers")
    )
    if scores and codes:
        return scores * 4 // codes
    return width("/_class_prediction_head/") or width("/object_center/")


def class_count(shapes: Shapes, at_least: int = 0) -> int | None:
    """The number of classes, if the background column is as in the published configs.

    `at_least`, the largest id that it was trained on, shows where that column is missing.
    """
    for path, shape in shapes.items():
        if anchors := re.search(r"/_yolo_outputs/\d+/anchors_(\d+)/bias$", path):
            return shape[0] // int(anchors[1]) - 5  # Less the box and the objectness.
    columns = _class_columns(shapes)
    has_background = _first(_FAMILIES, shapes) not in ("CenterNet", "EfficientDet")
    return columns and columns - (has_background and at_least != columns)


def nearest_to_tf1(variable_names: Iterable[str]) -> str:
    """The supported feature extractor that is most like the model of a TF1 checkpoint."""
    names = "\n".join(variable_names)
    found = (model for pattern, model in _NEAREST_TO_TF1.items() if re.search(pattern, names))
    return next(found, "ssd_mobilenet_v2_keras")


def _first(patterns: Mapping[str, str], paths: Iterable[str]) -> str | None:
    lines = "\n".join(paths)
    found = (name for name, pattern in patterns.items() if re.search(pattern, lines, re.MULTILINE))
    return next(found, None)


def _backbone(shapes: Shapes) -> str | None:
    kernels = {
        path: shape
        for path, shape in shapes.items()
        if len(shape) == 4 and re.search(_BACKBONE, path)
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
