"""The checkpoint keys of CenterNet's feature extractors and heads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from object_detection.checkpoints.layouts.backbones import layers_in_order
from object_detection.checkpoints.layouts.tree import Layout, functional
from object_detection.nn.backbones.backbone import up_to_last
from object_detection.nn.backbones.hourglass import Hourglass, StackedHourglass
from object_detection.nn.backbones.resnet import ResidualUnit
from object_detection.nn.blocks import Block, Chain
from object_detection.nn.extractor import Extractor
from object_detection.nn.heads.cell_heads import CellHead
from object_detection.nn.necks.upsampling import Deconvolutions


def heads(by_name: Mapping[str, Sequence[CellHead]]) -> Layout:
    return {name: [functional(head.layers()) for head in row] for name, row in by_name.items()}


def feature_extractor(extractor: Extractor) -> Layout:
    backbone, neck = extractor.backbone, extractor.neck
    if isinstance(backbone, StackedHourglass):
        return {"_network": _stacked_hourglass(backbone)}
    whole = functional(layers_in_order(backbone.stages))
    used = functional(layers_in_order(up_to_last(backbone.stages, backbone.outputs)))
    with_neck = functional([used, *neck.layers()])  # type: ignore[list-item]
    is_mobilenet = backbone.stages[-1].name == "top"
    if is_mobilenet and isinstance(neck, Deconvolutions):
        return {"_network": with_neck, "classification_backbone": with_neck}
    return {
        "_base_model": whole,
        "_fpn_model" if is_mobilenet else "_resnet_model": used,
        "_feature_extractor_model": with_neck,
        "classification_backbone": whole,
    }


def _stacked_hourglass(network: StackedHourglass) -> Layout:
    return {
        "downsample_input": {
            "conv_block": _block(network.stem),
            "residual_block": _unit(network.stem_unit),
        },
        "hourglass_network": [_hourglass(hourglass) for hourglass in network.hourglasses],
        "output_conv": [_block(block) for block in network.exits],
        "intermediate_conv1": [_block(junction.from_input) for junction in network.junctions],
        "intermediate_conv2": [_block(junction.from_output) for junction in network.junctions],
        "intermediate_residual": [_unit(junction.unit) for junction in network.junctions],
    }


def _hourglass(hourglass: Hourglass) -> Layout:
    inside = hourglass.inside
    return {
        "encoder_block1": _units(hourglass.across),
        "encoder_block2": _units(hourglass.down),
        "inner_block": [_hourglass(inside)] if isinstance(inside, Hourglass) else _units(inside),
        "decoder_block": _units(hourglass.up),
    }


def _units(chain: Chain) -> list[Layout]:
    return [_unit(unit) for unit in chain.steps]


def _unit(unit: ResidualUnit) -> Layout:
    first, second = unit.branch.steps
    skip = unit.shortcut and _block(unit.shortcut)
    return {"conv_block": _block(first), **_block(second), "skip": skip}


def _block(block: Block) -> Layout:
    return {"conv": block.conv, "norm": block.norm}
