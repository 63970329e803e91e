"""Heads that give some numbers for every cell of a feature map."""

from __future__ import annotations

import copy
import dataclasses

import tensorflow as tf

from object_detection.nn.layers import Conv, Module, SeparableConv
from object_detection.nn.style import Style
from object_detection.ops import heatmaps


@dataclasses.dataclass(frozen=True)
class HeadShape:
    out_channels: int
    hidden: tuple[tuple[int, int], ...] = ((256, 3),)  # The channels and kernel size of each.
    bias: float = 0.0
    separable: bool = False


class CellHead(Module):
    """Hidden convolutions with ReLU, then a 1x1 one. Its results are float32."""

    def __init__(self, name: str, in_channels: int, shape: HeadShape) -> None:
        kind = SeparableConv if shape.separable else Conv
        self.hidden: list[Conv] = []
        for number, (channels, size) in enumerate(shape.hidden):
            self.hidden.append(kind(f"{name}/conv_{number}", in_channels, channels, size, Style()))
            in_channels = channels
        self.output = Conv(
            f"{name}/output", in_channels, shape.out_channels, 1, Style(), bias_init=shape.bias
        )

    def __call__(self, features: tf.Tensor) -> tf.Tensor:
        """[B, h, w, c] to [B, h, w, out]."""
        return self._through(self.hidden, features)

    @property
    def reads_patches(self) -> bool:
        """Whether `at_cells` applies: no layer but the first may see past the map's edge."""
        return bool(self.hidden) and all(conv.size == (1, 1) for conv in self.hidden[1:])

    def at_cells(self, features: tf.Tensor, cells: tf.Tensor) -> tf.Tensor:
        """The results at `cells` [B, M, 2] alone, as [B, M, out], from the patch around each."""
        unpadded = copy.copy(self.hidden[0])  # It shares the variables.
        unpadded.padding = "VALID"
        side = unpadded.size[0]
        margins = [(side - 1) // 2, side // 2]
        features = tf.pad(features, [[0, 0], margins, margins, [0, 0]])
        square = tf.constant([(y, x) for y in range(side) for x in range(side)], cells.dtype)
        patches = heatmaps.at_cells(features, cells[:, :, None] + square)
        patches = tf.reshape(patches, [-1, side, side, features.shape[-1]])
        results = self._through([unpadded, *self.hidden[1:]], patches)
        batch, count = tf.shape(cells)[0], cells.shape[1] or tf.shape(cells)[1]
        return tf.reshape(results, [batch, count, self.output.out_channels])

    def _through(self, hidden: list[Conv], x: tf.Tensor) -> tf.Tensor:
        for conv in hidden:
            x = tf.nn.relu(conv(x))
        return tf.cast(self.output(x), tf.float32)
