"""Heads that predict a box and class logits for every anchor."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Callable, Sequence

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.blocks import Block, Dropout, Sequential, conv_block, depthwise_block
from object_detection.nn.layers import Conv, Module, SeparableConv
from object_detection.nn.style import Style
from object_detection.ops.resize import spatial_size


@dataclasses.dataclass(frozen=True)
class HeadOptions:
    style: Style
    class_columns: int
    code_size: int = 4
    kernel_size: int = 3
    hidden_layers: int = 0
    depthwise: bool = False
    dropout: float | None = None  # The share of the class head's inputs to drop.
    class_bias: float = 0.0
    code_range: tuple[float, float] | None = None


class AnchorHead(Module):
    """Each feature map goes through a trunk, then a box branch and a class branch."""

    options: HeadOptions
    trunks: list[Sequential]
    box_branches: list[Sequential]
    class_branches: list[Sequential]
    squash_logits: Callable[[tf.Tensor], tf.Tensor] | None = None

    def __call__(self, maps: Sequence[tf.Tensor], mode: Mode) -> tuple[tf.Tensor, tf.Tensor]:
        """Feature maps to float32 box codes [B, A, code size] and logits [B, A, columns]."""
        maps = [trunk(x, mode) for trunk, x in zip(self.trunks, maps, strict=True)]
        codes = _rows(self.box_branches, maps, self.options.code_size, mode)
        logits = _rows(self.class_branches, maps, self.options.class_columns, mode)
        if self.options.code_range is not None:
            codes = tf.clip_by_value(codes, *self.options.code_range)
        return codes, logits if self.squash_logits is None else self.squash_logits(logits)

    def dropout(self, name: str) -> list[Dropout]:
        return [] if self.options.dropout is None else [Dropout(name, self.options.dropout)]


def _rows(branches: list[Sequential], maps: list[tf.Tensor], width: int, mode: Mode) -> tf.Tensor:
    levels = []
    for branch, x in zip(branches, maps, strict=True):
        x = branch(x, mode)
        rows, columns = spatial_size(x)
        levels.append(tf.reshape(x, [-1, rows * columns * (x.shape[-1] // width), width]))
    return tf.cast(tf.concat(levels, axis=1), tf.float32)


class PerLevelHead(AnchorHead):
    """Every feature map has layers of its own."""

    def __init__(
        self,
        name: str,
        in_channels: Sequence[int],
        anchors_per_cell: Sequence[int],
        options: HeadOptions,
        depth_range: tuple[int, int] = (0, 0),
    ) -> None:
        self.options = options
        self.trunks, self.box_branches, self.class_branches = [], [], []
        for level, (channels, anchors) in enumerate(
            zip(in_channels, anchors_per_cell, strict=True)
        ):
            depth = max(min(channels, depth_range[1]), depth_range[0])
            trunk = []
            for index in range(options.hidden_layers if depth else 0):
                layer = f"{name}/SharedConvolutions_{level}/Conv2d_{index}"
                trunk.append(conv_block(layer, channels, depth, 1, options.style))
                channels = depth
            box = f"{name}/ConvolutionalBoxHead_{level}/BoxEncodingPredictor"
            label = f"{name}/ConvolutionalClassHead_{level}/ClassPredictor"
            codes = self._output(box, channels, anchors * options.code_size, 0.0)
            logits = self._output(
                label, channels, anchors * options.class_columns, options.class_bias
            )
            self.trunks.append(Sequential(trunk))
            self.box_branches.append(Sequential(codes))
            self.class_branches.append(Sequential([*self.dropout(label), *logits]))

    def _output(self, name: str, in_channels: int, out_channels: int, bias: float) -> list[Block]:
        style, size = self.options.style, self.options.kernel_size
        blocks = []
        if self.options.depthwise:
            spatial = style.with_default_kernels()
            blocks, size = [depthwise_block(f"{name}_depthwise", in_channels, size, spatial)], 1
        last = conv_block(name, in_channels, out_channels, size, style.linear(), bias_init=bias)
        return [*blocks, last]


@dataclasses.dataclass(frozen=True)
class TowerOptions:
    depth: int
    shared: bool = False  # One tower serves both boxes and classes.
    style_reaches_outputs: bool = False  # Separable output layers follow the style too.
    style_reaches_pointwise: bool = False  # So do the 1x1 kernels of separable towers.


class SharedHead(AnchorHead):
    """All feature maps share the convolutions, and each has batch norms of its own."""

    def __init__(
        self,
        name: str,
        in_channels: Sequence[int],
        anchors_per_cell: int,
        options: HeadOptions,
        tower: TowerOptions,
        squash_logits: Callable[[tf.Tensor], tf.Tensor] | None = None,
    ) -> None:
        self.options, self.tower, self.squash_logits = options, tower, squash_logits
        channels = collections.Counter(in_channels).most_common(1)[0][0]
        # If the maps differ in width, all are first projected to the commonest one.
        self.projections: list[Block | None] = []
        for level, width in enumerate(in_channels):
            layer, style = f"{name}/ProjectionLayer_{level}", options.style.replace(activation=None)
            same = len(set(in_channels)) == 1
            self.projections.append(None if same else conv_block(layer, width, channels, 1, style))

        scopes = (
            ["PredictionTower"] if tower.shared else ["BoxPredictionTower", "ClassPredictionTower"]
        )
        # For each tower, the blocks of each level.
        self.towers = {s: self._tower(f"{name}/{s}", channels, len(in_channels)) for s in scopes}
        channels = tower.depth if options.hidden_layers else channels
        label = f"{name}/WeightSharedConvolutionalClassHead/ClassPredictor"
        self.box_output = self._output(
            f"{name}/WeightSharedConvolutionalBoxHead/BoxPredictor",
            channels,
            anchors_per_cell * options.code_size,
            0.0,
        )
        self.class_output = self._output(
            label, channels, anchors_per_cell * options.class_columns, options.class_bias
        )

        def blocks(scope: str, level: int) -> list[Block]:
            return self.towers[scope][level] if scope in self.towers else []

        self.trunks, self.box_branches, self.class_branches = [], [], []
        for level, projection in enumerate(self.projections):
            first = [] if projection is None else [projection]
            classify = [*self.dropout(f"{label}/{level}"), self.class_output]
            self.trunks.append(Sequential(first + blocks("PredictionTower", level)))
            self.box_branches.append(
                Sequential([*blocks("BoxPredictionTower", level), self.box_output])
            )
            self.class_branches.append(
                Sequential([*blocks("ClassPredictionTower", level), *classify])
            )

    def _tower(self, name: str, channels: int, levels: int) -> list[list[Block]]:
        style, depth = self.options.style, self.tower.depth
        pointwise = style if self.tower.style_reaches_pointwise else style.with_default_kernels()
        convs = [
            self._conv(f"{name}/conv2d_{i}", depth if i else channels, depth, style, pointwise)
            for i in range(self.options.hidden_layers)
        ]
        return [
            [Block(conv, style, f"{conv.name}/BatchNorm/feature_{level}") for conv in convs]
            for level in range(levels)
        ]

    def _output(self, name: str, in_channels: int, out_channels: int, bias: float) -> Block:
        style = self.options.style.linear()
        if self.options.depthwise and not self.tower.style_reaches_outputs:
            style = style.with_default_kernels()
        return Block(
            self._conv(name, in_channels, out_channels, style, style, bias_init=bias), style
        )

    def _conv(
        self,
        name: str,
        before: int,
        after: int,
        style: Style,
        pointwise: Style,
        bias_init: float = 0.0,
    ) -> Conv:
        size = self.options.kernel_size
        if self.options.depthwise:
            return SeparableConv(
                name, before, after, size, pointwise, depthwise_style=style, bias_init=bias_init
            )
        return Conv(name, before, after, size, style, bias_init=bias_init)
