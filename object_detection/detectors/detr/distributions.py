"""D-FINE's distributions of where a box's edges lie, and their losses (arXiv:2410.13842)."""

from __future__ import annotations

import dataclasses

import numpy as np
import tensorflow as tf

from object_detection.detectors.detr.types import Edges, Targets

_TEMPERATURE = 5.0


@dataclasses.dataclass(frozen=True)
class EdgeBins:
    """How far an edge may move outwards from a reference box, in 1 / `scale` of that box's side."""

    count: int = 32
    scale: float = 4.0
    reach: float = 0.5  # The outermost offsets are twice this share of the side.

    @property
    def offsets(self) -> np.ndarray:
        """[count + 1], rising, and closest together around 0."""
        half, bound = self.count // 2, self.reach * self.scale
        outwards = np.append((bound + 1) ** (np.arange(1, half) / (half - 1)) - 1, 2 * bound)
        return np.concatenate([-outwards[::-1], [0], outwards]).astype(np.float32)

    def decode(self, logits: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
        """The expected boxes [..., 4], from `logits` [..., 4, count + 1] and boxes [..., 4]."""
        moves = tf.reduce_sum(tf.nn.softmax(logits) * self.offsets, axis=-1) / self.scale
        before, after = tf.split(moves, 2, axis=-1)
        centers, sizes = tf.split(references, 2, axis=-1)
        return tf.concat([centers + sizes * (after - before) / 2, sizes * (1 + before + after)], -1)

    def encode(self, boxes: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
        """[..., 4, count + 1]: each edge of `boxes`, shared between the two offsets around it."""
        shift, growth = tf.split(boxes - references, 2, axis=-1)
        unit = references[..., 2:] / self.scale + 1e-16
        moves = tf.concat([(growth / 2 - shift) / unit, (growth / 2 + shift) / unit], axis=-1)
        offsets = self.offsets
        passed = tf.clip_by_value((moves[..., None] - offsets[:-1]) / np.diff(offsets), 0.0, 1.0)
        return tf.concat(
            [1 - passed[..., :1], passed[..., :-1] - passed[..., 1:], passed[..., -1:]], -1
        )


@dataclasses.dataclass(frozen=True)
class DistributionLoss:
    """Fine-grained localisation (FGL), and distillation from the last layer (DDF)."""

    bins: EdgeBins = EdgeBins()
    localization_weight: float = 0.15
    distillation_weight: float = 1.5

    def __call__(
        self,
        edges: Edges,
        last_logits: tf.Tensor,
        targets: Targets,
        ious: tf.Tensor,
        objects: tf.Tensor,
    ) -> tf.Tensor:
        """The sum over the first L layers, for which there are `targets` and `ious` [B, L, Q].

        The last layer's class logits [B, Q, C] say how far it is trusted where no object is.
        """
        logits = edges.logits[:, : ious.shape[1]]
        wanted = self.bins.encode(targets.boxes, tf.stop_gradient(edges.references)[:, None])
        errors = -tf.reduce_sum(wanted * tf.nn.log_softmax(logits), axis=[3, 4])
        localization = tf.reduce_sum(errors * ious * targets.object_weights) / objects

        teacher = tf.stop_gradient(edges.logits[:, -1:])
        trust = tf.sigmoid(tf.reduce_max(tf.stop_gradient(last_logits), axis=-1))[:, None]
        distillation = _distillation(logits, teacher, targets, ious, trust)
        return self.localization_weight * localization + self.distillation_weight * distillation


def _distillation(
    logits: tf.Tensor, teacher: tf.Tensor, targets: Targets, ious: tf.Tensor, trust: tf.Tensor
) -> tf.Tensor:
    """The queries with and without an object each give a mean, weighted by their number's root."""
    taught, learnt = (tf.nn.log_softmax(each / _TEMPERATURE) for each in (teacher, logits))
    divergences = tf.reduce_mean(tf.reduce_sum(tf.exp(taught) * (taught - learnt), axis=4), axis=3)
    total = roots = 0.0
    for weights, quality in (targets.object_weights, ious), (targets.background_weights, trust):
        root = tf.sqrt(tf.reduce_sum(weights, axis=[0, 2]))
        total += tf.math.divide_no_nan(tf.reduce_sum(divergences * quality * weights, [0, 2]), root)
        roots += root
    return _TEMPERATURE**2 * tf.reduce_sum(tf.math.divide_no_nan(total, roots))
