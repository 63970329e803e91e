"""SSD, with RetinaNet, EfficientDet and the anchor-free models."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from object_detection.config import backbones, recipes, schema, value_checks
from object_detection.config.backbones import alias
from object_detection.config.families import anchor_free
from object_detection.config.families.checkpoint_keys import CheckpointKeys, Shapes, output_channels
from object_detection.config.families.family import (
    Capabilities,
    DataFit,
    Family,
    boxes_only,
    tiny_model,
)
from object_detection.config.named_model import Model, square
from object_detection.config.recipes import (
    FLIP,
    OWN_HYPERPARAMS,
    TRUNCATED_NORMAL,
    Recipe,
    block,
    hyperparams,
    lines,
)
from object_detection.core.errors import InputError
from object_detection.protos.model_pb2 import DetectionModel

EXTRACTORS = backbones.extractor_types(
    usual_neck="fpn",
    aliases={
        "ssd_mobilenet_v1_keras": alias(
            "mobilenet_v1", "extra_maps", stages=("block_11", "block_13")
        ),
        "ssd_mobilenet_v1_fpn_keras": alias("mobilenet_v1", "fpn"),
        "ssd_mobilenet_v2_keras": alias(
            "mobilenet_v2", "extra_maps", stages=("block_13_expand", "top")
        ),
        "ssd_mobilenet_v2_fpn_keras": alias("mobilenet_v2", "fpn"),
        # A plain pyramid is 256 deep, and neither separable nor explicitly padded, in any config.
        **{f"ssd_resnet{n}_v1_fpn_keras": alias(f"resnet{n}", "plain_fpn") for n in (50, 101, 152)},
        **{
            f"ssd_efficientnet-b{n}_bifpn_keras": alias(
                f"efficientnet_b{n}", "bifpn", keeps_unused_stages=True
            )
            for n in range(8)
        },
        **{f"ssd_timm_resnet{n}_fpn": alias(f"timm_resnet{n}", "fpn") for n in (18, 50)},
    },
)

DISTRIBUTION_BINS = 17  # For each side of a box. It is fixed, so that shapes tell the class count.

# The block of the feature extractor that gives each kind of pyramid its levels.
_PYRAMID_BLOCKS = {"fpn": "fpn", "plain_fpn": "fpn", "bifpn": "bifpn"}


def _capabilities(model: DetectionModel) -> Capabilities:
    can = boxes_only(model.ssd.post_processing.batch_non_max_suppression)
    if not model.ssd.HasField("prototype_masks"):
        return can
    return dataclasses.replace(can, predicts_masks=True, xla_obstacle="the crops of its masks")


def _errors(model: DetectionModel, training: bool) -> Iterator[InputError]:
    loss, extractor = model.ssd.loss, model.ssd.feature_extractor
    is_focal = loss.classification_loss.HasField("weighted_sigmoid_focal")
    if is_focal and loss.HasField("hard_example_miner"):
        yield InputError(
            "Focal loss already favours hard cases, so `hard_example_miner` does not go with it.",
            place="model.ssd.loss",
            fix="Remove the miner, or use `weighted_sigmoid`.",
        )
    has_bins = model.ssd.box_coder.HasField("distribution_box_coder")
    if has_bins and not loss.localization_loss.HasField("decoded_iou"):
        yield InputError(
            "This loss compares codes, but those of `distribution_box_coder` are no boxes.",
            place="model.ssd.loss.localization_loss",
            fix="Use `decoded_iou { kind: GIOU }`.",
        )
    kind = EXTRACTORS.get(extractor.type)
    block = _PYRAMID_BLOCKS.get(kind.neck) if kind else None
    if block == "bifpn":
        place = "model.ssd.feature_extractor.bifpn"
        yield from value_checks.missing(extractor.bifpn, place, "num_iterations num_filters")
    has_levels = block and block == extractor.WhichOneof("feature_pyramid_oneof")
    if has_levels and model.ssd.anchor_generator.HasField("multiscale_anchor_generator"):
        pyramid = extractor.bifpn if block == "bifpn" else extractor.fpn
        grid = model.ssd.anchor_generator.multiscale_anchor_generator
        if pyramid.max_level - pyramid.min_level != grid.max_level - grid.min_level:
            yield InputError(
                f"The anchors have levels {grid.min_level} to {grid.max_level}, but `{block}` has "
                f"{pyramid.min_level} to {pyramid.max_level}.",
                place="model.ssd.anchor_generator",
                fix="Give both the same `min_level` and `max_level`.",
            )


def _without_effect(model: DetectionModel) -> dict[str, bool]:
    config = model.ssd.feature_extractor
    kind = EXTRACTORS.get(config.type)
    ignoring_necks = {
        "fpn": ("extra_maps", "bifpn"),
        "bifpn": ("extra_maps", "fpn", "plain_fpn"),
        "use_depthwise": ("plain_fpn", "bifpn"),
        "use_explicit_padding": ("plain_fpn", "bifpn"),
        "depth_multiplier": ("bifpn",),
        "min_depth": ("bifpn",),
        "num_layers": ("fpn", "plain_fpn", "bifpn"),
    }
    has_norm = "batch_norm" in (config.conv_hyperparams.WhichOneof("normalizer_oneof") or "")
    changed = {s.path for s in schema.settings(config) if not s.is_default}
    return {
        f"SsdFeatureExtractor.{field}": field in changed and kind is not None and kind.neck in necks
        for field, necks in ignoring_necks.items()
    } | {
        "FeaturePyramidNetworks.normalize_projections": not has_norm,
        "Loss.distribution_weight": not model.ssd.box_coder.HasField("distribution_box_coder"),
    }


def _set_loss_ratio(model: DetectionModel, ratio: float) -> None:
    model.ssd.loss.localization_weight = 1.0
    model.ssd.loss.classification_weight = ratio


_BIFPN = "/_bifpn_stage/"
_CLASS_HEAD = r"/_box_predictor/(.*/)?_class_predictor_layers/"
_BOX_HEAD = r"/_box_predictor/(.*/)?_box_encoder_layers/"


def _class_count(shapes: Shapes) -> int | None:
    scores, codes = output_channels(shapes, _CLASS_HEAD), output_channels(shapes, _BOX_HEAD)
    if not (scores and codes):
        return None
    has_background = not any(_BIFPN in path for path in shapes)
    per_anchor = 4 if codes % (4 * DISTRIBUTION_BINS) else 4 * DISTRIBUTION_BINS
    return scores * per_anchor // codes - has_background


_CHECKPOINT_KEYS = CheckpointKeys(
    architectures={"EfficientDet": _BIFPN, "SSD": r"/_box_predictor/"},
    parts={
        "backbone": r"/_efficientnet/",
        "class head": _CLASS_HEAD,
        "box head": _BOX_HEAD,
        "mask head": r"/_mask_head/",
        "head towers": r"/_box_predictor/",
    },
    class_count=_class_count,
)


_NORMAL = "random_normal_initializer { stddev: 0.01 }"
_RARE_OBJECTS = "class_prediction_bias_init: -4.6  # Every score starts near 0.01."
# EfficientDet D0 to D7: backbone, input size, pyramid width, pyramid repeats, tower depth.
_EFFICIENTDETS = (
    (0, 512, 64, 3, 3),
    (1, 640, 88, 4, 3),
    (2, 768, 112, 5, 3),
    (3, 896, 160, 6, 4),
    (4, 1024, 224, 7, 4),
    (5, 1280, 288, 7, 4),
    (6, 1408, 384, 8, 5),
    (6, 1536, 384, 8, 5),
)


def _named_models() -> Iterator[Model]:
    yield from anchor_free.named_models(EXTRACTORS)
    for version in (1, 2):
        name, title = f"ssd_mobilenet_v{version}", f"SSD on MobileNet v{version}"
        yield square(name, title, 300, _classic(f"{name}_keras"))
        yield square(f"{name}_fpn", f"{title} with FPN", 640, _retinanet(f"{name}_fpn_keras", 640))
    for size in (320, 640):
        lite = _retinanet("ssd_mobilenet_v2_fpn_keras", size, lite=True)
        yield square("ssd_mobilenet_v2_fpnlite", "SSD on MobileNet v2 with FPNLite", size, lite)
    name, title = "ssd_mobilenet_v2_pets_keras", "SSD on MobileNet v2 for Oxford-IIIT Pet"
    yield Model(name, name, title, (300, 300), _pets())
    for depth in (50, 101, 152):
        name, title = f"ssd_resnet{depth}_v1_fpn", f"RetinaNet on ResNet-{depth}"
        for size in (640, 1024):
            yield square(name, title, size, _retinanet(f"{name}_keras", size))
    for number, shape in enumerate(_EFFICIENTDETS):
        name, title = f"efficientdet_d{number}", f"EfficientDet D{number}"
        yield square(name, title, shape[1], _efficientdet(*shape))


def _tiny_with_masks() -> DetectionModel:
    model = tiny_model("ssd")
    model.ssd.prototype_masks.depth = 16
    return model


def _fit(recipe: Recipe, data: DataFit) -> Recipe:
    """Only the anchor-free recipe leaves its pyramid open. The others' must match checkpoints."""
    return data.pyramid if "anchor_scale" in recipe else {}


