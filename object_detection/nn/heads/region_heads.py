"""The heads of two-stage detectors: proposals, then a class, a box and a mask for each region."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.blocks import Block, Dropout, Sequential, conv_block
from object_detection.nn.heads.anchor_heads import HeadOptions, PerLevelHead
from object_detection.nn.layers import BatchNorm, Conv, Dense, Module
from object_detection.nn.style import Style
from object_detection.ops.resize import spatial_size

_PREDICTOR = "mask_rcnn_keras_box_predictor"
_HIDDEN_UNITS = 1024


class ProposalHead(Module):
    """One convolution for all maps, then box codes and two objectness logits for every anchor."""

    def __init__(
        self,
        in_channels: Sequence[int],
        anchors_per_cell: Sequence[int],
        style: Style,
        *,
        depth: int,
        kernel_size: int,
        dilation: int,
    ) -> None:
        hidden = style.replace(activation=tf.nn.relu6)
        conv = Conv("RPNConv", in_channels[0], depth, kernel_size, hidden, dilation=dilation)
        self.hidden = Block(conv, hidden, "RPNBatchNorm")
        self.outputs = PerLevelHead(
            "FirstStageBoxPredictor",
            [depth] * len(in_channels),
            anchors_per_cell,
            HeadOptions(style, class_columns=2, kernel_size=1),
        )

    def __call__(
        self, maps: Sequence[tf.Tensor], mode: Mode
    ) -> tuple[list[tf.Tensor], tf.Tensor, tf.Tensor]:
        """The hidden maps, the codes [B, A, 4] and the logits [B, A, 2]."""
        hidden = [self.hidden(x, mode) for x in maps]
        return hidden, *self.outputs(hidden, mode)


class DenseTail(Module):
    """Two dense layers, which stand in for the backbone's last stage when a pyramid has used it."""

    def __init__(self, side: int, in_channels: int, style: Style, multiplier: float = 1.0) -> None:
        """Only the norm of `style` counts. It follows the first layer's activation."""
        self.out_channels = units = max(int(_HIDDEN_UNITS * multiplier), 1)
        plain = Style(activation=tf.nn.relu)
        self.first = Block(Dense("dense", side * side * in_channels, units, plain), plain)
        self.norm = BatchNorm("dense/BatchNorm", units, style.norm) if style.norm else None
        self.second = Block(Dense("dense_1", units, units, plain), plain)

    def __call__(self, crops: tf.Tensor, mode: Mode) -> tf.Tensor:
        """[n, side, side, c] to [n, 1, 1, units]."""
        x = self.first(tf.reshape(crops, [-1, math.prod(crops.shape[1:])]), mode)
        if self.norm is not None:
            x = self.norm(x, mode)
        return self.second(x, mode)[:, None, None]


class BoxHead(Module):
    """Averages each region's features, then has one dense layer for boxes and one for classes."""

    def __init__(
        self, in_channels: int, columns: int, boxes: int, style: Style, dropout: float | None
    ) -> None:
        """A region has `columns` logits and `boxes` boxes. Only the norm of `style` counts."""
        style = Style(norm=style.norm, bias=True)

        def branch(name: str, width: int) -> Sequential:
            name = f"{_PREDICTOR}/{name}"
            output = Block(Dense(name, in_channels, width, style), style)
            return Sequential([output] if dropout is None else [Dropout(name, dropout), output])

        self.boxes_per_region = boxes
        self.box_branch = branch("mask_rcnn_box_head/BoxEncodingPredictor_dense", 4 * boxes)
        self.class_branch = branch("mask_rcnn_class_head/ClassPredictor_dense", columns)

    def __call__(self, features: tf.Tensor, mode: Mode) -> tuple[tf.Tensor, tf.Tensor]:
        """[n, h, w, c] to float32 codes [n, boxes, 4] and logits [n, columns]."""
        x = tf.reduce_mean(tf.cast(features, tf.float32), axis=[1, 2])
        codes = tf.reshape(self.box_branch(x, mode), [-1, self.boxes_per_region, 4])
        return codes, self.class_branch(x, mode)


