"""The set loss: every layer's queries are matched with the objects, and scored against them.

All layers are scored in one pass. The sums are divided by the objects of this replica's batch.
"""

from __future__ import annotations

import dataclasses

import tensorflow as tf

from object_detection.core.types import GroundTruth
from object_detection.detectors.detr.class_losses import ClassLoss
from object_detection.detectors.detr.distributions import DistributionLoss
from object_detection.detectors.detr.matching import SetMatcher
from object_detection.detectors.detr.types import (
    DetrPredictions,
    Layers,
    NoisyQueries,
    Targets,
    to_corners,
)
from object_detection.nn import losses
from object_detection.ops import boxes as box_ops


@dataclasses.dataclass(frozen=True)
class SetLoss:
    matcher: SetMatcher
    classification: ClassLoss
    class_weight: float = 1.0
    l1_weight: float = 5.0
    giou_weight: float = 2.0
    queries_per_group: int | None = None  # If set, each such group finds all objects by itself.
    distributions: DistributionLoss | None = None
    clips_boxes: bool = False  # Keeps centres and sizes between 0 and 1.

    def __call__(self, predictions: DetrPredictions, truth: GroundTruth) -> dict[str, tf.Tensor]:
        """`truth` is relative to the same frame as the predicted boxes."""
        decoder = predictions.decoder
        parts, refined = [decoder], 0
        if decoder.edges is not None:
            # `transformers` pairs entry n with the edges of layer n, although entry 0 is the plain
            # head's, and stops before the last edges. We do the same, to have its loss. So the
            # last entry but one is not scored, and the last edges have no distribution loss.
            refined = decoder.edges.logits.shape[1] - 1
            parts = [_sliced(decoder, slice(refined)), _sliced(decoder, slice(-1, None))]
        if predictions.proposals is not None:
            parts.append(predictions.proposals)
        layers = self._joined(parts)

        queries = layers.boxes.shape[2]
        groups = queries // (self.queries_per_group or queries)
        targets = self.matcher(layers, truth, groups)
        objects = tf.maximum(groups * tf.reduce_sum(tf.where(truth.valid, truth.weights, 0.0)), 1.0)
        terms = self._terms(layers, targets, objects, decoder, refined)
        if predictions.denoised is not None and predictions.noisy is not None:
            terms["Loss/denoising_loss"] = self._denoising(predictions.denoised, predictions.noisy)
        return terms

    def _denoising(self, denoised: Layers, noisy: NoisyQueries) -> tf.Tensor:
        depth = (denoised.edges or denoised).logits.shape[1]
        layers = self._joined([_sliced(denoised, slice(depth))])
        objects = tf.maximum(tf.reduce_sum(noisy.targets.object_weights), noisy.groups)
        return tf.add_n(list(self._terms(layers, noisy.targets, objects, denoised, depth).values()))

    def _joined(self, parts: list[Layers]) -> Layers:
        logits = tf.concat([part.logits for part in parts], axis=1)
        boxes = tf.concat([part.boxes for part in parts], axis=1)
        return Layers(logits, tf.clip_by_value(boxes, 0.0, 1.0) if self.clips_boxes else boxes)

    def _terms(
        self, layers: Layers, targets: Targets, objects: tf.Tensor, decoder: Layers, refined: int
    ) -> dict[str, tf.Tensor]:
        """The first `refined` of `layers` are also scored by the edges of `decoder`."""
        corners, wanted = to_corners(layers.boxes), to_corners(targets.boxes)
        ious = box_ops.iou(tf.stop_gradient(corners), wanted)
        class_loss = self.classification(layers.logits, targets, ious, objects)
        weights = targets.object_weights / objects
        box_losses = self.l1_weight * losses.l1(layers.boxes, targets.boxes, weights)
        box_losses += self.giou_weight * losses.generalized_iou(corners, wanted, weights)
        terms = {
            "Loss/localization_loss": tf.reduce_sum(box_losses),
            "Loss/classification_loss": self.class_weight * class_loss,
        }
        if self.distributions is not None and decoder.edges is not None and refined:
            first = Targets(*(field[:, :refined] for field in targets))
            terms["Loss/distribution_loss"] = self.distributions(
                decoder.edges, decoder.logits[:, -1], first, ious[:, :refined], objects
            )
        return terms


def _sliced(layers: Layers, which: slice) -> Layers:
    return Layers(layers.logits[:, which], layers.boxes[:, which])