def _with_focal_loss(gamma: float, alpha: float) -> Recipe:
    loss = f"weighted_sigmoid_focal {{ gamma: {gamma} alpha: {alpha} }}"
    return {
        "family": "ssd",
        "model": recipes.template("ssd"),
        "classification_loss": f"classification_loss {{ {loss} }}",
        "loss_extras": "encode_background_as_zeros: true\nnormalize_loc_loss_by_codesize: true",
    }


def _classic(extractor: str) -> Recipe:
    """SSD without a pyramid, at 300 by 300."""
    return {
        **recipes.training(32, [FLIP, "ssd_random_crop {}"]),
        **_with_focal_loss(gamma=2, alpha=0.75),
        "extractor": extractor,
        "resizer": recipes.fixed_shape(300, 300),
        "extractor_extras": OWN_HYPERPARAMS,
        "extractor_hyperparams": hyperparams(TRUNCATED_NORMAL, 4e-5),
        "predictor": "convolutional_box_predictor",
        "predictor_fields": lines("kernel_size: 1", "use_dropout: false", _RARE_OBJECTS),
        "predictor_hyperparams": hyperparams(_NORMAL, 4e-5),
        "norm_decay": 0.97,
        "anchors": block(
            "ssd_anchor_generator",
            "num_layers: 6\nmin_scale: 0.2\nmax_scale: 0.95",
            "aspect_ratios: [1, 2, 0.5, 3, 0.3333]",
        ),
        "nms_iou": 0.6,
    }