class ResizingConv(Conv):
    """A bilinear resize, with aligned corners, and then a 3x3 convolution.

    Both are linear, so each of the nine taps is applied first, on the small map. From 9x9 to
    33x33 that takes a twelfth of the arithmetic.
    """

    def __init__(
        self, name: str, before: int, after: int, style: Style, out_size: tuple[int, int]
    ) -> None:
        super().__init__(name, before, after, 3, style)
        self.out_size = out_size

    def multiply(self, x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
        (_, height, width, before), after = x.shape, self.out_channels
        rows, columns = (
            tf.constant(_shifted_interpolation(cells, samples), x.dtype)
            for cells, samples in zip((height, width), self.out_size, strict=True)
        )
        taps = tf.reshape(tf.transpose(kernel, [2, 0, 1, 3]), [before, 9 * after])
        x = tf.reshape(tf.matmul(tf.reshape(x, [-1, before]), taps), [-1, width, 3, 3 * after])
        x = tf.reshape(tf.transpose(x, [0, 2, 1, 3]), [-1, 3 * width, after])
        x = tf.reshape(tf.matmul(columns, x), [-1, 3 * height, self.out_size[1] * after])
        return tf.reshape(tf.matmul(rows, x), [-1, *self.out_size, after])


def _shifted_interpolation(cells: int, samples: int) -> np.ndarray:
    """[samples, cells·3]: the weight of each cell, under each tap, in each sample of an axis."""
    positions = np.linspace(0, cells - 1, samples)
    weights = np.maximum(1 - np.abs(positions[:, None] - np.arange(cells)), 0)
    padded = np.pad(weights, [(1, 1), (0, 0)])
    return np.stack([padded[tap : tap + samples] for tap in range(3)], -1).reshape(samples, -1)


@dataclasses.dataclass(frozen=True)
class MaskOptions:
    style: Style
    size: tuple[int, int]
    masks: int  # One for each class, or one for all.
    depth: int
    convolutions: int
    # Convolves at the features' size, then repeats cells, in place of resizing first.
    upsample_last: bool = False


def balanced_depth(in_channels: int, num_classes: int) -> int:
    """The power of 2 nearest to a geometric mean of both, in which the classes weigh 3 to 2."""
    return 2 ** round((2 * math.log2(in_channels) + 3 * math.log2(num_classes)) / 5)


class MaskHead(Module):
    def __init__(self, in_channels: int, options: MaskOptions) -> None:
        self.options = options
        names = [f"conv2d_{index}" for index in range(options.convolutions - 1)]
        names += ["upsample_conv2d"] * options.upsample_last
        plan = [(name, options.depth, options.style) for name in names]
        self.blocks: list[Block] = []
        for part, depth, style in [*plan, ("last_conv2d", options.masks, options.style.linear())]:
            name = f"{_PREDICTOR}/mask_rcnn_mask_head/MaskPredictor_{part}"
            if self.blocks or options.upsample_last:
                block = conv_block(name, in_channels, depth, 3, style)
            else:
                block = Block(ResizingConv(name, in_channels, depth, style, options.size), style)
            self.blocks.append(block)
            in_channels = depth

    def __call__(self, features: tf.Tensor, mode: Mode) -> tf.Tensor:
        """[n, h, w, c] to float32 logits [n, mh, mw, masks]."""
        x = features
        for block in self.blocks:
            if self.options.upsample_last and block is self.blocks[-2]:
                sides = zip(self.options.size, spatial_size(x), strict=True)
                size = [wanted // side * side for wanted, side in sides]
                x = tf.raw_ops.ResizeNearestNeighbor(images=x, size=size)
            x = block(x, mode)
        return tf.cast(x, tf.float32)
