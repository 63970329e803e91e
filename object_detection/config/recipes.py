"""The values that fill config/templates/ for each kind of model.

A recipe maps a template's `$names` to config text. Layers and losses follow the published
model zoo, so that its checkpoints fit. Batches are cut to suit one GPU, and rates with them.
"""

from __future__ import annotations

import functools
import importlib.resources
import re
import string
import textwrap
from typing import Any

from object_detection.config import support, yolo_anchors

Recipe = dict[str, Any]

# COCO's keypoints in their order, each with its sigma for the OKS metric.
COCO_KEYPOINTS = {
    "nose": 0.026,
    **{
        f"{side}_{part}": sigma
        for part, sigma in {
            "eye": 0.025,
            "ear": 0.035,
            "shoulder": 0.079,
            "elbow": 0.072,
            "wrist": 0.062,
            "hip": 0.107,
            "knee": 0.087,
            "ankle": 0.089,
        }.items()
        for side in ("left", "right")
    },
}

_TRUNCATED_NORMAL = "truncated_normal_initializer { stddev: 0.03 }"
_NORMAL = "random_normal_initializer { stddev: 0.01 }"
_OWN_HYPERPARAMS = "override_base_feature_extractor_hyperparams: true"
_RARE_OBJECTS = "class_prediction_bias_init: -4.6  # Every score starts near 0.01."
_FLIP = "random_horizontal_flip {}"
_COLOURS = [f"random_adjust_{name} {{}}" for name in ("hue", "contrast", "saturation")]
_RATE_PER_IMAGE = 0.04 / 64
# The published anchors as (height, width), for two scales and for three.
_YOLO_ANCHORS = {
    2: [(14, 10), (27, 23), (58, 37), (82, 81), (169, 135), (319, 344)],
    3: [
        *[(13, 10), (30, 16), (23, 33), (61, 30), (45, 62), (119, 59)],
        *[(90, 116), (198, 156), (326, 373)],
    ],
}
_DARKNET_WEIGHTS = """# Darknet's weights, whole or of the backbone, or a checkpoint of this model.
# Remove these two lines to train from scratch.
fine_tune_checkpoint: "PATH_TO_BE_CONFIGURED/pretrained.weights"
fine_tune_checkpoint_type: "detection"
"""
_ZOO_CHECKPOINT = """# Remove these three lines to train from scratch.
fine_tune_checkpoint: "PATH_TO_BE_CONFIGURED/checkpoint/ckpt-0"
fine_tune_checkpoint_type: "detection"
fine_tune_checkpoint_version: V2"""


def render(template: str, recipe: Recipe) -> str:
    """Fills a template. A `$name` alone on its line takes many lines, or none if it is absent."""

    def block(found: re.Match[str]) -> str:
        text = recipe.get(found[2])
        return textwrap.indent(text.rstrip("\n"), found[1]) + "\n" if text else ""

    text = re.sub(r"^( *)\$(\w+)\n", block, _template(template), flags=re.MULTILINE)
    return string.Template(text).substitute(recipe)


def render_model(recipe: Recipe) -> str:
    """What goes into the `model` block."""
    return render(recipe.get("template") or recipe["family"], recipe)


@functools.cache
def _template(name: str) -> str:
    folder = importlib.resources.files("object_detection.config") / "templates"
    return (folder / f"{name}.config").read_text(encoding="utf-8")


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def _block(name: str, *lines: str) -> str:
    return f"{name} {{\n{textwrap.indent(_lines(*lines), '  ')}\n}}"


def _stretched(size: int) -> str:
    return f"fixed_shape_resizer {{ height: {size} width: {size} }}"


def _padded(short_side: int, long_side: int) -> str:
    sides = f"min_dimension: {short_side}", f"max_dimension: {long_side}"
    return _block("keep_aspect_ratio_resizer", *sides, "pad_to_max_dimension: true")


def _hyperparams(initializer: str, l2: float, decay: float | None, swish: bool = False) -> str:
    recipe = {
        "activation": "SWISH" if swish else "RELU_6",
        "initializer": initializer,
        "l2": l2,
        "batch_norm": decay and f"batch_norm {{ decay: {decay} scale: true }}",
        "bias": swish and "force_use_bias: true",
    }
    return render("hyperparams", recipe)


def _training(batch_size: int, augmentation: list[str], adam_rate: float | None = None) -> Recipe:
    rate = adam_rate or batch_size * _RATE_PER_IMAGE
    recipe = {
        "batch_size": batch_size,
        "steps": 25000,
        "warmup_steps": 1000,
        "weights": _ZOO_CHECKPOINT,
        "optimizer_name": "adam_optimizer" if adam_rate else "momentum_optimizer",
        "rate": f"{rate:g}",
        "warmup_rate": f"{rate / 4:g}",
        "augmentation": _lines(*map(_augmentation_step, augmentation)),
    }
    return recipe | {"optimizer": render("cosine", recipe)}


