"""Box coders: boxes as the offsets from anchors that a network predicts."""

from __future__ import annotations

import abc
import dataclasses
import math

import numpy as np
import tensorflow as tf

from object_detection.ops.boxes import from_center_size, to_center_size

_TINY = 1e-8  # Keeps the logarithm of an empty box finite.
_FARTHEST = 1000.0  # In half anchors. It keeps the areas of untrained boxes finite.


class BoxCoder(abc.ABC):
    """Boxes and anchors are [..., 4], codes [..., code_size]. Leading axes broadcast."""

    @property
    def code_size(self) -> int:
        return 4

    @abc.abstractmethod
    def encode(self, boxes: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor: ...

    @abc.abstractmethod
    def decode(self, codes: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor: ...


@dataclasses.dataclass(frozen=True)
class CenterSizeCoder(BoxCoder):
    """Faster R-CNN's coder: the centre's shift in anchor sizes, then log(size / anchor size)."""

    center_scale: tuple[float, float] = (10.0, 10.0)
    size_scale: tuple[float, float] = (5.0, 5.0)

    def encode(self, boxes: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor:
        (center, size), (origin, unit) = to_center_size(boxes), to_center_size(anchors)
        unit += _TINY
        shift = (center - origin) / unit * self.center_scale
        return tf.concat([shift, tf.math.log((size + _TINY) / unit) * self.size_scale], axis=-1)

    def decode(self, codes: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor:
        origin, unit = to_center_size(anchors)
        center = codes[..., :2] / self.center_scale * unit + origin
        return from_center_size(center, tf.exp(codes[..., 2:4] / self.size_scale) * unit)


@dataclasses.dataclass(frozen=True)
class KeypointCoder(CenterSizeCoder):
    """After the box's four numbers come two for each keypoint, coded like the centre."""

    num_keypoints: int = 0

    @property
    def code_size(self) -> int:
        return 4 + 2 * self.num_keypoints

    def encode_keypoints(self, keypoints: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor:
        """[..., K, 2] to [..., 2K]."""
        origin, unit = to_center_size(anchors[..., None, :])
        codes = (keypoints - origin) / (unit + _TINY) * self.center_scale
        return tf.concat(tf.unstack(codes, self.num_keypoints, axis=-2), axis=-1)

    def decode_keypoints(self, codes: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor:
        """[..., 4 + 2K] to [..., K, 2]."""
        origin, unit = to_center_size(anchors[..., None, :])
        points = tf.stack(tf.split(codes[..., 4:], self.num_keypoints, axis=-1), axis=-2)
        return points / self.center_scale * unit + origin


@dataclasses.dataclass(frozen=True)
class SquareCoder(BoxCoder):
    """Three numbers: a box is coded as the square of the same area."""

    center_scale: tuple[float, float] = (10.0, 10.0)
    length_scale: float = 5.0
    code_size = 3

    def encode(self, boxes: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor:
        (center, side), (origin, unit) = _center_and_side(boxes), _center_and_side(anchors)
        unit += _TINY
        shift = (center - origin) / unit * self.center_scale
        return tf.concat([shift, tf.math.log((side + _TINY) / unit) * self.length_scale], axis=-1)

    def decode(self, codes: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor:
        origin, unit = _center_and_side(anchors)
        center = codes[..., :2] / self.center_scale * unit + origin
        return from_center_size(center, tf.exp(codes[..., 2:] / self.length_scale) * unit)


def _center_and_side(boxes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    center, size = to_center_size(boxes)
    return center, tf.sqrt(tf.reduce_prod(size, axis=-1, keepdims=True))


@dataclasses.dataclass(frozen=True)
class CornerCoder(BoxCoder):
    """The shift of each edge, in units of `stddev`."""

    stddev: float = 0.01

    def encode(self, boxes: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor:
        return (boxes - anchors) / self.stddev

    def decode(self, codes: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor:
        return codes * self.stddev + anchors


@dataclasses.dataclass(frozen=True)
class DistanceCoder(BoxCoder):
    """The logarithms of the distances from the anchor's centre to the top, left, bottom and right.

    Their unit is half the anchor's size, so zeros decode to the anchor. A decoded box always holds
    that centre: a side that lies beyond it is encoded as very near.
    """

    scale: float = 1.0

    def encode(self, boxes: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor:
        origins, units = _origins_and_signed_units(anchors)
        distances = tf.maximum((boxes - origins) / units, 1 / _FARTHEST)
        return tf.math.log(distances) * self.scale

    def decode(self, codes: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor:
        origins, units = _origins_and_signed_units(anchors)
        return origins + tf.exp(tf.minimum(codes / self.scale, math.log(_FARTHEST))) * units


@dataclasses.dataclass(frozen=True)
class DistributionCoder(BoxCoder):
    """Each code of a `DistanceCoder` as the mean of a distribution over bins (arXiv:2006.04388).

    `decode` takes logits. `encode` gives the chances to learn, which two neighbouring bins share.
    """

    bins: int
    reach: float = 2.4  # The bins are evenly spaced from minus this to this.

    @property
    def code_size(self) -> int:
        return 4 * self.bins

    def encode(self, boxes: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor:
        codes = tf.clip_by_value(DistanceCoder().encode(boxes, anchors), -self.reach, self.reach)
        width = 2 * self.reach / (self.bins - 1)
        gaps = tf.concat([side - self._centers for side in tf.split(codes, 4, axis=-1)], axis=-1)
        return tf.nn.relu(1 - tf.abs(gaps) / width)

    def decode(self, codes: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor:
        means = [
            tf.reduce_sum(tf.nn.softmax(side) * self._centers, axis=-1, keepdims=True)
            for side in tf.split(codes, 4, axis=-1)
        ]
        return DistanceCoder().decode(tf.concat(means, axis=-1), anchors)

    @property
    def _centers(self) -> np.ndarray:
        return np.linspace(-self.reach, self.reach, self.bins, dtype=np.float32)


def _origins_and_signed_units(anchors: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    center, _ = to_center_size(anchors)
    origins = tf.concat([center, center], axis=-1)
    return origins, anchors - origins
