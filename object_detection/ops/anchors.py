"""Anchors, in the order: feature map, row, column, then shape."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence

import tensorflow as tf

from object_detection.ops import boxes as box_ops

Pair = tuple[float, float]  # (y, x) or (height, width)
Size = tuple[int | tf.Tensor, int | tf.Tensor]


def shape_of(size: float, aspect_ratio: float) -> Pair:
    """The height and width of a box of area `size`², whose width over height is the ratio."""
    return size / math.sqrt(aspect_ratio), size * math.sqrt(aspect_ratio)


def tile(cells: Size, shapes: tf.Tensor, stride: tf.Tensor, offset: tf.Tensor) -> tf.Tensor:
    """Puts `shapes` [a, 2] on every cell of a map: [rows * columns * a, 4]."""
    rows, columns = (tf.range(count, dtype=tf.float32) for count in cells)
    centers = tf.stack(tf.meshgrid(rows, columns, indexing="ij"), axis=-1) * stride + offset
    return tf.reshape(box_ops.from_center_size(centers[:, :, None], shapes), [-1, 4])


@dataclasses.dataclass(frozen=True)
class Grid:
    """The anchors of one feature map, in pixels."""

    shapes: tuple[Pair, ...]
    stride: Pair
    offset: Pair = (0.0, 0.0)


@dataclasses.dataclass(frozen=True)
class PixelAnchors:
    """Anchors of fixed sizes in pixels, divided by the image's size if `normalize`."""

    grids: tuple[Grid, ...]
    normalize: bool = False
    # Drops the offset on an axis whose static size is no multiple of the stride.
    offset_needs_even_fit: bool = False
    # Does so at dynamic sizes too: multi-scale training must see the anchors that evaluation will.
    as_if_static: bool = False

    @property
    def per_cell(self) -> list[int]:
        return [len(grid.shapes) for grid in self.grids]

    def __call__(self, maps: Sequence[Size], image: Size) -> tf.Tensor:
        levels = [
            tile(cells, tf.constant(grid.shapes), grid.stride, self._offset(grid, image))
            for cells, grid in zip(maps, self.grids, strict=True)
        ]
        anchors = tf.concat(levels, axis=0)
        return box_ops.scale(anchors, 1 / _floats(image)) if self.normalize else anchors

    def _offset(self, grid: Grid, image: Size) -> list[float] | tf.Tensor:
        if self.offset_needs_even_fit and self.as_if_static and any(map(tf.is_tensor, image)):
            return tf.where(_floats(image) % grid.stride > 0, 0.0, grid.offset)
        return [
            0.0 if self.offset_needs_even_fit and isinstance(side, int) and side % step else offset
            for side, step, offset in zip(image, grid.stride, grid.offset, strict=True)
        ]


@dataclasses.dataclass(frozen=True)
class RelativeAnchors:
    """Anchors in 0..1 whose `shapes` are fractions of the image's shorter side.

    Without `strides` and `offsets` (in pixels) they are centred on the cells of each map.
    """

    shapes: tuple[tuple[Pair, ...], ...]
    strides: tuple[Pair, ...] = ()
    offsets: tuple[Pair, ...] = ()

    @property
    def per_cell(self) -> list[int]:
        return [len(shapes) for shapes in self.shapes]

    def __call__(self, maps: Sequence[Size], image: Size) -> tf.Tensor:
        size = _floats(image)
        short_side = tf.reduce_min(size) / size
        levels = []
        for index, (cells, shapes) in enumerate(zip(maps, self.shapes, strict=True)):
            stride = self.strides[index] / size if self.strides else 1 / _floats(cells)
            offset = self.offsets[index] / size if self.offsets else stride / 2
            levels.append(tile(cells, short_side * shapes, stride, offset))
        return tf.concat(levels, axis=0)


# Given the sizes of the feature maps and of the image, it returns the anchors [A, 4]. Its
# `per_cell` says how many anchors each cell has, for each feature map.
AnchorGenerator = PixelAnchors | RelativeAnchors


def _floats(size: Size) -> tf.Tensor:
    return tf.cast(tf.stack(size), tf.float32)
