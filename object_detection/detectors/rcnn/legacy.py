"""The checkpoint keys of Faster R-CNN and Mask R-CNN."""

from __future__ import annotations

from typing import Any

from object_detection.checkpoints.layouts import heads, necks
from object_detection.checkpoints.layouts.backbones import layers_in_order
from object_detection.checkpoints.layouts.tree import Layout, functional, sequence
from object_detection.detectors.rcnn.detector import RCNN
from object_detection.nn.backbones.backbone import Stage
from object_detection.nn.blocks import Chain
from object_detection.nn.extractor import Extractor
from object_detection.nn.heads.region_heads import BoxHead, MaskHead
from object_detection.nn.layers import Layer
from object_detection.nn.necks.fpn import FeaturePyramid

FIRST_FEATURES = "_feature_extractor_for_proposal_features"
SECOND_FEATURES = "_feature_extractor_for_box_classifier_features"


def rcnn(detector: RCNN) -> Layout:
    head, classifier = detector.proposer.head, detector.classifier
    layout = _features(detector.extractor, classifier and classifier.tail) | {
        "_first_stage_box_predictor_first_conv": functional(head.hidden.layers()),
        "_first_stage_box_predictor": heads.anchor_head(head.outputs),
    }
    if classifier is not None:
        layout["_mask_rcnn_box_predictor"] = _predictor(classifier.head, detector.mask_head)
    return {name: part for name, part in layout.items() if part is not None}


def _features(extractor: Any, tail: Any) -> Layout:
    """`_feature_extractor` gives second paths only, by which a classifier's checkpoint restores."""
    if not isinstance(extractor, Extractor):
        return {FIRST_FEATURES: extractor, SECOND_FEATURES: tail}
    trunk = layers_in_order(extractor.backbone.stages)
    later = [] if tail is None else layers_in_order([Stage("tail", tail, 0, 0)])
    if isinstance(extractor.neck, FeaturePyramid):
        backbone = functional(trunk)
        pyramid = necks.feature_pyramid(extractor.neck)
        first = {name.removeprefix("_"): part for name, part in pyramid.items()}
        first["classification_backbone"] = backbone
    else:
        backbone, first = functional(trunk + later), functional(trunk)
    return {
        FIRST_FEATURES: first,
        SECOND_FEATURES: tail and functional(later),
        "_feature_extractor": {"classification_backbone": backbone},
    }


def _predictor(head: BoxHead, mask_head: MaskHead | None) -> Layout:
    layout: Layout = {
        "_box_prediction_head": {"_box_encoder_layers": _dense(head.box_branch)},
        "_class_prediction_head": {"_class_predictor_layers": _dense(head.class_branch)},
    }
    if mask_head is not None:
        layers = sequence(mask_head.blocks)
        if mask_head.options.upsample_last:
            layers.insert(-6, None)  # The upsampling, before the last two blocks.
        layout["_third_stage_heads"] = {"mask_predictions": {"_mask_predictor_layers": layers}}
    return layout


def _dense(branch: Chain) -> list[Layer | None]:
    """Flattening takes the first position, and dropout the next."""
    return [None] * len(branch.steps) + sequence(branch.steps[-1:])
