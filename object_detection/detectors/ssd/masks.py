"""Instance masks as weighted sums of a few pictures, after YOLACT (arXiv:1904.02689).

Each anchor predicts the weights. Half of the pictures are cosines over the box, which soon give a
rough shape. The others are prototypes: maps of the whole image, cut to the box, which know edges.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.core.errors import InputError
from object_detection.core.types import Detections, GroundTruth
from object_detection.detectors.common.targets import Targets
from object_detection.nn.blocks import Block, conv_block
from object_detection.nn.layers import Conv, Module
from object_detection.nn.style import Style
from object_detection.ops import boxes as box_ops
from object_detection.ops.crop import crop
from object_detection.ops.resize import spatial_size

_FREQUENCIES = 4  # Along each axis.
_PROTOTYPES = 16
_PICTURES = _FREQUENCIES**2 + _PROTOTYPES
_ANCHORS_PER_OBJECT = 10  # That learn its mask.


class MaskCodes(NamedTuple):
    prototypes: tf.Tensor  # [B, h, w, 16], twice as fine as the finest feature map
    coefficients: tf.Tensor  # [B, A, 32]


@dataclasses.dataclass(frozen=True)
class MaskOptions:
    style: Style
    depth: int
    size: int  # The cells along each side of a box.
    loss_weight: float


class PrototypeHead(Module):
    """All feature maps have `channels`, and `anchors_per_cell`."""

    def __init__(
        self, channels: int, levels: int, anchors_per_cell: int, options: MaskOptions
    ) -> None:
        self.options = options
        name, style, depth = "PrototypeMaskHead", options.style, options.depth
        self.prototype_blocks = [
            conv_block(f"{name}/prototypes/conv2d", channels, depth, 3, style),
            conv_block(f"{name}/prototypes/output", depth, 4 * _PROTOTYPES, 1, style.linear()),
        ]
        shared = Conv(f"{name}/coefficients/conv2d", channels, depth, 3, style)
        self.towers = [
            Block(shared, style, f"{shared.name}/BatchNorm/feature_{n}") for n in range(levels)
        ]
        count = anchors_per_cell * _PICTURES
        self.output = conv_block(f"{name}/coefficients/output", depth, count, 1, style.linear())

    def __call__(self, maps: Sequence[tf.Tensor], mode: Mode) -> MaskCodes:
        x = maps[0]
        for block in self.prototype_blocks:
            x = block(x, mode)
        levels = []
        for tower, level in zip(self.towers, maps, strict=True):
            rows, columns = spatial_size(level)
            anchors = rows * columns * (self.output.out_channels // _PICTURES)
            weights = self.output(tower(level, mode), mode)
            levels.append(tf.reshape(weights, [-1, anchors, _PICTURES]))
        prototypes = tf.nn.depth_to_space(tf.cast(x, tf.float32), 2)
        return MaskCodes(prototypes, tf.cast(tf.concat(levels, axis=1), tf.float32))

    def masks(self, codes: MaskCodes, found: Detections, extent: tf.Tensor) -> tf.Tensor:
        """Probabilities [B, D, size, size]. The images fill `extent` [B, 2] of their inputs."""
        size, detections = self.options.size, found.boxes.shape[1]
        coefficients = tf.gather(codes.coefficients, found.anchor_indices, batch_dims=1)
        boxes = box_ops.scale(found.boxes, extent[:, None])
        logits = self._logits(codes.prototypes, boxes, coefficients[:, :, None])
        is_found = tf.cast(tf.range(detections) < found.count[:, None], tf.float32)
        masks = tf.reshape(tf.sigmoid(logits), [-1, detections, size, size])
        return masks * is_found[..., None, None]

    def loss(self, codes: MaskCodes, targets: Targets, truth: GroundTruth) -> tf.Tensor:
        """The cross-entropy in each object's true box, for the anchors that count most for it."""
        if truth.masks is None:
            fix = "Set `load_instance_masks: true` in the readers, or pass groundtruth_masks_list."
            raise InputError("The model learns masks, but the ground truth has none.", fix=fix)
        owners = tf.one_hot(targets.matches.indices, tf.shape(truth.boxes)[1], axis=1)
        count = tf.minimum(_ANCHORS_PER_OBJECT, tf.shape(owners)[2])
        weights, anchors = tf.math.top_k(owners * targets.code_weights[:, None], count)
        if truth.mask_weights is not None:
            weights *= truth.mask_weights[..., None]
        # For int32, a GPU finds the gradient on the host.
        coefficients = tf.gather(codes.coefficients, tf.cast(anchors, tf.int64), batch_dims=1)
        logits = self._logits(codes.prototypes, truth.boxes, coefficients)
        wanted = _in_boxes(truth.masks, truth.boxes, self.options.size)[:, :, None]
        losses = tf.reduce_mean(tf.nn.softplus(logits) - wanted * logits, axis=3)
        mean = tf.reduce_sum(losses * weights) / tf.maximum(tf.reduce_sum(weights), 1.0)
        return self.options.loss_weight * mean

    def _logits(
        self, prototypes: tf.Tensor, boxes: tf.Tensor, coefficients: tf.Tensor
    ) -> tf.Tensor:
        """Takes `boxes` [B, N, 4] and `coefficients` [B, N, k, 32]. Gives [B, N, k, size²]."""
        size, batch, count = self.options.size, tf.shape(boxes)[0], tf.shape(boxes)[1]
        # For `crop`, 0 and 1 are not the edges of the map, but the centres of its outer cells.
        cells = tf.tile(tf.cast(tf.shape(prototypes)[1:3], tf.float32), [2])
        boxes = tf.maximum((boxes * cells - 0.5) / (cells - 1), 0.0)
        sources = tf.range(batch * count) // count
        crops = crop(prototypes, tf.reshape(boxes, [-1, 4]), sources, (size, size))
        crops = tf.reshape(crops, [batch, count, size * size, _PROTOTYPES])
        of_prototypes, of_cosines = tf.split(coefficients, [_PROTOTYPES, _FREQUENCIES**2], axis=3)
        shapes = tf.matmul(of_cosines, _cosines(size))
        return tf.matmul(of_prototypes, crops, transpose_b=True) + shapes


def _cosines(size: int) -> np.ndarray:
    """[16, size²]: the first waves of the discrete cosine transform."""
    waves = np.cos(np.pi * np.outer(np.arange(_FREQUENCIES), np.linspace(0, 1, size)))
    return np.kron(waves, waves).astype(np.float32)


def _in_boxes(masks: tf.Tensor, boxes: tf.Tensor, size: int) -> tf.Tensor:
    """Samples `masks` [B, N, H, W] evenly over `boxes` [B, N, 4]: [B, N, size²]."""
    masks = tf.cast(masks, tf.bool)  # A GPU gathers no uint8, and floats would take much memory.
    for axis in (2, 3):
        side = tf.cast(tf.shape(masks)[axis], tf.float32)
        first, last = boxes[..., axis - 2, None] * side + 0.5, boxes[..., axis, None] * side - 0.5
        places = first + (last - first) * tf.linspace(0.0, 1.0, size)
        pixels = tf.cast(tf.clip_by_value(places, 0.0, side - 1), tf.int64)
        masks = tf.gather(masks, pixels, axis=axis, batch_dims=2)
    shape = [tf.shape(boxes)[0], tf.shape(boxes)[1], size * size]
    return tf.reshape(tf.cast(masks, tf.float32), shape)