def _augmentation_step(step: str) -> str:
    name = "data_augmentation_options"
    return f"{name} {{ {step} }}" if step.endswith("{}") else _block(name, step)


def _pyramid_anchors(low: int, high: int, per_octave: int, *more: str) -> str:
    return _block(
        "multiscale_anchor_generator",
        f"min_level: {low}\nmax_level: {high}\nanchor_scale: 4",
        f"aspect_ratios: [1, 2, 0.5]\nscales_per_octave: {per_octave}",
        *more,
    )


def _focal(gamma: float, alpha: float) -> Recipe:
    loss = f"weighted_sigmoid_focal {{ gamma: {gamma} alpha: {alpha} }}"
    return {
        "classification_loss": f"classification_loss {{ {loss} }}",
        "loss_extras": "encode_background_as_zeros: true\nnormalize_loc_loss_by_codesize: true",
    }


def ssd(extractor: str) -> Recipe:
    """SSD without a pyramid, at 300 by 300."""
    return {
        **_training(32, [_FLIP, "ssd_random_crop {}"]),
        **_focal(gamma=2, alpha=0.75),
        "family": "ssd",
        "extractor": extractor,
        "resizer": _stretched(300),
        "extractor_extras": _OWN_HYPERPARAMS,
        "extractor_hyperparams": _hyperparams(_TRUNCATED_NORMAL, 4e-5, 0.97),
        "predictor": "convolutional_box_predictor",
        "predictor_fields": _lines("kernel_size: 1", "use_dropout: false", _RARE_OBJECTS),
        "predictor_hyperparams": _hyperparams(_NORMAL, 4e-5, 0.97),
        "anchors": _block(
            "ssd_anchor_generator",
            "num_layers: 6\nmin_scale: 0.2\nmax_scale: 0.95",
            "aspect_ratios: [1, 2, 0.5, 3, 0.3333]",
        ),
        "nms_iou": 0.6,
    }


def ssd_pets() -> Recipe:
    """The classic recipe for the 37 breeds of Oxford-IIIT Pet: hard example mining and RMSProp."""
    miner = _block(
        "hard_example_miner",
        "loss_type: CLASSIFICATION\nnum_hard_examples: 3000",
        "iou_threshold: 0.99\nmax_negatives_per_positive: 3",
    )
    return ssd("ssd_mobilenet_v2_keras") | {
        "num_classes": 37,
        "extractor_hyperparams": _hyperparams(_TRUNCATED_NORMAL, 4e-5, 0.9997),
        "predictor_fields": "kernel_size: 3\nuse_dropout: false",
        "predictor_hyperparams": _hyperparams(_TRUNCATED_NORMAL, 4e-5, decay=None),
        "classification_loss": _lines("classification_loss { weighted_sigmoid {} }", miner),
        "loss_extras": "",
        "batch_size": 24,
        "steps": 200000,
        "optimizer": render("rms_prop", {"rate": 0.004}),
    }


def ssd_fpn(extractor: str, size: int, lite: bool = False) -> Recipe:
    """RetinaNet. The lite form has narrower, separable convolutions and one tower."""
    is_resnet = "resnet" in extractor
    l2, depth = (4e-4 if is_resnet else 4e-5), (128 if lite else 256)
    separable = "use_depthwise: true" if lite else ""
    crop = _block(
        "random_crop_image",
        "min_object_covered: 0\noverlap_thresh: 0\nmin_area: 0.75\nmax_aspect_ratio: 3",
    )
    return {
        **_training(16 if lite else 8, [_FLIP, crop]),
        **_focal(gamma=2, alpha=0.25),
        "family": "ssd",
        "extractor": extractor,
        "resizer": _stretched(size),
        "extractor_extras": _lines(
            f"fpn {{ min_level: 3 max_level: 7 additional_layer_depth: {depth} }}",
            separable,
            _OWN_HYPERPARAMS,
        ),
        "extractor_hyperparams": _hyperparams(
            _TRUNCATED_NORMAL if is_resnet else _NORMAL, l2, 0.997
        ),
        "predictor": "weight_shared_convolutional_box_predictor",
        "predictor_fields": _lines(
            f"depth: {depth}\nnum_layers_before_predictor: 4",
            separable,
            "share_prediction_tower: true" if lite else "",
            _RARE_OBJECTS,
        ),
        "predictor_hyperparams": _hyperparams(_NORMAL, l2, 0.997),
        "anchors": _pyramid_anchors(3, 7, per_octave=2),
        "nms_iou": 0.6,
    }


