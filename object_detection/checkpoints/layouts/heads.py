"""The checkpoint keys of the anchor heads."""

from __future__ import annotations

from object_detection.checkpoints.layouts.tree import Layout, sequence
from object_detection.nn.blocks import Chain, Dropout
from object_detection.nn.heads.anchor_heads import AnchorHead, PerLevelHead, SharedHead
from object_detection.nn.layers import Layer

_BOXES, _CLASSES = "box_encodings", "class_predictions_with_background"


def anchor_head(head: AnchorHead) -> Layout:
    if isinstance(head, SharedHead):
        return _shared(head)
    assert isinstance(head, PerLevelHead)
    return {
        "_prediction_heads": {
            _BOXES: [{"_box_encoder_layers": _branch(b)} for b in head.box_branches],
            _CLASSES: [{"_class_predictor_layers": _branch(b)} for b in head.class_branches],
        },
        "_shared_nets": [sequence(trunk.steps) for trunk in head.trunks],
    }


def _branch(branch: Chain) -> list[Layer | None]:
    """Dropout takes the first position."""
    skipped = isinstance(branch.steps[0], Dropout)
    return [None] * skipped + sequence(branch.steps[skipped:])


def _shared(head: SharedHead) -> Layout:
    # Without batch norm, a tower block takes two positions, not three.
    towers = [
        [[entry for block in blocks for entry in (*block.layers(), None)] for blocks in levels]
        for levels in head.towers.values()
    ]
    dropout = [None] * (head.options.dropout is not None)
    return {
        "_box_prediction_head": {"_box_encoder_layers": [head.box_output.conv]},
        "_prediction_heads": {
            _CLASSES: {"_class_predictor_layers": [*dropout, head.class_output.conv]}
        },
        "_additional_projection_layers": [block and block.layers() for block in head.projections],
        "_base_tower_layers_for_heads": dict(zip((_BOXES, _CLASSES), towers, strict=False)),
        "_head_scope_conv_layers": {
            scope: [block.conv for block in levels[0]] for scope, levels in head.towers.items()
        },
    }
