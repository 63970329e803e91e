"""Extractor types to backbones."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable

from object_detection.config.backbones import ExtractorType
from object_detection.nn.backbones.backbone import Backbone, Options, backbone_class
from object_detection.nn.extractor import Standardize


def build(kind: ExtractorType, levels: Iterable[int], options: Options) -> Backbone:
    """Its outputs are those `levels`, unless `kind` names other stages."""
    row = kind.backbone
    backbone = backbone_class(row.network)(dataclasses.replace(options, variant=row.variant))
    if kind.stages:
        backbone.output_stages(kind.stages)
    else:
        backbone.output_levels(levels)
    if not kind.keeps_unused_stages:
        backbone.stages = backbone.used_stages()
    return backbone


def normalization(kind: ExtractorType) -> Standardize:
    return Standardize(*kind.backbone.pixels)