def _pets() -> Recipe:
    """For the 37 breeds of Oxford-IIIT Pet, with hard example mining and RMSProp."""
    miner = block(
        "hard_example_miner",
        "loss_type: CLASSIFICATION\nnum_hard_examples: 3000",
        "iou_threshold: 0.99\nmax_negatives_per_positive: 3",
    )
    return _classic("ssd_mobilenet_v2_keras") | {
        "num_classes": 37,
        "predictor_fields": "kernel_size: 3\nuse_dropout: false",
        "predictor_hyperparams": hyperparams(TRUNCATED_NORMAL, 4e-5, batch_norm=False),
        "norm_decay": 0.9997,
        "classification_loss": lines("classification_loss { weighted_sigmoid {} }", miner),
        "loss_extras": "",
        "batch_size": 24,
        "steps": 200000,
        "optimizer": recipes.template("rms_prop"),
        "rate": 0.004,
    }


def _retinanet(extractor: str, size: int, lite: bool = False) -> Recipe:
    """The lite form has narrower, separable convolutions and one tower."""
    is_resnet = "resnet" in extractor
    l2, depth = (4e-4 if is_resnet else 4e-5), (128 if lite else 256)
    separable = "use_depthwise: true" if lite else ""
    crop = block(
        "random_crop_image",
        "min_object_covered: 0\noverlap_thresh: 0\nmin_area: 0.75\nmax_aspect_ratio: 3",
    )
    return {
        **recipes.training(16 if lite else 8, [FLIP, crop]),
        **_with_focal_loss(gamma=2, alpha=0.25),
        "extractor": extractor,
        "resizer": recipes.fixed_shape(size, size),
        "extractor_extras": lines(
            f"fpn {{ min_level: 3 max_level: 7 additional_layer_depth: {depth} }}",
            separable,
            OWN_HYPERPARAMS,
        ),
        "extractor_hyperparams": hyperparams(TRUNCATED_NORMAL if is_resnet else _NORMAL, l2),
        "predictor": "weight_shared_convolutional_box_predictor",
        "predictor_fields": lines(
            f"depth: {depth}\nnum_layers_before_predictor: 4",
            separable,
            "share_prediction_tower: true" if lite else "",
            _RARE_OBJECTS,
        ),
        "predictor_hyperparams": hyperparams(_NORMAL, l2),
        "norm_decay": 0.997,
        "anchors": recipes.pyramid_anchors(3, 7, per_octave=2),
        "nms_iou": 0.6,
    }


