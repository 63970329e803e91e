"""The checkpoint keys of SSD feature extractors."""

from __future__ import annotations

from object_detection.checkpoints.layouts import necks
from object_detection.checkpoints.layouts.backbones import layers_in_order
from object_detection.checkpoints.layouts.tree import Layout, functional
from object_detection.nn.backbones.backbone import up_to_last
from object_detection.nn.extractor import Extractor
from object_detection.nn.necks.bifpn import BidirectionalPyramid
from object_detection.nn.necks.extra_maps import ExtraMaps


def feature_extractor(extractor: Extractor) -> Layout:
    backbone, neck = functional(layers_in_order(extractor.backbone.stages)), extractor.neck
    if isinstance(neck, BidirectionalPyramid):
        used = up_to_last(extractor.backbone.stages, extractor.backbone.outputs)
        return {
            "_efficientnet": functional(layers_in_order(used)),
            "classification_backbone": backbone,
            "_bifpn_stage": necks.bidirectional_pyramid(neck),
        }
    if isinstance(neck, ExtraMaps):
        # The name differs between MobileNet v2 and v1, whose last stage is no `top`.
        is_v2 = extractor.backbone.stages[-1].name == "top"
        name = "feature_map_generator" if is_v2 else "_feature_map_generator"
        return {"classification_backbone": backbone, name: necks.extra_maps(neck)}
    return {"classification_backbone": backbone, **necks.feature_pyramid(neck)}
