"""The checkpoint keys of YOLO models."""

from __future__ import annotations

from object_detection.checkpoints.layouts.backbones import layers_in_order
from object_detection.checkpoints.layouts.tree import Layout, functional
from object_detection.detectors.yolo.detector import Yolo
from object_detection.nn.blocks import Block
from object_detection.nn.necks.yolo_pyramid import Scale


def model(detector: Yolo) -> Layout:
    extractor, outputs = detector.extractor, zip(detector.outputs, detector.anchors, strict=True)
    return {
        "_feature_extractor": {
            "classification_backbone": functional(layers_in_order(extractor.backbone.stages)),
            "pyramid": [_scale(scale) for scale in extractor.neck.scales],
        },
        # With the number of anchors in its key, a layer's shape tells the number of classes.
        "_yolo_outputs": [{f"anchors_{len(shapes)}": conv} for conv, shapes in outputs],
    }


def _scale(scale: Scale) -> Layout:
    return {
        "entry": scale.entry and _block(scale.entry),
        "trunk": [_block(block) for block in scale.trunk.steps],
        "exit": _block(scale.exit),
    }


def _block(block: Block) -> Layout:
    return {"conv": block.conv, "norm": block.norm}
