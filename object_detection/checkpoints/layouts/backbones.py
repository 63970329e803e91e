"""The checkpoint keys of a backbone, which are the same in every family."""

from __future__ import annotations

from object_detection.checkpoints.layouts.tree import Layout, functional
from object_detection.nn.backbones.backbone import Backbone
from object_detection.nn.blocks import Sequential


def all_stages(backbone: Backbone) -> Layout:
    return dict(backbone.checkpoint_names() or functional(backbone.checkpoint_order()))


def used_stages(backbone: Backbone) -> Layout:
    """A second path in existing checkpoints, which leaves out the stages after the last output."""
    used = Sequential(stage.module for stage in backbone.used_stages())
    return dict(backbone.checkpoint_names() or functional(used.checkpoint_order()))
