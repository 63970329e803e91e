"""YOLOv3."""

from __future__ import annotations

import re
from collections.abc import Iterator

from object_detection.config import backbones, recipes, yolo_anchors
from object_detection.config.backbones import BACKBONES, alias
from object_detection.config.families.checkpoint_keys import CheckpointKeys, Shapes
from object_detection.config.families.family import DataFit, Family, boxes_only, tiny_model
from object_detection.config.named_model import Model, square
from object_detection.config.recipes import Recipe
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.protos.model_pb2 import DetectionModel

# An anchor's channels are in Darknet's order: x, y, width, height, objectness, then the classes.
CHANNELS_BEFORE_CLASSES = 5

_NECKS = {
    "darknet53": "pyramid",
    "darknet_tiny": "tiny_pyramid",
    "timm_resnet18": "narrow_pyramid",
    "timm_resnet50": "pyramid",
}
EXTRACTORS = backbones.extractor_types(
    usual_neck="pyramid",
    aliases={
        prefix + name: alias(name, neck)
        for prefix in ("yolo_", "")
        for name, neck in _NECKS.items()
    },
)


def scale_count(extractor_type: str) -> int:
    """The number of scales at which the model predicts."""
    return 2 if EXTRACTORS[extractor_type].neck == "tiny_pyramid" else 3


def _errors(model: DetectionModel, training: bool) -> Iterator[InputError]:
    kind, blocks = model.yolo.feature_extractor.type, model.yolo.anchors
    place = "model.yolo.anchors"
    if kind in EXTRACTORS and len(blocks) != scale_count(kind):
        yield InputError(
            f"`{kind}` has {scale_count(kind)} scales, but the config has"
            f" {wording.counted(len(blocks), 'block')} of anchors.",
            place=place,
            fix="Give each scale one, finest first, such as"
            " `anchors { widths: [10, 16, 33] heights: [13, 30, 23] }`.",
        )
    for index, block in enumerate(blocks):
        if not block.widths or len(block.widths) != len(block.heights):
            yield InputError(
                f"It has the widths {list(block.widths)} and the heights {list(block.heights)}.",
                place=f"{place}[{index}]",
                fix="Give one width and one height for each anchor, in pixels above 0.",
            )


def _without_effect(model: DetectionModel) -> dict[str, bool]:
    config = model.yolo.post_processing
    return {"PostProcessing.score_converter": config.score_converter != config.SIGMOID}


def _set_loss_ratio(model: DetectionModel, ratio: float) -> None:
    model.yolo.loss.localization_weight = 1.0
    model.yolo.loss.objectness_weight = model.yolo.loss.classification_weight = ratio


def _class_count(shapes: Shapes) -> int | None:
    for path, shape in shapes.items():
        if anchors := re.search(r"/_yolo_outputs/\d+/anchors_(\d+)/bias$", path):
            return shape[0] // int(anchors[1]) - CHANNELS_BEFORE_CLASSES
    return None


_CHECKPOINT_KEYS = CheckpointKeys(
    architectures={"YOLOv3": r"/_yolo_outputs/"},
    parts={"output head": r"/_yolo_outputs/"},
    class_count=_class_count,
)


_SIZE, _STRIDE = 416, 32
# The published anchors, as (height, width).
_TINY_ANCHORS = [(14, 10), (27, 23), (58, 37), (82, 81), (169, 135), (319, 344)]
_ANCHORS = [(13, 10), (30, 16), (23, 33), (61, 30), (45, 62), (119, 59)]
_ANCHORS += [(90, 116), (198, 156), (326, 373)]
_DARKNET_WEIGHTS = """# Darknet's weights, whole or of the backbone, or a checkpoint of this model.
# Remove these two lines to train from scratch.
fine_tune_checkpoint: "PATH_TO_BE_CONFIGURED/pretrained.weights"
fine_tune_checkpoint_type: "detection"
"""


def _named_models() -> Iterator[Model]:
    darknet: Recipe = {"num_classes": 80, "weights": _DARKNET_WEIGHTS}
    full, tiny = _recipe("yolo_darknet53", _ANCHORS), _recipe("yolo_darknet_tiny", _TINY_ANCHORS)
    yield square("yolov3", "YOLOv3 on Darknet-53", _SIZE, full | darknet)
    yield square("yolov3_tiny", "YOLOv3-tiny", _SIZE, tiny | darknet)
    for depth in (18, 50):
        name, title = f"yolov3_resnet{depth}", f"YOLOv3 on ImageNet ResNet-{depth}"
        recipe = _recipe(f"yolo_timm_resnet{depth}", _ANCHORS)
        yield square(name, title, _SIZE, recipe, BACKBONES[f"timm_resnet{depth}"].pretrained)


def _fit(recipe: Recipe, data: DataFit) -> Recipe:
    """Its anchors, and the sizes that it trains at."""
    side = max(data.input_size)
    reach = side // 4 // _STRIDE * _STRIDE
    return {
        "anchors": yolo_anchors.to_text(data.cluster_anchors(int(recipe["anchor_count"]))),
        "train_extras": _multi_scale(side - reach, side + reach) if reach else "",
    }


def _recipe(extractor: str, anchors: list[tuple[int, int]]) -> Recipe:
    steps = [recipes.FLIP, "random_affine {}", "random_color_jitter {}"]
    decay = "weight_decay { rate: 0.05 }  # Of kernels only: no bias or batch norm decays."
    return {
        **recipes.training(16, steps, adam_rate=0.001),
        "family": "yolo",
        "model": recipes.template("yolo"),
        "extractor": extractor,
        "resizer": recipes.fixed_shape(_SIZE, _SIZE),
        "fits_size": True,
        "anchors": yolo_anchors.to_text(anchors),
        "anchor_count": len(anchors),
        "train_extras": _multi_scale(320, 608),
        "weight_decay_block": decay,
    }


def _multi_scale(low: int, high: int) -> str:
    return f"multi_scale {{ min_size: {low} max_size: {high} size_step: 32 every_n_steps: 10 }}"


FAMILY = Family(
    name="yolo",
    package="object_detection.detectors.yolo",
    extractors=EXTRACTORS,
    takes_users_extractors=False,
    capabilities=lambda model: boxes_only(model.yolo.post_processing.batch_non_max_suppression),
    set_max_detections=None,
    keypoint_map_field=None,
    checkpoint_keys=_CHECKPOINT_KEYS,
    errors=_errors,
    required_fields="",
    without_effect=_without_effect,
    classification_loss=None,
    set_loss_ratio=_set_loss_ratio,
    override_keys={},
    named_models=_named_models,
    read_hub_folder=None,
    fit=_fit,
    tiny_models={"yolo": lambda: tiny_model("yolo")},
    steady_loss=None,
)
