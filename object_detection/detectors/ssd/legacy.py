"""SSD under its old names: the `DetectionModel`, its dict keys and its checkpoint keys."""

from __future__ import annotations

import tensorflow as tf

from object_detection.checkpoints.layouts import parts
from object_detection.checkpoints.layouts.tree import Layout, sequence
from object_detection.compat.family_model import NamedTupleModel
from object_detection.core.model import PredictionDict
from object_detection.detectors.common.legacy import (
    BOXES,
    CLASSES,
    Anchors,
    HasAnchors,
    per_level_head,
)
from object_detection.detectors.ssd.detector import SSD, SSDPredictions
from object_detection.nn.backbones.mobilenet import MobileNetV2
from object_detection.nn.extractor import Extractor
from object_detection.nn.heads.anchor_heads import SharedHead
from object_detection.nn.necks.bifpn import BidirectionalPyramid
from object_detection.nn.necks.extra_maps import ExtraMaps
from object_detection.nn.necks.fpn import FeaturePyramid


class SSDMetaArch(HasAnchors, NamedTupleModel[SSDPredictions]):
    """What `model_builder.build` returns for SSD, RetinaNet and EfficientDet."""

    _KEYS = NamedTupleModel._KEYS | {"codes": BOXES, "logits": CLASSES}

    def __init__(self, detector: SSD, is_training: bool) -> None:
        head, features = detector.head, detector.extractor
        layout: Layout = {
            "_box_predictor": _shared_head(head)
            if isinstance(head, SharedHead)
            else per_level_head(head),
            "_feature_extractor": feature_extractor(features)
            if isinstance(features, Extractor)
            else features,
        }
        if masks := detector.mask_head:
            layout["_mask_head"] = {
                "prototypes": sequence(masks.prototype_blocks),
                "coefficients": sequence([*masks.towers, masks.output]),
            }
        super().__init__(detector, layout, is_training, SSDPredictions)

    def _prediction_dict(self, predictions: SSDPredictions) -> PredictionDict:
        self._anchors = Anchors(predictions.anchors)
        tiled = tf.tile(predictions.anchors[None], [tf.shape(predictions.codes)[0], 1, 1])
        entries = super()._prediction_dict(predictions) | {"final_anchors": tiled}
        return {key: value for key, value in entries.items() if value is not None}

    def _predictions(self, prediction_dict: PredictionDict) -> SSDPredictions:
        # A script that runs the head itself may leave the maps out.
        defaults = {"feature_maps": [], **SSDPredictions._field_defaults}
        return super()._predictions({**defaults, **prediction_dict})


def feature_extractor(extractor: Extractor) -> Layout:
    backbone, neck = parts.all_stages(extractor.backbone), extractor.neck
    if isinstance(neck, BidirectionalPyramid):
        return {
            "_efficientnet": parts.used_stages(extractor.backbone),
            "classification_backbone": backbone,
            "_bifpn_stage": parts.bidirectional_pyramid(neck),
        }
    if isinstance(neck, ExtraMaps):
        is_v2 = isinstance(extractor.backbone, MobileNetV2)
        name = "feature_map_generator" if is_v2 else "_feature_map_generator"
        return {"classification_backbone": backbone, name: parts.extra_maps(neck)}
    assert isinstance(neck, FeaturePyramid)
    return {"classification_backbone": backbone, **parts.feature_pyramid(neck)}


def _shared_head(head: SharedHead) -> Layout:
    # Without batch norm, a tower block takes two positions, not three.
    towers = [
        [[entry for block in blocks for entry in (*block.layers(), None)] for blocks in levels]
        for levels in head.towers.values()
    ]
    dropout = [None] * (head.options.dropout is not None)
    return {
        "_box_prediction_head": {"_box_encoder_layers": [head.box_output.conv]},
        "_prediction_heads": {
            CLASSES: {"_class_predictor_layers": [*dropout, head.class_output.conv]}
        },
        "_additional_projection_layers": [block and block.layers() for block in head.projections],
        "_base_tower_layers_for_heads": dict(zip((BOXES, CLASSES), towers, strict=False)),
        "_head_scope_conv_layers": {
            scope: [block.conv for block in levels[0]] for scope, levels in head.towers.items()
        },
    }
