"""The checkpoint keys of the anchor head that SSD and R-CNN's first stage share."""

from __future__ import annotations

from object_detection.checkpoints.layouts.tree import Layout, sequence
from object_detection.nn.blocks import Dropout, Sequential
from object_detection.nn.heads.anchor_heads import AnchorHead
from object_detection.nn.layers import Layer

BOXES, CLASSES = "box_encodings", "class_predictions_with_background"


def per_level_head(head: AnchorHead) -> Layout:
    return {
        "_prediction_heads": {
            BOXES: [{"_box_encoder_layers": _branch(b)} for b in head.box_branches],
            CLASSES: [{"_class_predictor_layers": _branch(b)} for b in head.class_branches],
        },
        "_shared_nets": [sequence(trunk.steps) for trunk in head.trunks],
    }


def _branch(branch: Sequential) -> list[Layer | None]:
    """Dropout takes the first position."""
    skipped = isinstance(branch.steps[0], Dropout)
    return [None] * skipped + sequence(branch.steps[skipped:])
