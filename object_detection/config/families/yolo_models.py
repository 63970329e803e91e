"""The named YOLO models, and what `init` fits in them."""

from __future__ import annotations

from collections.abc import Iterator

from object_detection.config import recipes, yolo_anchors
from object_detection.config.backbones import BACKBONES
from object_detection.config.families.family import DataFit
from object_detection.config.named_model import Model, square
from object_detection.config.recipes import Recipe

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


def named() -> Iterator[Model]:
    darknet: Recipe = {"num_classes": 80, "weights": _DARKNET_WEIGHTS}
    full, tiny = _recipe("yolo_darknet53", _ANCHORS), _recipe("yolo_darknet_tiny", _TINY_ANCHORS)
    yield square("yolov3", "YOLOv3 on Darknet-53", _SIZE, full | darknet)
    yield square("yolov3_tiny", "YOLOv3-tiny", _SIZE, tiny | darknet)
    for depth in (18, 50):
        name, title = f"yolov3_resnet{depth}", f"YOLOv3 on ImageNet ResNet-{depth}"
        recipe = _recipe(f"yolo_timm_resnet{depth}", _ANCHORS)
        yield square(name, title, _SIZE, recipe, BACKBONES[f"timm_resnet{depth}"].pretrained)


def fit(recipe: Recipe, data: DataFit) -> Recipe:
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