def _efficientdet(backbone: int, size: int, width: int, repeats: int, tower_depth: int) -> Recipe:
    jitter = block("random_scale_crop_and_pad_to_square", f"output_size: {size}")
    return {
        **recipes.training(8 if size <= 768 else 2, [FLIP, jitter]),
        **_with_focal_loss(gamma=1.5, alpha=0.25),
        "extractor": f"ssd_efficientnet-b{backbone}_bifpn_keras",
        "background": "add_background_class: false",
        "resizer": recipes.padded(size, size),
        "extractor_extras": block(
            "bifpn",
            f"min_level: 3\nmax_level: 7\nnum_iterations: {repeats}\nnum_filters: {width}",
            'combine_method: "sum"' if backbone == 6 else "",
        ),
        "extractor_hyperparams": hyperparams(TRUNCATED_NORMAL, 4e-5, swish=True),
        "predictor": "weight_shared_convolutional_box_predictor",
        "predictor_fields": lines(
            f"depth: {width}\nnum_layers_before_predictor: {tower_depth}\nuse_depthwise: true",
            _RARE_OBJECTS,
        ),
        "predictor_hyperparams": hyperparams(_NORMAL, 4e-5, swish=True),
        "norm_decay": 0.99,
        "anchors": recipes.pyramid_anchors(3, 7, per_octave=3),
        "nms_iou": 0.5,
    }


FAMILY = Family(
    name="ssd",
    package="object_detection.detectors.ssd",
    extractors=EXTRACTORS,
    takes_users_extractors=True,
    capabilities=_capabilities,
    set_max_detections=None,
    keypoint_map_field=None,
    checkpoint_keys=_CHECKPOINT_KEYS,
    errors=_errors,
    required_fields="""box_coder matcher similarity_calculator box_predictor anchor_generator
        post_processing loss""",
    without_effect=_without_effect,
    classification_loss=lambda model: model.ssd.loss.classification_loss,
    set_loss_ratio=_set_loss_ratio,
    override_keys={},
    named_models=_named_models,
    read_hub_folder=None,
    fit=_fit,
    tiny_models={"ssd": lambda: tiny_model("ssd"), "ssd_masks": _tiny_with_masks},
    steady_loss=None,
)
