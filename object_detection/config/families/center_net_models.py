"""The named and the tiny CenterNet models."""

from __future__ import annotations

from collections.abc import Iterator

from object_detection.config import recipes
from object_detection.config.backbones import BACKBONES
from object_detection.config.families.family import tiny_model
from object_detection.config.named_model import Model, square
from object_detection.config.recipes import Recipe, block, lines
from object_detection.protos.model_pb2 import DetectionModel

_PAIRED_KEYPOINTS = {
    "eye": 0.025,
    "ear": 0.035,
    "shoulder": 0.079,
    "elbow": 0.072,
    "wrist": 0.062,
    "hip": 0.107,
    "knee": 0.087,
    "ankle": 0.089,
}
# COCO's keypoints in their order, each with its sigma for the OKS metric.
COCO_KEYPOINTS = {"nose": 0.026} | {
    f"{side}_{part}": sigma
    for part, sigma in _PAIRED_KEYPOINTS.items()
    for side in ("left", "right")
}


def named() -> Iterator[Model]:
    for depth in (18, 50):
        name, title = f"centernet_timm_resnet{depth}_fpn", f"CenterNet on ImageNet ResNet-{depth}"
        recipe = _recipe(f"timm_resnet{depth}_fpn", 512) | {"fits_size": True}
        yield square(name, title, 512, recipe, BACKBONES[f"timm_resnet{depth}"].pretrained)
    for short_name, backbone, extractor, sizes in (
        ("mobilenet_v2_fpn", "MobileNet v2 with FPN", "mobilenet_v2_fpn_sep_conv", [512]),
        ("resnet50_v1_fpn", "ResNet-50 with FPN", "resnet_v1_50_fpn", [512]),
        ("resnet101_v1_fpn", "ResNet-101 with FPN", "resnet_v1_101_fpn", [512]),
        ("resnet50_v2", "ResNet-50 v2", "resnet_v2_50", [512]),
        ("resnet101_v2", "ResNet-101 v2", "resnet_v2_101", [512]),
        ("hourglass104", "Hourglass-104", "hourglass_104", [512, 1024]),
    ):
        for suffix in ("",) if "resnet101" in short_name else ("", "_kpts"):
            name, title = f"centernet_{short_name}{suffix}", f"CenterNet on {backbone}"
            for size in sizes:
                yield square(name, title, size, _recipe(extractor, size, keypoints=bool(suffix)))


def tiny_with_keypoints() -> DetectionModel:
    model = tiny_model("center_net")
    centers, boxes = model.center_net.object_center_params, model.center_net.object_detection_task
    task = model.center_net.keypoint_estimation_task.add(
        task_name="shape",
        keypoint_class_name="shape",
        keypoint_regression_loss_weight=0.1,
        num_candidates_per_keypoint=10,
        offset_peak_radius=1,
        per_keypoint_offset=True,
        heatmap_head_params=centers.center_head_params,
        offset_head_params=centers.center_head_params,
        regress_head_params=centers.center_head_params,
    )
    task.loss.localization_loss.CopyFrom(boxes.localization_loss)
    task.loss.classification_loss.CopyFrom(centers.classification_loss)
    return model


def _recipe(extractor: str, size: int, keypoints: bool = False) -> Recipe:
    mirrored = [0, *(index + step for index in range(1, 17, 2) for step in (1, 0))]
    flip = block("random_horizontal_flip", f"keypoint_flip_permutation: {mirrored}")
    crop = block(
        "random_crop_image", "min_aspect_ratio: 0.5\nmax_aspect_ratio: 1.7\nrandom_coef: 0.25"
    )
    steps = [flip if keypoints else recipes.FLIP, crop]
    steps += [f"random_adjust_{n} {{}}" for n in ("hue", "contrast", "saturation", "brightness")]
    is_hourglass = extractor.startswith("hourglass")
    batch_size, rate = (4, 0.00025) if is_hourglass else (16, 0.001)
    recipe = recipes.training(batch_size, steps, adam_rate=rate) | {
        "family": "center_net",
        "model": recipes.template("center_net"),
        "extractor": extractor,
        "resizer": recipes.padded(size, size),
        "heads": "use_depthwise: true" if extractor.endswith("sep_conv") else "",
    }
    if is_hourglass:
        recipe["extractor_extras"] = lines(
            "bgr_ordering: true",
            "channel_means: [104.01362, 114.034225, 119.916595]",
            "channel_stds: [73.60277, 69.89082, 70.91508]",
        )
    return recipe | _person_keypoints() if keypoints else recipe


def _person_keypoints() -> Recipe:
    def entries(field: str, factor: int) -> str:
        pairs = ((label, sigma * factor) for label, sigma in COCO_KEYPOINTS.items())
        return lines(*(f'{field} {{ key: "{key}" value: {value:g} }}' for key, value in pairs))

    return {
        "extra_output": "keypoints",
        "keypoint_task": recipes.template("keypoint_task"),
        "keypoint_widths": entries("keypoint_label_to_std", 10),
        "eval_extras": recipes.template("keypoint_metric"),
        "keypoint_sigmas": entries("keypoint_label_to_sigmas", 1),
        "reader_extras": f"num_keypoints: {len(COCO_KEYPOINTS)}",
    }