def efficientdet(backbone: int, size: int, width: int, repeats: int, tower_depth: int) -> Recipe:
    jitter = _block("random_scale_crop_and_pad_to_square", f"output_size: {size}")
    pyramid = _block(
        "bifpn",
        f"min_level: 3\nmax_level: 7\nnum_iterations: {repeats}\nnum_filters: {width}",
        'combine_method: "sum"' if backbone == 6 else "",
    )
    return {
        **_training(8 if size <= 768 else 2, [_FLIP, jitter]),
        **_focal(gamma=1.5, alpha=0.25),
        "family": "ssd",
        "extractor": f"ssd_efficientnet-b{backbone}_bifpn_keras",
        "background": "add_background_class: false",
        "resizer": _padded(size, size),
        "extractor_extras": pyramid,
        "extractor_hyperparams": _hyperparams(_TRUNCATED_NORMAL, 4e-5, 0.99, swish=True),
        "predictor": "weight_shared_convolutional_box_predictor",
        "predictor_fields": _lines(
            f"depth: {width}\nnum_layers_before_predictor: {tower_depth}\nuse_depthwise: true",
            _RARE_OBJECTS,
        ),
        "predictor_hyperparams": _hyperparams(_NORMAL, 4e-5, 0.99, swish=True),
        "anchors": _pyramid_anchors(3, 7, per_octave=3),
        "nms_iou": 0.5,
    }


def fine_tuned_resnet(hub_model: str, freeze_early: bool = False) -> Recipe:
    """ImageNet weights for one of timm's ResNets, and how they train."""
    early = 'freeze_variables: "/resnet[0-9]+/(conv1|layer1|layer2)/"  # Saves time on a CPU.'
    weights = _lines(
        "# To train from scratch, remove this, and each freeze_variables.",
        f'pretrained_backbone {{ hub_model: "{hub_model}" }}',
        'freeze_variables: "/resnet[0-9]+/.*BatchNorm"',
        early if freeze_early else "",
    )
    rates = 'learning_rate_multiplier { pattern: "/resnet[0-9]+/" multiplier: 0.25 }'
    return {"hub_model": hub_model, "weights": weights, "optimizer_extras": rates}


def anchor_free(depth: int, size: int) -> Recipe:
    """One prediction a cell of a narrow pyramid, on an ImageNet ResNet."""
    jitter = _block(
        "random_affine",
        "output_height: $input_height output_width: $input_width  # As in image_resizer.",
        "min_scale: 0.7 max_scale: 1.3",
    )
    return {
        **_training(16, [_FLIP, jitter, "random_color_jitter {}"], adam_rate=0.004),
        **fine_tuned_resnet(support.TIMM_RESNETS[depth]),
        "family": "ssd",
        "template": "anchor_free",
        "extractor": f"ssd_timm_resnet{depth}_fpn",
        "resizer": _stretched(size),
        "fits_size": True,
        "input_height": size,
        "input_width": size,
        "adam_rate": 0.002,
        "width": 64 if depth == 18 else 128,
        "min_level": 3,
        "max_level": 5,
        "anchor_scale": 4,
        "clipping": "gradient_clipping_by_norm: 10",
    }


def _two_stages(extractor: str, resizer: str, batch_size: int) -> Recipe:
    return {
        **_training(batch_size, [_FLIP]),
        "family": "faster_rcnn",
        "extractor": extractor,
        "resizer": resizer,
        "anchors": _block(
            "grid_anchor_generator", "scales: [0.25, 0.5, 1, 2]", "aspect_ratios: [0.5, 1, 2]"
        ),
        "crop_size": 14,
        "pool_size": 2,
        "max_detections": 100,
        "clipping": "gradient_clipping_by_norm: 10",
    }


def faster_rcnn(depth: int, short_side: int, long_side: int) -> Recipe:
    """The square sizes train the backbone's batch norm, and share one box among the classes."""
    extractor = f"faster_rcnn_resnet{depth}_keras"
    if short_side != long_side:
        return _two_stages(extractor, _padded(short_side, long_side), batch_size=2)
    resizer = _stretched(1024) if long_side == 1024 else _padded(short_side, long_side)
    return _two_stages(extractor, resizer, batch_size=4) | {
        "extractor_extras": "batch_norm_trainable: true",
        "clip_anchors": "clip_anchors_to_image: true",
        "predictor_fields": "share_box_across_classes: true",
        "max_detections": 300,
    }


