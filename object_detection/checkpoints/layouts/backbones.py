"""The order in which checkpoints number the layers of each backbone."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

from object_detection.nn.backbones.backbone import Stage
from object_detection.nn.backbones.inception_resnet import Branches, ScaledResidual
from object_detection.nn.backbones.resnet import ResidualUnit
from object_detection.nn.backbones.resnet_v2 import PreactivatedUnit
from object_detection.nn.blocks import Chain
from object_detection.nn.layers import Layer, Module


def layers_in_order(stages: Iterable[Stage]) -> list[Layer]:
    """Keras sorts layers by their distance from the output, which interleaves branches."""
    return [layer for stage in stages for layer in _ordered(stage.module)]


def _ordered(module: object) -> list[Layer]:
    if isinstance(module, Chain):
        return [layer for step in module.steps for layer in _ordered(step)]
    if isinstance(module, ScaledResidual):
        return _ordered(module.mixed) + module.projection.layers()
    if isinstance(module, Branches):
        columns = [reversed(branch.layers()) for branch in module.branches]
        levels = reversed(list(itertools.zip_longest(*columns)))
        return [layer for level in levels for layer in level if layer is not None]
    if isinstance(module, ResidualUnit) and module.shortcut is not None:
        *first, last = module.branch.steps
        level = [module.shortcut.conv, last.conv, module.shortcut.norm, last.norm]
        return Chain(first).layers() + [layer for layer in level if layer is not None]
    if isinstance(module, PreactivatedUnit) and module.shortcut is not None:
        *earlier, final, shortcut = module.layers()
        if module.branch.steps[-1].activation is None:
            return [*earlier, shortcut, final]
    return module.layers() if isinstance(module, Module) else []
