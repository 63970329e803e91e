"""The checkpoint keys of backbones and necks, which are the same in every family."""

from __future__ import annotations

from object_detection.checkpoints.layouts.tree import Layout, functional, sequence
from object_detection.nn.backbones.backbone import Backbone
from object_detection.nn.blocks import Block, Sequential
from object_detection.nn.layers import Layer
from object_detection.nn.necks.bifpn import BidirectionalPyramid
from object_detection.nn.necks.extra_maps import ExtraMaps
from object_detection.nn.necks.fpn import FeaturePyramid


def all_stages(backbone: Backbone) -> Layout:
    return dict(backbone.checkpoint_names() or functional(backbone.checkpoint_order()))


def used_stages(backbone: Backbone) -> Layout:
    """A second path in existing checkpoints, which leaves out the stages after the last output."""
    used = Sequential(stage.module for stage in backbone.used_stages())
    return dict(backbone.checkpoint_names() or functional(used.checkpoint_order()))


def _padded(blocks: list[Block], padding: str) -> list[Layer | None]:
    """Explicit padding takes a position of its own."""
    return [None] * (padding == "EXPLICIT") + sequence(blocks)


def extra_maps(neck: ExtraMaps) -> Layout:
    passed_on = len(neck.out_channels) - len(neck.reductions)
    added = [
        sequence(chain.steps[:1]) + _padded(chain.steps[1:], neck.padding)
        for chain in neck.reductions
    ]
    return {"convolutions": [None] * passed_on + added}


def feature_pyramid(neck: FeaturePyramid) -> Layout:
    """The keys count levels from the coarsest."""
    top, *laterals = reversed(neck.projections)
    return {
        "_fpn_features_generator": {
            "top_layers": top.layers(),
            "residual_blocks": [lateral.layers() for lateral in laterals],
            "conv_layers": [_padded([block], neck.padding) for block in reversed(neck.smoothing)],
        },
        "_coarse_feature_layers": [_padded([block], neck.padding) for block in neck.coarser],
    }


def bidirectional_pyramid(neck: BidirectionalPyramid) -> Layout:
    nodes = neck.nodes
    return {
        "node_input_blocks": [
            [block and [None, sequence([block])] for block in node.projections] for node in nodes
        ],
        "node_combine_op": [node.combine for node in nodes],
        "node_post_combine_block": [
            node.combine and [None, *sequence([node.conv])] for node in nodes
        ],
    }
