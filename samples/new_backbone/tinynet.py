"""A small backbone, to show how one is added. It goes into object_detection/nn/backbones/."""

from __future__ import annotations

import tensorflow as tf

from object_detection.nn.backbones.backbone import Backbone, Options, Stage
from object_detection.nn.blocks import Sequential, conv_block
from object_detection.nn.style import Norm, Style, variance_scaling

STYLE = Style(variance_scaling(2.0), norm=Norm(momentum=0.9), activation=tf.nn.relu)


class TinyNet(Backbone):
    """Five stages of two convolutions. Each halves the size, so each is a level."""

    def __init__(self, options: Options) -> None:
        style, channels, stages = options.style(STYLE), options.in_channels, []
        for level, width in enumerate((8, 16, 32, 48, 64), 1):
            name = f"{options.scope}/tinynet/stage{level}"
            down = conv_block(f"{name}/down", channels, width, 3, style, stride=2)
            conv = conv_block(f"{name}/conv", width, width, 3, style)
            stages.append(Stage(f"stage{level}", Sequential([down, conv]), width, stride=2**level))
            channels = width
        self.set_stages(stages)
