"""SSD, with RetinaNet, EfficientDet and the anchor-free models."""

from __future__ import annotations

from collections.abc import Iterator

from object_detection.config import backbones, schema, value_checks
from object_detection.config.backbones import alias
from object_detection.config.families import ssd_models
from object_detection.config.families.checkpoint_keys import CheckpointKeys, Shapes, output_channels
from object_detection.config.families.family import (
    Family,
    boxes_only,
    limit_suppression,
    tiny_model,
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


# The block of the feature extractor that gives each kind of pyramid its levels.
_PYRAMID_BLOCKS = {"fpn": "fpn", "plain_fpn": "fpn", "bifpn": "bifpn"}


def _errors(model: DetectionModel, training: bool) -> Iterator[InputError]:
    loss, extractor = model.ssd.loss, model.ssd.feature_extractor
    is_focal = loss.classification_loss.HasField("weighted_sigmoid_focal")
    if is_focal and loss.HasField("hard_example_miner"):
        yield InputError(
            "Focal loss already favours hard cases, so `hard_example_miner` does not go with it.",
            place="model.ssd.loss",
            fix="Remove the miner, or use `weighted_sigmoid`.",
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
    changed = {s.path for s in schema.settings(config) if not s.is_default}
    return {
        f"SsdFeatureExtractor.{field}": field in changed and kind is not None and kind.neck in necks
        for field, necks in ignoring_necks.items()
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
    return scores * 4 // codes - has_background


_CHECKPOINT_KEYS = CheckpointKeys(
    architectures={"EfficientDet": _BIFPN, "SSD": r"/_box_predictor/"},
    parts={
        "backbone": r"/_efficientnet/",
        "class head": _CLASS_HEAD,
        "box head": _BOX_HEAD,
        "head towers": r"/_box_predictor/",
    },
    class_count=_class_count,
)

FAMILY = Family(
    name="ssd",
    package="object_detection.detectors.ssd",
    extractors=EXTRACTORS,
    takes_users_extractors=True,
    capabilities=lambda model: boxes_only(model.ssd.post_processing.batch_non_max_suppression),
    set_max_detections=lambda model, count: limit_suppression(
        model.ssd.post_processing.batch_non_max_suppression, count
    ),
    keypoint_map_field=None,
    checkpoint_keys=_CHECKPOINT_KEYS,
    errors=_errors,
    required_fields="""box_coder matcher similarity_calculator box_predictor anchor_generator
        post_processing loss""",
    without_effect=_without_effect,
    classification_loss=lambda model: model.ssd.loss.classification_loss,
    set_loss_ratio=_set_loss_ratio,
    override_keys={},
    named_models=ssd_models.named,
    fit=ssd_models.fit,
    tiny_models={"ssd": lambda: tiny_model("ssd")},
    steady_loss=None,
)
