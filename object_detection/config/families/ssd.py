"""SSD, with RetinaNet, EfficientDet and the anchor-free models."""

from __future__ import annotations

from object_detection.config import backbones
from object_detection.config.backbones import alias
from object_detection.config.families.checkpoint_keys import CheckpointKeys, Shapes, output_channels
from object_detection.config.families.family import Family, boxes_only, limit_suppression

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
    capabilities=lambda model: boxes_only(model.ssd.post_processing.batch_non_max_suppression),
    set_max_detections=lambda model, count: limit_suppression(
        model.ssd.post_processing.batch_non_max_suppression, count
    ),
    keypoint_map_field=None,
    checkpoint_keys=_CHECKPOINT_KEYS,
)