def faster_rcnn_fpn(depth: int, size: int) -> Recipe:
    return faster_rcnn(depth, size, size) | {
        "extractor": f"faster_rcnn_resnet{depth}_fpn_keras",
        "extractor_extras": _lines(
            "batch_norm_trainable: true\nfpn { min_level: 2 max_level: 6 }",
            _OWN_HYPERPARAMS,
            _block("conv_hyperparams", _hyperparams(_TRUNCATED_NORMAL, 4e-4, 0.997).rstrip()),
        ),
        "anchors": _pyramid_anchors(2, 6, 2, "normalize_coordinates: false"),
        "predictor_fields": "",
    }


def inception_rcnn(size: int, masks: bool) -> Recipe:
    recipe = _two_stages("faster_rcnn_inception_resnet_v2_keras", _stretched(size), batch_size=2)
    recipe |= {"crop_size": 17, "pool_size": 1}
    if not masks:
        return recipe
    return recipe | {
        "stages": "number_of_stages: 3  # The third predicts masks.\nresize_masks: false",
        "predictor_fields": render("mask_head", {}),
        "mask_loss": "second_stage_mask_prediction_loss_weight: 4",
        "reader_extras": "load_instance_masks: true\nmask_type: PNG_MASKS",
        "eval_extras": 'metrics_set: "coco_mask_metrics"',
    }


def center_net(extractor: str, size: int, keypoints: bool = False) -> Recipe:
    mirrored = [0, *(index + step for index in range(1, 17, 2) for step in (1, 0))]
    flip = _block("random_horizontal_flip", f"keypoint_flip_permutation: {mirrored}")
    crop = _block(
        "random_crop_image", "min_aspect_ratio: 0.5\nmax_aspect_ratio: 1.7\nrandom_coef: 0.25"
    )
    steps = [flip if keypoints else _FLIP, crop, *_COLOURS, "random_adjust_brightness {}"]
    is_hourglass = extractor.startswith("hourglass")
    recipe = {
        **_training(4 if is_hourglass else 16, steps, adam_rate=0.00025 if is_hourglass else 0.001),
        "family": "center_net",
        "extractor": extractor,
        "resizer": _padded(size, size),
        "heads": "use_depthwise: true" if extractor.endswith("sep_conv") else "",
    }
    if is_hourglass:
        recipe["extractor_extras"] = _lines(
            "bgr_ordering: true",
            "channel_means: [104.01362, 114.034225, 119.916595]",
            "channel_stds: [73.60277, 69.89082, 70.91508]",
        )
    return recipe | _person_keypoints() if keypoints else recipe


def pretrained_center_net(depth: int, size: int) -> Recipe:
    recipe = center_net(f"timm_resnet{depth}_fpn", size) | {"fits_size": True}
    return recipe | fine_tuned_resnet(support.TIMM_RESNETS[depth])


def multi_scale(low: int, high: int) -> str:
    return f"multi_scale {{ min_size: {low} max_size: {high} size_step: 32 every_n_steps: 10 }}"


def yolo(extractor: str, hub_model: str | None = None) -> Recipe:
    """At 416 by 416, with the published anchors. On Darknet it has the published 80 classes."""
    anchors = _YOLO_ANCHORS[support.YOLO_SCALES[extractor]]
    steps = [_FLIP, "random_affine {}", "random_color_jitter {}"]
    recipe = {
        **_training(16, steps, adam_rate=0.001),
        "family": "yolo",
        "extractor": extractor,
        "resizer": _stretched(416),
        "fits_size": True,
        "anchors": yolo_anchors.to_text(anchors),
        "train_extras": multi_scale(320, 608),
    }
    if hub_model:
        recipe |= fine_tuned_resnet(hub_model)
    else:
        recipe |= {"num_classes": 80, "weights": _DARKNET_WEIGHTS}
    decay = "weight_decay { rate: 0.05 }  # Of kernels only: no bias or batch norm decays."
    return recipe | {"weight_decay_block": decay}


def _person_keypoints() -> Recipe:
    def entries(field: str, factor: int) -> str:
        pairs = ((label, sigma * factor) for label, sigma in COCO_KEYPOINTS.items())
        return _lines(*(f'{field} {{ key: "{key}" value: {value:g} }}' for key, value in pairs))

    widths, sigmas = entries("keypoint_label_to_std", 10), entries("keypoint_label_to_sigmas", 1)
    return {
        "keypoint_task": render("keypoint_task", {"keypoint_widths": widths}),
        "eval_extras": render("keypoint_metric", {"keypoint_sigmas": sigmas}),
        "reader_extras": f"num_keypoints: {len(COCO_KEYPOINTS)}",
    }
