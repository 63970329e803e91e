"""The two-stage detector: proposals, then a class and a box for each, then perhaps masks."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

import tensorflow as tf

from object_detection.core.detector import INFERENCE, Mode
from object_detection.core.errors import InputError, InputRuntimeError
from object_detection.core.types import Detections, GroundTruth, Inputs
from object_detection.detectors.common.postprocessing import Postprocessor
from object_detection.detectors.rcnn.loss import ProposalLoss, RegionLoss, Sampler, mask_loss
from object_detection.detectors.rcnn.types import (
    CODER,
    FirstStage,
    RCNNPredictions,
    Regions,
    SecondStage,
    of_classes,
)
from object_detection.nn.detector import ClassLayer, NetworkDetector, SuppressionChange
from object_detection.nn.extractor import Features
from object_detection.nn.heads.region_heads import BoxHead, MaskHead, ProposalHead
from object_detection.nn.layers import BatchNorm, Module
from object_detection.ops import boxes as box_ops
from object_detection.ops.anchors import AnchorGenerator
from object_detection.ops.crop import crop_regions
from object_detection.ops.nms import NmsResult, NonMaxSuppression
from object_detection.ops.resize import Resizer, spatial_size


@dataclasses.dataclass(eq=False)
class ProposalNetwork(Module):
    """The first stage: regions that may hold an object."""

    head: ProposalHead
    anchors: AnchorGenerator
    suppress: NonMaxSuppression
    # In training, anchors that cross the border are otherwise dropped.
    always_clip_anchors: bool = False

    def __call__(self, images: tf.Tensor, maps: list[tf.Tensor], mode: Mode) -> FirstStage:
        hidden, codes, logits = self.head(maps, mode)
        whole = self.anchors([spatial_size(x) for x in maps], spatial_size(images))
        anchors = box_ops.clip(whole, box_ops.window_of(tf.cast(tf.shape(images)[1:3], tf.float32)))
        if mode.training and not self.always_clip_anchors:
            inside = tf.reduce_all(anchors == whole, axis=1)
            # An image that is smaller than every anchor trains on the clipped ones.
            rows = tf.where(inside | ~tf.reduce_any(inside))[:, 0]
            anchors = tf.gather(anchors, rows)
            codes, logits = tf.gather(codes, rows, axis=1), tf.gather(logits, rows, axis=1)
        return FirstStage(tf.shape(images), maps, hidden, anchors, codes, logits)

    def propose(self, first: FirstStage, extent: tf.Tensor) -> Regions:
        """The best regions inside the unpadded `extent` [B, 2], best first."""
        boxes = CODER.decode(first.codes, first.anchors)
        found = self._survivors(first, boxes, extent)
        # The same as `found.boxes`, but differentiable.
        return Regions(
            box_ops.clip(found.gather(boxes), box_ops.window_of(extent)[:, None]), found.count
        )

    def detect(self, first: FirstStage, extent: tf.Tensor) -> Detections:
        """The proposals as detections of class 0. `raw_boxes` are relative to the padded image."""
        boxes, scores = CODER.decode(first.codes, first.anchors), tf.nn.softmax(first.logits)
        found = self._survivors(first, boxes, extent)
        return Detections(
            boxes=box_ops.scale(found.boxes, 1 / extent[:, None]),
            scores=found.scores,
            classes=found.classes,
            count=found.count,
            multiclass_scores=found.gather(scores),
            raw_boxes=box_ops.scale(boxes, 1 / first.image_size),
            raw_scores=scores,
        )

    def _survivors(self, first: FirstStage, boxes: tf.Tensor, extent: tf.Tensor) -> NmsResult:
        scores = tf.nn.softmax(tf.stop_gradient(first.logits))[..., 1:]
        return self.suppress(tf.stop_gradient(boxes)[:, :, None], scores, box_ops.window_of(extent))


@dataclasses.dataclass(frozen=True)
class RegionPooling:
    """Crops each region to a square of `crop_side` cells, then takes maxima."""

    crop_side: int
    window: int = 1
    stride: int = 1

    @property
    def side(self) -> int:
        return (self.crop_side - self.window) // self.stride + 1

    def __call__(self, first: FirstStage, boxes: tf.Tensor) -> tf.Tensor:
        """`boxes` [B, P, 4] in pixels to [B·P, side, side, c]."""
        size = first.image_size
        shares = boxes / tf.tile(size, [2])
        return crop_regions(first.maps, shares, size, self.crop_side, self._maxima)

    def _maxima(self, crops: tf.Tensor) -> tf.Tensor:
        if self.window == self.stride == 1:
            return crops
        return tf.nn.max_pool2d(crops, self.window, self.stride, "VALID")


@dataclasses.dataclass(eq=False)
class RegionClassifier(Module):
    """The second stage."""

    pool: RegionPooling
    tail: Callable[[tf.Tensor, Mode], tf.Tensor]  # From pooled crops to the heads' features.
    head: BoxHead
    sampler: Sampler | None  # Without it, every proposal trains.
    loss: RegionLoss
    postprocessor: Postprocessor

    def features(self, first: FirstStage, boxes: tf.Tensor, mode: Mode) -> tf.Tensor:
        """`boxes` [B, P, 4] in pixels to [B·P, h, w, c]."""
        return self.tail(self.pool(first, boxes), mode)

    def __call__(self, first: FirstStage, proposals: Regions, mode: Mode) -> SecondStage:
        features = self.features(first, proposals.boxes, mode)
        return SecondStage(
            proposals, features, *map(proposals.unflatten, self.head(features, mode))
        )

    def detect(self, second: SecondStage, true_shapes: tf.Tensor) -> Detections:
        boxes, logits = second.boxes, tf.stop_gradient(second.logits)
        found = self.postprocessor(
            tf.stop_gradient(boxes),
            logits,
            _extent(true_shapes),
            has_background=True,
            valid=second.proposals.valid,
        )
        # The same as `found.boxes`, but differentiable, as masks are cropped at them.
        final = of_classes(tf.gather(boxes, found.anchor_indices, batch_dims=1), found.classes, 2)
        final = tf.where(Regions(final, found.count).valid[..., None], final, 0.0)
        best = of_classes(boxes, tf.argmax(logits[..., 1:], axis=-1, output_type=tf.int32), axis=2)
        return found._replace(
            boxes=relative_to_image(final, true_shapes),
            raw_boxes=relative_to_image(best, true_shapes),
        )


@dataclasses.dataclass(eq=False)
class RCNN(NetworkDetector[RCNNPredictions]):
    num_classes: int
    resizer: Resizer
    extractor: Features
    proposer: ProposalNetwork
    proposal_loss: ProposalLoss
    classifier: RegionClassifier | None = None
    mask_head: MaskHead | None = None
    mask_weight: float = 1.0

    def with_suppression(self, change: SuppressionChange) -> RCNN:
        proposer = dataclasses.replace(self.proposer, suppress=change(self.proposer.suppress))
        classifier = self.classifier and dataclasses.replace(
            self.classifier, postprocessor=self.classifier.postprocessor.with_suppression(change)
        )
        return dataclasses.replace(self, proposer=proposer, classifier=classifier)

    def class_layers(self) -> list[ClassLayer]:
        if self.classifier is None:
            return []
        box_head, mask_head = self.classifier.head, self.mask_head
        layers = [ClassLayer(box_head.class_branch.steps[-1], lead=1, softmax=True)]
        if box_head.boxes_per_region > 1:
            layers.append(ClassLayer(box_head.box_branch.steps[-1], width=4))
        if mask_head is not None and mask_head.options.masks > 1:
            layers.append(ClassLayer(mask_head.blocks[-1]))
        return layers

    def predict(
        self, inputs: Inputs, mode: Mode = INFERENCE, groundtruth: GroundTruth | None = None
    ) -> RCNNPredictions:
        first = self.proposer(inputs.images, self.extractor(inputs.images, mode), mode)
        if self.classifier is None:
            return RCNNPredictions(first)
        proposals = self.proposer.propose(first, _extent(inputs.true_shapes))
        if mode.training:
            proposals = proposals._replace(boxes=tf.stop_gradient(proposals.boxes))
        if mode.training and self.classifier.sampler is not None:
            if groundtruth is None:
                raise InputRuntimeError(
                    "A Faster R-CNN in training draws its proposals by the ground truth.",
                    fix="Call provide_groundtruth before predict, or build with is_training=False.",
                )
            proposals = self.classifier.sampler.regions(
                proposals, _in_pixels(groundtruth, first), mode
            )
        second = self.classifier(first, proposals, mode)
        if self.mask_head is None:
            return RCNNPredictions(first, second)
        if mode.training:
            # The loss needs few of the masks, but batch statistics would need them all.
            has_norm = any(isinstance(layer, BatchNorm) for layer in self.mask_head.layers())
            logits = self.mask_head(second.features, mode) if has_norm else None
            return RCNNPredictions(first, second, mask_logits=logits)
        found = self.classifier.detect(second, inputs.true_shapes)
        final = final_regions(found, inputs.true_shapes)
        logits = self.mask_head(self.classifier.features(first, final.boxes, mode), mode)
        masks = tf.sigmoid(of_classes(final.unflatten(logits), found.classes, axis=4))
        return RCNNPredictions(first, second, found._replace(masks=masks), logits)

    def losses(
        self,
        predictions: RCNNPredictions,
        true_shapes: tf.Tensor,
        groundtruth: GroundTruth,
        mode: Mode = INFERENCE,
    ) -> dict[str, tf.Tensor]:
        first, second, found, mask_logits = predictions
        truth = _in_pixels(groundtruth, first)
        losses = self.proposal_loss(first, truth, mode)
        if self.classifier is None or second is None:
            return losses
        losses |= self.classifier.loss(second, truth)
        if (mask_head := self.mask_head) is None:
            return losses
        if truth.masks is None:
            raise InputError(
                "Mask R-CNN needs ground truth with masks.",
                fix="Set `load_instance_masks: true` in the reader, or pass"
                " groundtruth_masks_list.",
            )

        def logits_of(rows: tf.Tensor) -> tf.Tensor:
            if mask_logits is None:
                return mask_head(tf.gather(second.features, rows), mode)
            return tf.gather(mask_logits, rows)

        regions = second.proposals if found is None else final_regions(found, true_shapes)
        loss = mask_loss(logits_of, regions, truth, first.image_size)
        return losses | {"Loss/BoxClassifierLoss/mask_loss": self.mask_weight * loss}

    def detect(self, predictions: RCNNPredictions, true_shapes: tf.Tensor) -> Detections:
        first, second, found, mask_logits = predictions
        if found is not None:
            return found
        if self.classifier is None or second is None:
            return self.proposer.detect(first, _extent(true_shapes))
        found = self.classifier.detect(second, true_shapes)
        if self.mask_head is None:
            return found
        # A training pass has masks for the proposals only.
        if mask_logits is None:
            mask_logits = self.mask_head(second.features, Mode(dtype=second.features.dtype))
        logits = tf.gather(
            second.proposals.unflatten(mask_logits), found.anchor_indices, batch_dims=1
        )
        masks = tf.sigmoid(of_classes(logits, found.classes, axis=4))
        kept = Regions(found.boxes, found.count).valid
        return found._replace(masks=tf.where(kept[..., None, None], masks, 0.0))


def final_regions(found: Detections, true_shapes: tf.Tensor) -> Regions:
    """Detections in pixels."""
    return Regions(box_ops.scale(found.boxes, _extent(true_shapes)[:, None]), found.count)


def relative_to_image(boxes: tf.Tensor, true_shapes: tf.Tensor) -> tf.Tensor:
    """[B, n, 4] in pixels to 0..1 of the unpadded image, clipped."""
    return tf.clip_by_value(box_ops.scale(boxes, 1 / _extent(true_shapes)[:, None]), 0.0, 1.0)


def _extent(true_shapes: tf.Tensor) -> tf.Tensor:
    return tf.cast(true_shapes[:, :2], tf.float32)


def _in_pixels(truth: GroundTruth, first: FirstStage) -> GroundTruth:
    return truth._replace(boxes=box_ops.scale(truth.boxes, first.image_size))
